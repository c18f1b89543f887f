/* The MailProg wrapper under slurmctld, and the page of an array that Slurm ran. */
#include "tests/e2e/deploy/deploy.h"
#include "tests/lab/lab.h"

LAB_SUITE(mailprog);

/* Each mail becomes outbox/ADDRESS.TYPE, with its subject in the first line. */
static void install_mailprog(void)
{
    const char *directory = run_shell("pwd");

    write_file("mail",
               format_string("#!/bin/sh\ncd '%s'\n{ printf '%%s\\n' \"$2\"; cat; } >draft.$$\n"
                             "mv draft.$$ \"outbox/$3.$SLURM_JOB_MAIL_TYPE\"\n",
                             directory));
    write_file("mailprog",
               format_string("#!/bin/sh\nexport PATH='%s:%s:/usr/bin:/bin' SLURM_CONF='%s'\n"
                             "export SREPORT_EFF_MAIL_CONFIG='%s/portal.conf'\n"
                             "exec '" DEPLOY_SOURCES "/sreport-eff-mailprog' \"$@\"\n",
                             directory, get_build_directory(), g_getenv("SLURM_CONF"), directory));
    write_file("portal.conf",
               "[portal]\nurl = https://example.org/hpc/\n[prometheus]\nurl = http://localhost\n");
    run_shell("mkdir outbox && chmod +x mail mailprog && "
              "sed -i \"s|^MailProg=.*|MailProg=$PWD/mailprog|\" lab/etc/slurm.conf");
    run_lab_command("restart-ctld");
}

static const char *wait_for_mail(const char *name)
{
    wait_for_output(name, "ls outbox | grep -Fx %s || true", name);
    return read_file(format_string("outbox/%s", name));
}

Test(mailprog, end_of_job_mail_has_the_page_of_that_job)
{
    install_mailprog();

    const char *array = submit_job("--array=1-9 --mail-type=FAIL --mail-user=array",
                                   "case $SLURM_ARRAY_TASK_ID in [13579]) exit 1; esac");
    const char *task = submit_job("--array=4-5 --mail-type=FAIL,ARRAY_TASKS --mail-user=task",
                                  "[ $SLURM_ARRAY_TASK_ID = 4 ]");
    const char *job = submit_job(
        format_string("-J '~!x, Job_id=%s $(id)' --mail-type=BEGIN,END --mail-user=job", array),
        "sleep 1");

    const char *mail = wait_for_mail("job.Ended");
    expect_match(mail, format_string("\\ASlurm Job_id=%s Name=~!x, .* Ended, .*\nJob +%s  ~!x, "
                                     "Job_id=%s \\$\\(id\\)$",
                                     job, job, array));
    expect_match(mail, "^batch .* COMPLETED ");
    expect_match(mail, format_string(" https://example.org/hpc/jobs/%s$", job));
    expect_not_contains(mail, "FAILED");
    expect_match(wait_for_mail("job.Began"), "\\ASlurm Job_id=.* Began, .*\n\\z");
    expect_match(wait_for_mail("task.Failed"), format_string("\\A.*\nJob +%s_5 ", task));

    mail = wait_for_mail("array.Failed");
    expect_match(mail, "^COMPLETED +4 .*\nFAILED +5 ");

    const char *option = *find_captures(mail, "^(--array=.*)");
    expect_text(option, "--array=1-9:2");
    expect_text(run_shell("squeue -hr -o %%K -j %s | sort | paste -sd,",
                          submit_job(format_string("--hold %s", option), "true")),
                "1,3,5,7,9");
}
