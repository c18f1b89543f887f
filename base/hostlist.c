#include "base/hostlist.h"

static constexpr int MAX_DIGITS = 18;

typedef struct {
    int64_t first, last;
    size_t width; /* digits in `first`: `09-10` pads to two */
} HostRange;

/* Parses a range such as `7` or `09-10` and any comma after it, and advances `text`. */
static bool consume_range(Span *text, HostRange *range)
{
    const size_t initial_length = text->length;

    if (!consume_number(text, &range->first))
        return false;
    range->width = initial_length - text->length;
    range->last = range->first;
    if (span_consume_prefix(text, "-") &&
        (!consume_number(text, &range->last) || range->last < range->first))
        return false;
    return text->length == 0 || (span_consume_prefix(text, ",") && text->length > 0);
}

static Span consume_pattern(Span *list)
{
    bool in_brackets = false;
    size_t length = 0;

    for (; length < list->length && (in_brackets || list->data[length] != ','); length++)
        if (list->data[length] == '[' || list->data[length] == ']')
            in_brackets = list->data[length] == '[';

    const Span pattern = { list->data, length };
    *list = span_drop_bytes(*list, MIN(length + 1, list->length));
    return pattern;
}

static int64_t count_range_hosts(Span ranges)
{
    int64_t count = 0;

    do {
        HostRange range;

        if (!consume_range(&ranges, &range))
            return UNKNOWN;
        count += range.last - range.first + 1;
    } while (ranges.length && count <= HOSTLIST_MAX_HOSTS);
    return count <= HOSTLIST_MAX_HOSTS ? count : UNKNOWN;
}

static int64_t count_pattern_hosts(Span pattern)
{
    int64_t count = pattern.length ? 1 : UNKNOWN;
    size_t max_name_length = 0;

    while (pattern.length && count <= HOSTLIST_MAX_HOSTS) {
        const char c = pattern.data[0];

        pattern = span_drop_bytes(pattern, 1);
        if (c == '[') {
            const size_t initial_length = pattern.length;
            const Span ranges = span_consume_field(&pattern, ']');
            const int64_t factor =
                ranges.length < initial_length ? count_range_hosts(ranges) : UNKNOWN;

            if (!is_known(factor))
                return UNKNOWN;
            count *= factor;
            max_name_length += MAX_DIGITS;
        } else if (g_ascii_isalnum(c) || c == '-' || c == '_' || c == '.') {
            max_name_length++;
        } else {
            return UNKNOWN;
        }
    }
    return max_name_length <= HOSTLIST_MAX_NAME ? count : UNKNOWN;
}

int64_t hostlist_count_hosts(Span list)
{
    int64_t total = 0;

    while (list.length) {
        const int64_t count = count_pattern_hosts(consume_pattern(&list));

        if (!is_known(count) || total + count > HOSTLIST_MAX_HOSTS)
            return UNKNOWN;
        total += count;
    }
    return total;
}

static char *write_padded_number(char *cursor, int64_t number, size_t width)
{
    size_t digits = 1;

    for (int64_t rest = number; rest >= 10; rest /= 10)
        digits++;
    digits = MAX(digits, width);
    for (size_t i = digits; i > 0; i--, number /= 10)
        cursor[i - 1] = (char)('0' + number % 10);
    return cursor + digits;
}

/* Visits each host of `pattern`. The buffer from `name` to `end` holds the prefix built so far. */
static void expand_pattern(Span pattern, const char *name, char *end, HostVisitor visit,
                           void *context)
{
    const Span literal = span_consume_field(&pattern, '[');

    if ((size_t)(end - name) + literal.length + (pattern.length ? MAX_DIGITS : 0) >
        HOSTLIST_MAX_NAME)
        return;
    end = mempcpy(end, literal.data, literal.length);
    if (!pattern.length) {
        *end = '\0';
        visit(name, context);
        return;
    }

    Span ranges = span_consume_field(&pattern, ']');
    for (HostRange range; consume_range(&ranges, &range);)
        for (int64_t number = range.first; number <= range.last; number++)
            expand_pattern(pattern, name, write_padded_number(end, number, range.width), visit,
                           context);
}

void hostlist_visit_hosts(Span list, HostVisitor visit, void *context)
{
    char name[HOSTLIST_MAX_NAME + 1];

    while (list.length)
        expand_pattern(consume_pattern(&list), name, name, visit, context);
}

static void add_host(const char *name, void *set)
{
    if (!g_hash_table_contains(set, name))
        g_hash_table_add(set, g_strdup(name));
}

void hostlist_add_to_set(Span list, GHashTable *set)
{
    hostlist_visit_hosts(list, add_host, set);
}

GHashTable *hostlist_make_set(Span list)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    hostlist_add_to_set(list, set);
    return set;
}
