/* Tests of `notify`, with a fake sendmail script. */
#include "tests/e2e/reports/readers.h"

#define MARCH "--month 2026-03 " WITH_MAIL
#define APRIL "--month 2026-04 " WITH_MAIL
#define HEADER "JobID|JobName|User|State|Start|Elapsed|ReqCPUS|NTasks|AllocTRES|TotalCPU\n"

SUITE(notify);

/* Loads a job of 6,400 allocated CPU hours. With `used_hours` 100, it also has 100 SMT hours. */
static void load_job(int id, const char *user, const char *day, int used_hours, const char *name)
{
    const char *run_fields = format_string("|COMPLETED|%sT00:00:00|4-04:00:00|64", day);

    write_file("job.psv",
               format_string(HEADER "%d|%s|%s%s||cpu=64,node=1|%d:00:00\n"
                                    "%d.batch|batch|%s|1|cpu=64,node=1|%d:00:00\n",
                             id, name, user, run_fields, used_hours, id, run_fields, used_hours));
    run_program("ingest job.psv");
}

static void load_three_users(void)
{
    load_job(1, "idle1", "2026-03-02", 100, "first\nBcc: other@example.org");
    load_job(2, "idle2", "2026-03-02", 100, "second");
    load_job(3, "busy", "2026-03-02", 6300, "third");
    install_fake_sendmail("");
}

static void backdate_mails(const char *day)
{
    run_sql(format_string(
        "UPDATE eff_store.mail SET sent_time = extract(epoch FROM timestamptz '%s 00:00Z')", day));
}

Test(notify, previews_by_default_and_sends_once)
{
    load_three_users();

    const char *preview = run_program("notify " MARCH)->out;
    expect_match(preview, "^To: idle1@example.org$");
    expect_contains(preview, "1. One busy CPU among many: 1 job, 6,200 recoverable CPU hours.");
    expect_text(get_cell(query_row("findings 1"), "cpu_hours_at_stake"), "6200");
    expect_not_contains(preview, "Hello busy");
    expect_text(list_files("outbox"), "");

    const TestProcess *below_threshold = run_program("notify --min-stake 7000 " MARCH);
    expect_text(below_threshold->out, "");
    expect_contains(below_threshold->err,
                    "Skipped 2 users with no finding that reaches --min-stake 7000; "
                    "the largest weight is 6264 CPU hours.");
    expect_contains(run_program("notify --user busy " MARCH)->err, "No matching job has a finding");

    run_program("notify --send " MARCH);
    expect_text(read_file("calls"), "-i -- idle1@example.org\n-i -- idle2@example.org\n");

    const char *mail = read_file("outbox/1");
    expect_match(mail, "^From: Support <hpc@example.org>$");
    expect_match(mail, "^To: idle1@example.org$");
    expect_contains(mail, "Ask for one CPU");
    expect_contains(mail, "first\\nBcc:");
    expect_not_contains(mail, "\nBcc:");
    expect_not_contains(mail, "idle2");

    expect_contains(run_program("notify --send " MARCH)->err,
                    "Skipped 2 users already mailed about the same period.");
    expect_text(run_program("notify " MARCH)->out, "");
    expect_text(list_files("outbox"), "1 2");
}

Test(notify, keeps_a_quiet_period_and_never_repeats_a_period)
{
    load_three_users();
    load_job(4, "idle1", "2026-04-02", 100, "again");
    run_program("notify --send " MARCH);
    expect_contains(run_program("notify --send " APRIL)->err,
                    "Skipped 1 user mailed within --quiet-days 28.");
    expect_text(list_files("outbox"), "1 2");

    backdate_mails("2026-04-01");
    run_program("notify --send " MARCH);
    expect_text(list_files("outbox"), "1 2");
    expect_text(run_program("notify --send " APRIL)->out, "Sent to idle1@example.org\n");
}

Test(notify, a_crash_repeats_no_mail_and_a_rejection_is_retried)
{
    load_three_users();
    install_fake_sendmail("kill -9 $PPID");
    run_with_status(STATUS_KILLED, "notify --send " MARCH);
    install_fake_sendmail("exit 75");
    expect_contains(run_with_status(STATUS_FAILED, "notify --send " MARCH)->err,
                    "cannot send mail through ./sendmail");
    install_fake_sendmail("");
    run_program("notify --send " MARCH);
    expect_text(read_file("calls"),
                "-i -- idle1@example.org\n-i -- idle2@example.org\n-i -- idle2@example.org\n");
    expect_text(join_column(query_rows("notify --effect"), "accepted"), "false true");
}

Test(notify, a_rejected_address_does_not_block_the_others)
{
    load_three_users();
    install_fake_sendmail("case $3 in idle1@*) exit 67; esac");

    const TestProcess *result = run_with_status(STATUS_FAILED, "notify --send " MARCH);
    expect_text(result->out, "Sent to idle2@example.org\n");
    expect_contains(result->err, "No mail for idle1@example.org");
    expect_text(join_column(query_rows("notify --effect"), "username"), "idle2");
}

Test(notify, a_mail_is_not_repeated_if_sendmail_was_killed)
{
    load_three_users();
    install_fake_sendmail("kill -9 $$");
    run_with_status(STATUS_FAILED, "notify --send " MARCH);
    install_fake_sendmail("");
    run_program("notify --send " MARCH);
    expect_text(read_file("calls"), "-i -- idle1@example.org\n-i -- idle2@example.org\n");
}

Test(notify, the_command_in_a_mail_covers_the_same_days)
{
    load_three_users();
    load_job(4, "idle1", "2026-04-02", 100, "later");

    const char *mail = run_program("notify -u idle1 -S 2026-03-02 -E 2026-03-20")->out;
    expect_contains(mail, "1 job, 6,200 recoverable CPU hours");
    expect_contains(mail, " findings --user idle1 -S 2026-03-02 -E 2026-03-20\n");
}

Test(notify, concurrent_runs_send_each_mail_once)
{
    load_three_users();

    TestProcess *first = start_program("notify --send " MARCH),
                *second = start_program("notify --send " MARCH);
    wait_for_status(first, STATUS_SUCCESS);
    wait_for_status(second, STATUS_SUCCESS);
    cr_expect_eq(count_occurrences(read_file("calls"), "idle1"), 1);
    cr_expect_eq(count_occurrences(read_file("calls"), "idle2"), 1);
}

Test(notify, shows_whether_waste_fell)
{
    load_three_users();
    run_program("notify --send " MARCH);
    backdate_mails("2026-04-01");
    load_job(4, "idle1", "2026-04-02", 4800, "fixed");

    JsonRows *rows = query_rows("notify --effect");
    expect_cells(find_row(rows, "username", "idle1"),
                 "cpu_waste_before=0.96875 cpu_waste_since=0.25 cpu_waste_change=fell");
    expect_cells(find_row(rows, "username", "idle2"), "cpu_waste_since=null cpu_waste_change=null");
}

Test(notify, effect_matches_nodes_in_the_compared_periods)
{
    write_file("jobs.psv",
               "JobID|User|State|Start|Elapsed|AllocTRES|TotalCPU|NodeList\n"
               "1|ann|COMPLETED|2026-03-02T00:00:00|10:00:00|cpu=4,node=1|10:00:00|n1\n");
    load_job(2, "ann", "2026-03-02", 100, "first");
    run_program("ingest jobs.psv");
    install_fake_sendmail("");
    run_program("notify --send " MARCH);
    backdate_mails("2026-04-01");
    expect_contains(run_program("notify --effect --month 2026-04 --nodelist n1")->out, "75%");
}

Test(notify, uses_the_template_addresses_and_portal_of_the_site)
{
    load_three_users();
    load_job(4, "idle3", "2026-03-02", 100, "fourth");
    write_file("addresses", "\xef\xbb\xbfidle1,first@physics.example.org,Dr. Idle\r\nidle3,-\r\n");
    write_file("template", "Dear {name},\n\n{body}\n\nHelp: https://example.org/help\n");
    write_file("mail.conf", format_string("%saddresses = addresses\ntemplate = template\n"
                                          "[portal]\nurl = https://example.org/hpc/\n",
                                          read_file("mail.conf")));

    expect_contains(run_program("notify --send " MARCH)->err,
                    "\"idle3\": [mail] addresses excludes");
    expect_text(read_file("calls"), "-i -- first@physics.example.org\n-i -- idle2@example.org\n");

    const char *mail = read_file("outbox/1");
    expect_contains(mail, "\n\nDear Dr. Idle,\n\nSlurm's records");
    expect_match(mail, "^ +https://example.org/hpc/jobs/1$");
    expect_match(mail, "^ +https://example.org/hpc/users/idle1$");
    expect_match(mail, "--month 2026-03\n\nHelp: https://example.org/help\n\\z");
    expect_contains(read_file("outbox/2"), "Dear idle2,");
}

Test(notify, an_invalid_address_gets_no_mail)
{
    static const char *const names[] = { "-oQ", "../x", "a b", "<script>", "1234", "a,b" };

    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++)
        load_job(i + 1, names[i], "2026-03-02", 100, "work");
    install_fake_sendmail("");
    cr_expect_eq(
        count_occurrences(run_program("notify --send " MARCH)->err, "is not a valid address"),
        G_N_ELEMENTS(names));
    expect_text(list_files("outbox"), "");
}

Test(notify, a_report_is_sent_as_an_attachment)
{
    load_three_users();
    run_program("report " MARCH
                " --mail a@example.org,b@example.org --name 'second,x\nBcc: c@example.org'");
    expect_text(read_file("calls"), "-i -- a@example.org b@example.org\n");

    const char *mail = read_file("outbox/1");
    expect_match(mail, "^Subject: Efficiency report: ");
    expect_contains(mail, "filename=report-2026-03.pdf");
    expect_not_contains(mail, "\nBcc:");

    const char *encoded = strstr(mail, "\nJVBER");
    size_t size;
    cr_assert(encoded);
    g_autofree guchar *pdf =
        g_base64_decode(format_string("%.*s", (int)strcspn(encoded, "-"), encoded), &size);
    cr_assert(g_file_set_contents("mailed.pdf", (const char *)pdf, (gssize)size, NULL));
    expect_contains(read_pdf_text("mailed.pdf"), "Jobs were allocated 6,400 CPU hours");
}
