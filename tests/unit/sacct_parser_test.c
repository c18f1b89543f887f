#include "tests/unit/rows.h"

#include "ingest/source/sacct/repair.h"

typedef struct {
    const char *label, *text;
    const char *rows;    /* `rows=2`, and the fields of each after its index: `0.name=a` */
    const char *rejects; /* the expected prefix of the rejections, or NULL */
} ParserCase;

static void check_case(const ParserCase *c)
{
    g_autoptr(ParsedRows) rows = rows_parse(span_from_string(c->text), "UTC");
    g_autoptr(FieldMap) fields = fields_new();

    put_number(fields, "rows", rows->rows->len);
    for (size_t i = 0; i < rows->rows->len; i++) {
        fields_set_prefix(fields, "%zu.", i);
        put_row(fields, rows_get_row(rows, i));
        put_word(fields, "cluster", rows->clusters->pdata[i]);
    }
    expect_fields(c->label, fields, c->rows);
    if (c->rejects)
        g_string_truncate(rows->rejects, strlen(c->rejects));
    expect_text(c->label, rows->rejects->str, c->rejects ? c->rejects : "");
}

Test(sacct_parser, reads_the_formats_that_sacct_prints)
{
    static const ParserCase cases[] = {
        { "no rows", "JobID|User\n", "rows=0", NULL },
        { "CRLF and empty lines", "JobID|User\r\n1|u1\r\n\r\n\n2|u2\r\n", "rows=2 0.user=u1",
          NULL },
        { "spaces at the ends of lines", "JobID|NCPUS\n1|4  \n \n", "rows=1 0.cpus=4", NULL },
        { "-p", "JobID|User|\n1|u1|\n2||\n", "rows=2 0.user=u1 1.user=-", NULL },
        { "the id last", "User|JobID\nu1|1\n|1.0\n", "rows=2 1.step=0", NULL },
        { "a long delimiter", "JobID;|;JobName;|;User\n1;|;a|b;;c;;|;u1;|\n",
          "0.name='a|b;;c;' 0.user='u1;|'", NULL },
        { "one that overlaps itself", "JobID||User||JobName\n1||||a\n", "0.user=- 0.name=a", NULL },
        { "one of three bytes", "JobID☃JobName\n1☃☂☄\n", "0.name=☂☄", NULL },
        { "columns that are not stored are not validated", "JobID|Priority|Foo\n1|high|?\n",
          "rows=1", NULL },
        { "a step takes the cluster of its job", "Cluster|JobID\nc1|1\n|1.0\n|2.0\nc2|1.1\n",
          "0.cluster=c1 1.cluster=c1 2.cluster=- 3.cluster=c2", NULL },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

#define REDACTED " cannot be read (not quoted, as the row may hold secrets)\n"

Test(sacct_parser, rejects_invalid_rows_with_line_and_reason)
{
    static const ParserCase cases[] = {
        { "a bad cell", "JobID|NCPUS\n1|1\n\n2|x\033\n3|3\n", "rows=2 1.raw_id=3",
          "4: NCPUS cannot be \"x\\x1b\"\n" },
        { "no id", "JobID|User\n|u1\n", "rows=0", "2: it has no job id\n" },
        { "too few", "JobID|User|State\n1|u1\nnote\n", "rows=0",
          "2: it has 2 fields, and the header has 3\n3: it has 1 field," },
        { "too many", "JobID|User\n1|u1|x\n", "rows=0", "2: it has 3 fields" },
        { "text after -p's last delimiter", "JobID|JobName|User|\n1|a|u1|x|y\n", "rows=0", "2: " },
        { "a truncated row before a complete row", "JobID|JobName|NCPUS\n1|cut\n2|whole|8\n",
          "rows=1 0.raw_id=2 0.name=whole", "2: " },
        { "a row truncated at the end of the file", "JobID|JobName|NCPUS\n1|a|1\n2|b\nc", "rows=1",
          "3: " },
        { "lines are counted through long rows", "JobID|JobName|NCPUS\n1|a\nb\nc|1\n2|d|x\n",
          "rows=1", "5: NCPUS" },
        { "a step after an invalid row has no job",
          "JobID|Submit\n1|1772409600\n1.0|\n1|bad\n1.1|\n", "1.run_key=@0 2.run_key=-", "4: " },
        { "a corrupt row after a comment", "JobID|NCPUS|Comment\n1|1|a\n2|x|b\n", "rows=1",
          "3: NCPUS" },
        { "a corrupt id after a comment",
          "JobID|NCPUS|Comment\n1|1|a\nx3|1|b\n2|1|a\n 4x|1|b\n5|1|a\n|1|b\n", "rows=3",
          "3: JobID" REDACTED "5: JobID" REDACTED "7: it has no job id\n" },
        { "a corrupt row with a state after a comment",
          "JobID|State|NCPUS|Comment\n1|FAILED|1|a\na b|FAILED|1\n", "rows=1",
          "3: it has 3 fields" },
        { "a sacct message after a script", "JobID|SubmitLine\n1|a\nsacct: error: timed out\n",
          "rows=1", "3: it has 1 field" },
        { "a pipeline continues a script", "JobID|NCPUS|SubmitLine\n1|1|a\nenv | sort | wc\n",
          "rows=1", NULL },
        { "a file that starts inside a row", "JobID|NCPUS|Comment\nrest\n1|1|a\n", "rows=1",
          "2: " },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

#define TRUNCATED "2: the file ends without a newline"

Test(sacct_parser, rejects_a_last_row_without_newline_if_it_may_be_truncated)
{
    static const ParserCase cases[] = {
        { "a user", "JobID|User\n1|u1\n2|u2", "rows=1", "3: the file ends without a newline" },
        { "hours that read as minutes", "JobID|TotalCPU\n1|09:50", "rows=0", TRUNCATED },
        { "a time limit", "JobID|Timelimit\n1|10:00", "rows=0", TRUNCATED },
        { "a size", "JobID|MaxRSS\n1.0|1024", "rows=0", TRUNCATED },
        { "an epoch time", "JobID|End\n1|177240960", "rows=0", TRUNCATED },
        { "an empty cell", "JobID|State\n1|", "rows=0", TRUNCATED },
        { "a row of two lines", "JobID|JobName|NCPUS\n1|a\nb|1", "rows=0", TRUNCATED },
        { "a whole duration", "JobID|TotalCPU\n1|09:50:00", "0.cpu_ms=35400000", NULL },
        { "one with a fraction", "JobID|TotalCPU\n1|09:50.123", "0.cpu_ms=590123", NULL },
        { "a whole time", "JobID|End\n1|1772409600", "0.end=@0", NULL },
        { "a name", "JobID|JobName\n1|run", "0.name=run", NULL },
        { "a closing quote", "JobID,User\n1,\"u1\"", "0.user=u1", NULL },
        { "a state", "JobID|State\n1|FAILED", "0.state=FAILED", NULL },
        { "a column that is not used", "JobID|User|CPUTimeRAW\n1|u1|36", "0.user=u1", NULL },
        { "-p", "JobID|User|\n1|u1|", "0.user=u1", NULL },
        { "half of a CRLF", "JobID|User\r\n1|u1\r", "0.user=u1", NULL },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(sacct_parser, splits_rows_whose_text_contains_the_delimiter)
{
    static const ParserCase cases[] = {
        { "in a name", "JobID|JobName|User|NCPUS\n1|a|b||c|u1|4\n",
          "0.name='a|b||c' 0.user=u1 0.cpus=4", NULL },
        { "in the first column", "JobName|JobID\n7|8|9\n", "0.name='7|8' 0.raw_id=9", NULL },
        { "in the last", "JobID|JobName\n1||a|\n", "0.name='|a|'", NULL },
        { "in a name, with -p", "JobID|JobName|\n1|a|b|\n", "0.name='a|b'", NULL },
        { "in several texts",
          "JobID|Constraints|State|JobName|NCPUS|SubmitLine|Elapsed\n"
          "1|[broadwell|skylake]|FAILED|a|b|4|sbatch --wrap=env | grep x|00:00:09\n",
          "0.constraints='[broadwell|skylake]' 0.name='a|b' 0.cpus=4 0.elapsed_s=9", NULL },
        { "an OR before a name", "JobID|Constraints|JobName\n1|rome|genoa|sim\n",
          "0.constraints='rome|genoa' 0.name=sim", NULL },
        { "an OR after a name", "JobID|JobName|Constraints\n1|sim|rome|genoa\n",
          "0.name=sim 0.constraints='rome|genoa'", NULL },
        { "an OR is never empty", "JobID|Constraints|JobName\n1|rome||a\n",
          "0.constraints=rome 0.name='|a'", NULL },
        { "no constraints", "JobID|Constraints|JobName\n1||a|b\n", "0.constraints=- 0.name='a|b'",
          NULL },
        { "an OR has no space", "JobID|Constraints|JobName\n1|rome|cat x | wc\n",
          "0.constraints=rome 0.name='cat x | wc'", NULL },
        { "an OR before numbered nodes",
          "JobID|Constraints|NodeList|JobName\n1|rome|genoa|cn1|sim\n",
          "0.constraints='rome|genoa' 0.nodelist=cn1 0.name=sim", NULL },
        { "an OR before no nodes",
          "JobID|Constraints|NodeList|JobName\n1|rome|genoa|None assigned|sim\n",
          "0.constraints='rome|genoa' 0.unstarted=1", NULL },
        { "columns that are not stored locate the cells",
          "JobID|JobName|AveCPU|User|TRESUsageInMin|Comment\n1|a|b|00:01:00|u1|cpu=1|x|y\n",
          "0.name='a|b' 0.user=u1", NULL },
        { "a path locates the cells", "JobID|JobName|User|WorkDir|Comment\n1|a|b|u1|/w|x\n",
          "0.name='a|b' 0.user=u1", NULL },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

#define AMBIGUOUS "2: a text holds the delimiter, and the row can be read in two ways"

Test(sacct_parser, rejects_rows_with_an_ambiguous_number_or_owner)
{
    static const ParserCase cases[] = {
        { "a user", "JobID|JobName|User|Comment\n1|a|u1|u2|b\n", "rows=0", AMBIGUOUS },
        { "a count", "JobID|JobName|NCPUS|Comment\n1|a|4|8|b\n", "rows=0", AMBIGUOUS },
        { "an id", "JobName|JobID|Comment\na|1|2|b\n", "rows=0", AMBIGUOUS },
        { "nodes without a number", "JobID|Constraints|NodeList|JobName\n1|rome|cn1|a|b\n",
          "rows=0", AMBIGUOUS },
        { "nodes after a name", "JobID|JobName|NodeList|WCKey\n1|a|cn1|cn2|b\n", "rows=0",
          AMBIGUOUS },
        { "both splits give the same value", "JobID|JobName|NCPUS|Comment\n1|a|4|4|b\n", "0.cpus=4",
          NULL },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(sacct_parser, joins_the_lines_of_a_row)
{
    static const ParserCase cases[] = {
        { "a name", "JobID|JobName|NCPUS\n1|a\n\nb|4\n2|c|8\n",
          "rows=2 0.name='a\n\nb' 0.cpus=4 1.cpus=8", NULL },
        { "a script with pipes",
          "JobID|SubmitLine|NCPUS|State\n1|sbatch --wrap=\nenv | sort\ncat x | wc | tee\n |4|FAILED\n",
          "rows=1 0.cpus=4 0.state=FAILED", NULL },
        { "two texts", "JobID|Comment|NCPUS|SubmitLine|State\n1|a\nb|4|c\nd|FAILED\n",
          "rows=1 0.cpus=4 0.state=FAILED", NULL },
        { "CRLF", "JobID|Comment|State\r\n1|a\r\nb|FAILED\r\n", "rows=1 0.state=FAILED", NULL },
        { "the last column", "JobID|NCPUS|SubmitLine\n1|4|a\nb | c\n\nd\n2|8|e\n",
          "rows=2 0.cpus=4 1.cpus=8", NULL },
        { "the last column, with -p", "JobID|SubmitLine|\n1|a\nb|\n2|c|\n", "rows=2", NULL },
        { "a newline in a user", "JobID|User|NCPUS\n1|u\nv|4\n", "rows=0", "2: " },
        { "a newline in a cluster", "JobID|JobName|Cluster|NCPUS\n1|a|c\nd|4\n", "rows=0", "2: " },
        { "a newline in constraints", "JobID|Constraints|NCPUS\n1|a\nb|4\n", "rows=0", "2: " },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(sacct_parser, script_fragments_never_reach_a_name_or_a_reason)
{
    static const ParserCase cases[] = {
        { "a first line that parses as a row",
          "JobID|State|SubmitLine|JobName\n5|FAILED|cat x | login sesame\necho done|nm\n6|FAILED|a|b\n",
          "rows=2 0.name=nm 1.name=b", NULL },
        { "two lines that parse as a row",
          "JobID|SubmitLine|JobName\n5|a\nb | sesame\n\nc | d | sesame\ne|nm\nx6|a|b\n",
          "rows=1 0.name=nm", "7: JobID" REDACTED },
        { "before a user", "JobID|Comment|User\n5|a|sesame\nb|u1\n", "rows=1 0.user=u1", NULL },
        { "with two valid splits", "JobID|SubmitLine|User|JobName\n5|a|sesame|b\nc d|u1|nm\n",
          "rows=0", AMBIGUOUS },
        { "a stray line", "JobID|SubmitLine|JobName\n5|a|nm\nnote\n", "rows=1 0.name=nm",
          "3: it has 1 field" },
        { "a bad row",
          "JobID|SubmitLine|State|Elapsed\n2|echo|TOKEN=sesame|foo\nbar|COMPLETED|0x:00\n",
          "rows=0", "2: State" REDACTED },
    };

    FOR_EACH_CASE (c, cases)
        check_case(c);
}

Test(sacct_parser, has_a_limit_of_delimiters_in_a_row)
{
    for (size_t excess = 0; excess < 2; excess++) {
        g_autofree char *delimiters = g_strnfill(REPAIR_MAX_EXTRA_TOKENS + excess, '|');
        g_autofree char *text =
            g_strconcat("JobID|Comment|NCPUS\n1|a", delimiters, "|4\n2||8\n", NULL);

        check_case(
            excess ? &(ParserCase){ "over the limit", text, "rows=1 0.cpus=8", "2: it has over" }
                   : &(ParserCase){ "at the limit", text, "rows=2 0.cpus=4", NULL });
    }
}

/* The search for a split took quadratic time for each of these lines. */
Test(sacct_parser, rejects_many_lines_of_delimiters_in_adjacent_text_columns)
{
    g_autofree char *delimiters = g_strnfill(REPAIR_MAX_EXTRA_TOKENS / 2, '|');
    g_autoptr(GString) text =
        g_string_new("JobID|JobName|Comment|Constraints|Layout|SubmitLine|WorkDir|NCPUS\n");

    for (int i = 0; i < 100; i++)
        g_string_append_printf(text, "1|a%sb|invalid\n", delimiters);
    g_string_append_printf(text, "2|a%s/b|4\n", delimiters);
    check_case(
        &(ParserCase){ "the last is valid", text->str, "rows=1 0.raw_id=2 0.cpus=4", "2: " });
}

Test(sacct_parser, has_a_limit_of_lines_in_a_row)
{
    for (size_t excess = 0; excess < 2; excess++) {
        g_autofree char *newlines = g_strnfill(999 + excess, '\n');
        g_autofree char *text =
            g_strconcat("JobID|Comment|NCPUS\n1|a", newlines, "b|4\n2||8\n", NULL);

        check_case(excess ? &(ParserCase){ "over the limit", text, "rows=1 0.cpus=8", "2: " }
                          : &(ParserCase){ "at the limit", text, "rows=2 0.cpus=4", NULL });
    }
}

Test(sacct_parser, replaces_a_nul_byte_in_text)
{
    g_autoptr(ParsedRows) rows = rows_parse(SPAN("JobID|JobName|NCPUS\n1|a\0z|4\n"), "UTC");

    expect_true("replaced", span_equals_string(rows_get_row(rows, 0)->name, "a\xef\xbf\xbdz"));
    expect_number("the cell after it", rows_get_row(rows, 0)->cpus, 4);
}

Test(sacct_parser, corruption_of_one_row_does_not_affect_adjacent_rows)
{
    static const char header[] =
        "JobID|JobName|State|Start|Elapsed|ReqMem|AllocTRES|Constraints|NodeList|TRESUsageInTot\n";
    static const char row[] = "|sim|CANCELLED by 0|2026-03-02T10:00:00|1-00:00:00|1.50Gc|"
                              "cpu=4,gres/gpu:a100=1|a|b|cn[01-02]|cpu=01:02.003,mem=4K\n";
    static const char bytes[] = "|\n\r\0\xff[]-:.,=_+?9x ";
    g_autoptr(GRand) random = g_rand_new_with_seed(12);
    int rejected_count = 0;

    for (int trial = 0; trial < 3000; trial++) {
        g_autoptr(GString) text = g_string_new(NULL);

        g_string_printf(text, "%s1%s2_3.0%s4%s", header, row, row, row);
        for (int i = 0; i < 1 + trial % 3; i++)
            text->str[strlen(header) + sizeof row +
                      (size_t)g_rand_int_range(random, 0, sizeof row)] =
                bytes[g_rand_int_range(random, 0, sizeof bytes - 1)];

        g_autoptr(ParsedRows) rows = rows_parse((Span){ text->str, text->len }, "UTC");
        SourceRow first = *rows_get_row(rows, 0);
        require(first.raw_id == 1, "trial %d lost the first row", trial);
        first.raw_id = 4;
        require(are_rows_equal(&first, rows_get_row(rows, rows->rows->len - 1)),
                "trial %d changed the last", trial);
        require(rows->rows->len > 2 || rows->rejects->len,
                "trial %d dropped a row without a rejection", trial);
        for (size_t i = 0; i < ROW_TEXT_COUNT; i++) {
            const Span cell = rows_get_row(rows, 1)->texts[i];

            require(!cell.length || g_utf8_validate(cell.data, (gssize)cell.length, NULL),
                    "trial %d gives a text that is not UTF-8", trial);
        }
        rejected_count += rows->rejects->len > 0;
    }
    expect_true("over a third of the trials reject a row", rejected_count > 1000);
}
