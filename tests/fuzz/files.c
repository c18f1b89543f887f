/* Fuzzes the files other than jobs that are loaded or configured, and Prometheus's responses. */
#include "tests/fuzz/fuzz.h"

#include "base/config.h"
#include "base/containers.h"
#include "base/money.h"
#include "ingest/budgets/csv_import.h"
#include "ingest/budgets/tres_limits.h"
#include "ingest/load/cluster_config.h"
#include "ingest/maintenance/rates.h"
#include "ingest/samples/prometheus/attribution.h"
#include "ingest/samples/prometheus/options.h"
#include "ingest/slurm/lookup/controller_config.h"
#include "ingest/slurm/slurm.h"
#include "ingest/source/input_format.h"
#include "ingest/source/inventory/associations.h"
#include "ingest/source/inventory/events.h"
#include "ingest/source/inventory/node_list.h"
#include "ingest/source/jobstats.h"
#include "ingest/source/profile/profile_file.h"
#include "model/node_usage.h"
#include "reports/mail/address_book.h"
#include "reports/mail/template.h"

#include <glob.h>
#include <stdlib.h>
#include <zlib.h>

static Span included_contents;

static void check_event(const char *line, Span, void *)
{
    g_assert(g_utf8_validate(line, -1, NULL) && !strchr(line, '\n'));
}

static void check_association(const char *line, Span, void *)
{
    g_assert(*line != '|' && span_count_byte(span_from_string(line), '|') == 2);
}

static void ignore_reject(int64_t, const char *, void *)
{
}

static void read_profile_file(InputStream *input)
{
    g_autoptr(ProfileFile) file = profile_file_read_csv(input, NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; file && i < file->steps->len; i++) {
        const ProfiledStep *step = file->steps->pdata[i];

        profile_append_text(step->profile, step->task_count, g_string_truncate(text, 0));
        g_assert(profile_is_valid((Span){ text->str, text->len }));
    }
}

/* Each Include line matches one file with `included_contents`, and so reads no local file. */
REPLACE_FUNCTION(int, glob64, const char *, int, int (*)(const char *, int), glob64_t *matches)
{
    *matches = (glob64_t){ .gl_pathc = 1, .gl_pathv = calloc(2, sizeof(char *)) };
    matches->gl_pathv[0] = strdup(fuzz_write_file(included_contents));
    return 0;
}

static void read_inventory(InputStream *input, const char *threads_per_core)
{
    g_autoptr(SlurmConf) conf = node_list_read(input, threads_per_core, NULL);

    cluster_config_free(controller_config_build(conf, NULL));
}

/* The text after the first section is also the contents of each included file. */
static void fuzz_detected_format(Span bytes, const char *)
{
    g_autoptr(GString) contents = fuzz_copy_to_string(bytes);
    g_autoptr(InputStream) input = input_open_text("", contents, NULL);
    const InputFormat format = input ? input_detect_format(input, NULL, NULL) : INPUT_UNSUPPORTED;
    const Span start = input ? input_peek_prefix(input) : (Span){};

    span_consume_field(&bytes, SECTION_SEPARATOR);
    included_contents = bytes;
    if (is_inventory_format(format))
        read_inventory(input, contents->len % 2 ? "2" : NULL);
    else if (format == INPUT_EVENTS)
        events_parse(start, fuzz_get_zone(), &(SacctmgrSink){ check_event, ignore_reject, NULL });
    else if (format == INPUT_ASSOCIATIONS)
        associations_parse(start, &(SacctmgrSink){ check_association, ignore_reject, NULL });
    else if (format == INPUT_PROFILE_CSV)
        read_profile_file(input);
}

/* Compresses `json` first, since the fuzzer cannot produce a valid gzip checksum. */
static void fuzz_jobstats(Span json, const char *)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    g_autofree guchar *compressed = g_malloc(2 * json.length + 64);
    z_stream stream = { .next_in = (Bytef *)json.data,
                        .avail_in = (uInt)json.length,
                        .next_out = compressed,
                        .avail_out = (uInt)(2 * json.length + 64) };
    SacctRow row = { .row = blank_row, .repaired_texts = strings };

    deflateInit2(&stream, 0, Z_DEFLATED, MAX_WBITS + 16, 1, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);

    g_autofree char *base64 = g_base64_encode(compressed, stream.total_out);
    g_autofree char *comment = g_strconcat("JS1:", base64, NULL);
    jobstats_read(&row, span_from_string(comment));
    g_assert(!row.row.node_usage.length || node_usage_is_valid(row.row.node_usage));
}

/* Amounts reach SQL in this form. */
static void check_decimal(const char *text)
{
    const char *digits = text + (*text == '-');

    g_assert(g_ascii_isdigit(*digits) && !digits[strspn(digits, G_CSET_DIGITS ".")]);
    g_assert(strchr(digits, '.') == strrchr(digits, '.'));
}

static void fuzz_rates(Span bytes, const char *)
{
    g_autoptr(CsvTable) table = rates_read_csv(fuzz_write_file(bytes), NULL, NULL);
    g_autoptr(GArray) rates = ARRAY_NEW(Rate);
    g_autoptr(GArray) schedule = ARRAY_NEW(Rate);

    for (size_t row = 0; table && row < csv_table_get_row_count(table); row++) {
        const Rate rate = rates_parse_row(table, row, fuzz_get_zone());

        g_array_append_val(rates, rate);
    }
    if (!table || !csv_table_check_errors(table, NULL))
        return;
    FOR_EACH_ELEMENT (const Rate, rate, rates) {
        check_decimal(rate->price);
        g_assert(!is_known(rate->valid_until) || rate->valid_from < rate->valid_until);
        g_free(rate_describe(rate, fuzz_get_zone()));
        rate_schedule_add(schedule, *rate);
    }
    rate_schedule_normalize(schedule);
    g_array_unref(rate_schedule_find_overlaps(schedule));
}

REPLACE_FUNCTION(bool, budget_entry_add, const Session *, const BudgetEntry *entry, const char *,
                 BudgetImportCounts *, GError **)
{
    check_decimal(entry->amount);
    g_assert(entry->unit && g_utf8_validate(entry->account, -1, NULL));
    g_assert(!is_known(entry->end_day) || entry->first_day < entry->end_day);
    return true;
}

static void fuzz_budgets(Span bytes, const char *)
{
    (void)budgets_import_csv(&(Session){ .zone = fuzz_get_zone() }, fuzz_write_file(bytes),
                             bytes.length % 2 ? "dmy" : NULL, &(BudgetImportCounts){}, NULL);
}

static void fuzz_tres_limits(Span bytes, const char *text)
{
    g_autoptr(GArray) limits = tres_limits_parse(text, NULL);

    tres_limits_has_header(bytes);
    for (unsigned i = 0; limits && i < limits->len; i++)
        check_decimal(g_array_index(limits, TresLimit, i).amount.text);
}

/* Assigns `series` to job 7 on cn[1-2], as the response to each request of `presets`. */
static void attribute_series(const GPtrArray *presets, const GArray *series)
{
    FinishedRun *run = finished_run_new(
        &(FinishedRun){ .since = 1000, .until = 1600, .cpus = 4, .gpus = 2 }, "7", "cn[1-2]");
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(UsageSummary) summary;

    for (unsigned i = 0; i < presets->len; i++) {
        QueryScope scope = { .preset = presets->pdata[i] };

        query_scope_set_runs(&scope, &run, 1);
        g_hash_table_remove_all(run->joined_nodes);
        if ((scope.is_join_metric = scope.preset->join_metric != NULL))
            attribution_process_series(&scope, series);
        scope.is_join_metric = false;
        attribution_process_series(&scope, series);
    }
    usage_summary_init(&summary);
    if (run->samples && run_samples_summarize(run->samples, &summary)) {
        g_array_unref(run_samples_list_series(run->samples));
        usage_summary_append_text(&summary, text);
        g_assert(usage_summary_parse((Span){ text->str, text->len }, &summary));
    }
    finished_run_free(run);
}

static void fuzz_prometheus_response(Span bytes, const char *)
{
    static GPtrArray *presets;
    g_autoptr(GString) body = fuzz_copy_to_string(bytes);
    g_auto(PrometheusResponse) response;

    presets = presets ?: presets_read("jobstats,ceems,dcgm,slurm-job-exporter", NULL, NULL);
    prometheus_response_init(&response);
    if (!prometheus_response_parse(&response, body))
        return;
    g_assert(prometheus_response_get_text(&response, "status"));
    FOR_EACH_ELEMENT (const RawSeries, series, response.series)
        for (size_t i = 1; i < series->sample_count; i++)
            g_assert(series->samples[i - 1].time_ms <= series->samples[i].time_ms);
    attribute_series(presets, response.series);
}

/* The first line is the value of --exporter. */
static void fuzz_presets(Span bytes, const char *text)
{
    g_autofree char *exporters = g_strndup(text, span_consume_field(&bytes, '\n').length);
    g_autoptr(GPtrArray) presets = presets_read(exporters, fuzz_write_file(bytes), NULL);
    FinishedRun *run = finished_run_new(&(FinishedRun){ .until = 60 }, "7", "cn[1-2]");

    for (unsigned i = 0; presets && i < presets->len; i++) {
        QueryScope scope = { .preset = presets->pdata[i] };

        scope.is_join_metric = scope.preset->join_metric != NULL;
        query_scope_set_runs(&scope, &run, 1);
        g_strfreev(query_scope_build_selectors(&scope));
    }
    finished_run_free(run);
}

/* Neither function runs a command or makes a request. The option overrides exporter-file, which
 * would name a local file. */
static void fuzz_config(Span bytes, const char *)
{
    const char *path = fuzz_write_file(bytes);
    g_autoptr(Slurm) slurm = slurm_open(&(SlurmOptions){}, path, NULL);
    g_autoptr(PrometheusConfig) prometheus =
        prometheus_config_read(&(PrometheusOptions){ .exporter_file = (char *)path }, path, NULL);

    g_assert(!slurm || (slurm->interval_s > 0 && slurm->sstat_interval_s >= 0));
    g_assert(!prometheus || g_str_has_prefix(prometheus->url, "http"));
}

static void check_address(void *, void *value, void *)
{
    const char *address = ((const AddressBookEntry *)value)->address;

    g_assert(!address || (*address != '-' && !strpbrk(address, " \t\r\n|/<>,;")));
}

static void fuzz_addresses(Span, const char *text)
{
    /* The caller of address_book_parse() validates the encoding. */
    g_autoptr(GHashTable) book =
        g_utf8_validate(text, -1, NULL) ? address_book_parse(text, "input", NULL) : NULL;

    if (book)
        g_hash_table_foreach(book, check_address, NULL);
}

static void fuzz_mail_template(Span, const char *text)
{
    if (!mail_template_check(text, "input", NULL))
        return;

    g_autofree char *mail = mail_template_expand(text, "{name}", "{body}", "Dear {user}.");
    g_assert(strstr(mail, "Dear {user}.") && mail_template_skip_greeting(text));
}

const FuzzParser fuzz_parsers[] = {
    { "detect", fuzz_detected_format },
    { "jobstats", fuzz_jobstats },
    { "rates", fuzz_rates },
    { "budgets", fuzz_budgets },
    { "tres-limits", fuzz_tres_limits },
    { "prometheus", fuzz_prometheus_response },
    { "presets", fuzz_presets },
    { "config", fuzz_config },
    { "addresses", fuzz_addresses },
    { "mail-template", fuzz_mail_template },
    {},
};
