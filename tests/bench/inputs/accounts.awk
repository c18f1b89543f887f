# Spreads the users of a simulated dump over 500 accounts, account0 to account499.
BEGIN { FS = OFS = "|" }
NR == 1 {
    for (i = 1; i <= NF; i++)
        column[$i] = i
}
NR > 1 {
    if ($column["User"] != "")
        account = "account" substr($column["User"], 5) % 500
    $column["Account"] = account
}
{ print }
