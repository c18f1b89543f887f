query_sources += files(
  'charges.c',
  'rates.c',
  'statement.c',
  'statement_close.c',
  'statement_column_help.c',
  'statement_digest.c',
  'statement_lines.c',
  'statement_periods.c',
  'statement_sums.c',
)
