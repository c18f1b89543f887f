#include "ingest/source/input_format.h"

#include "ingest/source/inventory/associations.h"
#include "ingest/source/json/json.h"
#include "ingest/source/sacct/columns.h"
#include "ingest/source/table_header.h"

static constexpr int TAR_MAGIC_OFFSET = 257;

typedef struct {
    Span text;
    const char *columns;
    TableHeader *job_header; /* the first header with a job id column, or NULL */
    Span rows;               /* the text after `job_header` */
    bool is_json;
} InputPrefix;

static bool has_magic_bytes(const InputPrefix *prefix, const char *expected)
{
    return span_consume_prefix(&(Span){ prefix->text.data, prefix->text.length }, expected);
}

static bool has_line_starting_with(const InputPrefix *prefix, const char *expected)
{
    for (Span rest = prefix->text; rest.length && !prefix->job_header && !prefix->columns;) {
        const Span line = span_trim(span_consume_field(&rest, '\n'));

        if (line.length >= strlen(expected) &&
            g_ascii_strncasecmp(line.data, expected, strlen(expected)) == 0)
            return true;
    }
    return false;
}

static bool has_columns(const InputPrefix *prefix, const char *names, const char *other_names)
{
    Span text = prefix->text;
    g_autoptr(TableHeader) header = prefix->job_header ? NULL : table_header_consume(&text, names);

    return header && table_header_has(header, other_names);
}

static bool is_tar_or_bzip2(const InputPrefix *prefix)
{
    return (has_magic_bytes(prefix, "BZh") && span_contains(prefix->text, "1AY&SY")) ||
           (prefix->text.length > TAR_MAGIC_OFFSET + 6 &&
            memchr(prefix->text.data, '\0', TAR_MAGIC_OFFSET) &&
            memcmp(prefix->text.data + TAR_MAGIC_OFFSET, "ustar", 5) == 0);
}

static bool is_node_json(const InputPrefix *prefix)
{
    JsonCursor json = json_make_cursor(prefix->text);
    const bool entered = prefix->is_json && json_enter(&json, '{');

    for (Span key; entered && json_next_member(&json, &key); json_consume(&json))
        if ((span_equals_string(key, "nodes") || span_equals_string(key, "sinfo")) &&
            json_peek(&json) == '[')
            return true;
    return false;
}

static bool is_job_json(const InputPrefix *prefix)
{
    JsonCursor json = json_make_cursor(prefix->text);

    return prefix->is_json &&
           (span_contains(prefix->text, "\"jobs\"") || span_contains(prefix->text, "\"job_id\"") ||
            (json_enter(&json, '[') && json_peek(&json) == ']'));
}

static bool is_json(const InputPrefix *prefix)
{
    return prefix->is_json;
}

static bool starts_json(Span text)
{
    JsonCursor json = json_make_cursor(text);
    const char first = json_peek(&json);

    if (first != '{' && first != '[')
        return false;
    json.pos++;
    return strchr(first == '{' ? "\"}" : "{[]", json_peek(&json)) != NULL;
}

static bool starts_yaml_job_id(Span text)
{
    span_consume_prefix(&text, "- ");
    return span_consume_prefix(&text, "job_id: ");
}

/* Whether `prefix` contains `key` and a line that satisfies `starts_document`. `key` alone is not
 * enough: a job comment or node reason can contain it. Its line may have parsed as a header. */
static bool has_document_key(const InputPrefix *prefix, const char *key,
                             bool (*starts_document)(Span text))
{
    const bool found = prefix->job_header ? strstr(prefix->job_header->text, key) != NULL
                                          : !prefix->columns && span_contains(prefix->text, key);

    for (Span rest = prefix->text; found && (rest = span_trim(rest)).length;
         span_consume_field(&rest, '\n'))
        if (!g_ascii_isspace(*rest.data) && starts_document(rest))
            return true;
    return false;
}

static bool has_line_prefixes(const InputPrefix *prefix)
{
    Span rest = prefix->text;

    for (int lines = 0; rest.length && lines < MAX_PREAMBLE_LINES &&
                        (!prefix->job_header || rest.data < prefix->rows.data);
         lines++, span_consume_field(&rest, '\n'))
        if (has_prefixed_header(rest))
            return true;
    return false;
}

static bool is_squeue(const InputPrefix *prefix)
{
    return prefix->job_header && strstr(prefix->job_header->text, "JOBID") &&
           table_header_has(prefix->job_header, "ST,TIME,TIMELEFT,NODELISTREASON,EXECHOST");
}

static bool has_only_steps(Span rows)
{
    bool has_step = false;

    while (rows.length) {
        Span line = span_trim(span_consume_field(&rows, '\n'));
        int64_t number;

        if (!line.length || (has_step && !rows.length))
            continue;
        if (!consume_number(&line, &number) ||
            (span_consume_prefix(&line, "_") && !consume_number(&line, &number)) ||
            !span_consume_prefix(&line, "."))
            return false;
        has_step = true;
    }
    return has_step;
}

/* sstat prints a subset of sacct's columns, without job rows, states or times. */
static bool is_sstat(const InputPrefix *prefix)
{
    g_autoptr(TableHeader) option_header =
        prefix->columns ? table_header_parse(span_from_string(prefix->columns), ",", "JobID")
                        : NULL;
    const TableHeader *header = prefix->job_header ? prefix->job_header : option_header;

    if (!header)
        return !prefix->columns && has_only_steps(prefix->text);
    return table_header_has(header, "MaxRSS,AveRSS,AveCPU,MaxVMSize,TRESUsageInTot,Pids") &&
           !table_header_has(
               header, "State,Elapsed,ElapsedRaw,Start,End,Submit,TotalCPU,JobName,JobIDRaw") &&
           has_only_steps(prefix->rows);
}

/* A rule sets one of `matches`, `starts_document`, `magic`, `columns` and `line`. */
typedef struct {
    InputFormat format;
    const char *unsupported_reason;
    bool (*matches)(const InputPrefix *prefix);
    bool (*starts_document)(Span text); /* see has_document_key(); the key is `text` */
    const char *magic;                  /* the first bytes */
    const char *columns[2];             /* the header has a name from each of these lists */
    const char *line;                   /* a line starts with this */
    const char *text;                   /* an optional second condition: the prefix contains this */
} FormatRule;

#define WORKBOOK_REASON "it is a zip file or a spreadsheet workbook; extract it, or save it as CSV"
#define QUEUE_JSON_REASON "it is the JSON of squeue or `scontrol show job`, which has no usage data"
#define SUMMARY_REASON "it is a summary from sreport or seff, not a list of jobs"

/* The first matching rule applies. */
/* clang-format off */
static const FormatRule format_rules[] = {
    { INPUT_PROFILE_HDF5, .magic = "\x89HDF\r\n\x1a\n" },
    { INPUT_UNSUPPORTED, WORKBOOK_REASON, .magic = "PK\3\4" },
    { INPUT_UNSUPPORTED, WORKBOOK_REASON, .magic = "\xd0\xcf\x11\xe0" },
    { INPUT_UNSUPPORTED, "it is a tar or bzip2 file; extract it first", .matches = is_tar_or_bzip2 },
    { INPUT_JSON_NODES, .matches = is_node_json },
    /* Inside a string value, these quotes would be escaped. */
    { INPUT_UNSUPPORTED, QUEUE_JSON_REASON, .matches = is_json, .text = "\"job_state\":" },
    { INPUT_UNSUPPORTED, QUEUE_JSON_REASON, .matches = is_json, .text = "\"job_state\" :" },
    { INPUT_JSON_JOBS, .matches = is_job_json },
    { INPUT_UNSUPPORTED, "it is JSON, but not a Slurm job or node list", .matches = is_json },
    /* Those lines are not skipped, since they may report that the response is incomplete. */
    { INPUT_UNSUPPORTED, "it is JSON preceded by other lines, such as warnings or HTTP headers; remove them",
      .text = "\"job_id\":", .starts_document = starts_json },
    { INPUT_UNSUPPORTED, "it is YAML; use --json", .text = " job_id: ", .starts_document = starts_yaml_job_id },
    { INPUT_UNSUPPORTED, LINE_PREFIX_MESSAGE, .matches = has_line_prefixes },
    { INPUT_UNSUPPORTED, "it is the output of squeue, which has no usage data", .matches = is_squeue },
    { INPUT_UNSUPPORTED, "it has only steps, like the output of sstat, whose values are not final",
      .matches = is_sstat },
    { INPUT_PROFILE_CSV, .columns = { "ElapsedTime", "Node,MinNode" } },
    { INPUT_EVENTS, .columns = { "TimeStart", "NodeName" } },
    { INPUT_ASSOCIATIONS, .columns = { PARENT_NAME_HEADINGS, "Account" } },
    { INPUT_UNSUPPORTED, "it lists associations without their parents; for the account tree, use `sacctmgr -P show assoc format=Cluster,Account,ParentName,User`",
      .columns = { "GrpJobs,GrpTRES,DefQOS,RawShares", "Account" } },
    { INPUT_SCONTROL_NODES, .line = "NodeName=", .text = "CPUTot=" },
    { INPUT_SCONTROL_NODES, .line = "NodeName=", .text = "CfgTRES=" },
    { INPUT_UNSUPPORTED, "it is the output of `scontrol show partition`, which has no node hardware; append it to the output of `scontrol show node`",
      .line = "PartitionName=", .text = "TotalCPUs=" },
    { INPUT_UNSUPPORTED, "it is the output of `scontrol show job` or a job completion log, which has no usage data",
      .line = "JobId=", .text = "UserId=" },
    { INPUT_UNSUPPORTED, "it is the output of `scontrol show config`, which has neither jobs nor nodes",
      .line = "Configuration data as of" },
    { INPUT_SLURM_CONF, .line = "NodeName=" },
    { INPUT_SLURM_CONF, .line = "ClusterName=" },
    { INPUT_SINFO,
      .columns = { "NODELIST,HOSTNAMES", "CPUS,CPUSAIOT,SCT,SOCKETS,MEMORY,AVAIL,NODES,NODESAIOT" } },
    { INPUT_UNSUPPORTED, SUMMARY_REASON, .line = "Usage reported in" },
    { INPUT_UNSUPPORTED, SUMMARY_REASON, .line = "CPU Utilized:" },
};
/* clang-format on */

static bool matches_rule(const InputPrefix *prefix, const FormatRule *rule)
{
    if (rule->text && !span_contains(prefix->text, rule->text))
        return false;
    if (rule->matches)
        return rule->matches(prefix);
    if (rule->text && rule->starts_document)
        return has_document_key(prefix, rule->text, rule->starts_document);
    if (rule->magic)
        return has_magic_bytes(prefix, rule->magic);
    if (rule->line)
        return has_line_starting_with(prefix, rule->line);
    return has_columns(prefix, rule->columns[0], rule->columns[1]);
}

InputFormat input_detect_format(const InputStream *input, const char *columns, GError **error)
{
    const Span text = input_peek_prefix(input);
    Span rows = text;
    g_autoptr(TableHeader) job_header =
        starts_json(text) ? NULL : table_header_consume(&rows, "JobID,JobIDRaw");
    const InputPrefix prefix = { text, columns, job_header, rows, starts_json(text) };

    for (size_t i = 0; i < G_N_ELEMENTS(format_rules); i++) {
        if (!matches_rule(&prefix, &format_rules[i]))
            continue;
        if (format_rules[i].unsupported_reason)
            error_set(error, ERROR_FAILED,
                      "cannot load %s: %s.\nTo create a complete dump, run:\n  %s",
                      input_get_name(input), format_rules[i].unsupported_reason,
                      SACCT_RECOMMENDED_COMMAND);
        return format_rules[i].format;
    }
    return INPUT_SACCT_TEXT;
}
