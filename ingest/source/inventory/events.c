#include "ingest/source/inventory/events.h"

#include "base/hostlist.h"
#include "base/times.h"
#include "ingest/source/sacct/parser.h"

#include <inttypes.h>

enum {
    CLUSTER,
    START,
    END,
    NODE,
    STATE,
    TRES,
    REASON,
};

static const char *format_event(const Span *cells, GString *line, void *context)
{
    TimestampParser *times = context;
    TimestampCandidates start, end = NO_TIME;

    if (!time_parse_timestamp(times, cells[START], &start) || start.earlier < MIN_TIME ||
        (!time_parse_timestamp(times, cells[END], &end) &&
         !span_equals_string(cells[END], "Unknown")))
        return "its TimeStart or TimeEnd cannot be read";
    if (sacctmgr_is_truncated(cells[CLUSTER]) || sacctmgr_is_truncated(cells[NODE]))
        return "its cluster or node is cut short; use sacctmgr -P";
    if ((cells[NODE].length && hostlist_count_hosts(cells[NODE]) != 1) ||
        span_contains(cells[STATE], "|") || span_contains(cells[TRES], "|") ||
        (cells[CLUSTER].length &&
         !g_utf8_validate(cells[CLUSTER].data, (gssize)cells[CLUSTER].length, NULL)))
        return "its cluster, node, state or TRES cannot be read";
    g_string_printf(line, "%" PRId64 "|%" PRId64, start.earlier,
                    replace_unknown(end.earlier < start.earlier ? end.later : end.earlier, 0));
    for (int i = NODE; i <= REASON; i++) {
        g_string_append_c(line, '|');
        if (i != TRES || !sacctmgr_is_truncated(cells[i]))
            g_string_append_len(line, cells[i].data, (gssize)cells[i].length);
    }
    return NULL;
}

int64_t events_parse(Span text, GTimeZone *zone, const SacctmgrSink *sink)
{
    static const SacctmgrTable table = {
        .columns = { "Cluster", "TimeStart", "TimeEnd", "NodeName", "State", "TRES", "Reason" },
        .key_column = START,
        .has_free_text = true,
        .format_row = format_event,
    };

    return sacctmgr_table_parse(&table, text, &(TimestampParser){ .zone = zone }, sink);
}
