#include "ingest/source/sacct/repair.h"

#include "model/workflow.h"

/* A split is a path through states (column, extra). `extra` is the number of surplus tokens that
 * earlier columns contain, so `column` starts at token column + extra. */
typedef struct {
    const SacctHeader *header;
    const Span *tokens;
    size_t count, width; /* the number of tokens, and of values of `extra` */
    SacctRow *scratch;
    size_t unchecked; /* leading columns that all splits share; the caller validates them */
    bool *reached;
} SplitSearch;

static bool *get_reached_flag(const SplitSearch *search, size_t column, size_t extra)
{
    return &search->reached[column * search->width + extra];
}

static Span join_tokens(const SplitSearch *search, size_t column, size_t extra, size_t extra_after)
{
    const Span first = search->tokens[column + extra], last = search->tokens[column + extra_after];

    return (Span){ first.data, (size_t)(last.data + last.length - first.data) };
}

static bool accepts_any_text(const SacctColumn *definition)
{
    return definition->read == read_text || definition->read == accept_any_text;
}

static bool accepts_any_split(const SacctColumn *definition)
{
    return definition->splitting != SPLIT_NEVER && accepts_any_text(definition);
}

static bool is_valid_cell(const SplitSearch *search, size_t column, size_t extra,
                          size_t extra_after)
{
    const SacctColumn *definition = search->header->columns[column];

    if (column + extra_after >= search->count ||
        (definition->splitting == SPLIT_NEVER && extra_after != extra))
        return false;

    const Span cell = join_tokens(search, column, extra, extra_after);
    if (!cell.length || column < search->unchecked || accepts_any_text(definition))
        return true;
    sacct_row_begin(search->scratch);
    return definition->read(search->scratch, cell, definition->field);
}

/* Returns a bound on the valid ends of the cell. It bisects, since trying each end for each start
 * would take quadratic time. */
static size_t get_max_extra_after(const SplitSearch *search, size_t column, size_t extra)
{
    const SacctColumn *definition = search->header->columns[column];
    size_t low = extra, high = MIN(search->width, search->count - column) - 1;

    while (definition->splitting != SPLIT_NEVER && low < high) {
        const size_t middle = high - (high - low) / 2;

        if (is_valid_cell_prefix(definition->read, join_tokens(search, column, extra, middle)))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void mark_next_states(const SplitSearch *search, size_t column)
{
    const SacctColumn *definition = search->header->columns[column];

    for (size_t extra = 0; extra < search->width && column + extra < search->count; extra++) {
        if (!*get_reached_flag(search, column, extra))
            continue;

        const size_t last = get_max_extra_after(search, column, extra);
        for (size_t after = extra; after <= last; after++)
            if (!*get_reached_flag(search, column + 1, after) &&
                is_valid_cell(search, column, extra, after))
                *get_reached_flag(search, column + 1, after) = true;
        /* If the column accepts any text, a larger `extra` reaches no new state. */
        if (accepts_any_split(definition))
            return;
    }
}

static void mark_reachable_states(SplitSearch *search)
{
    const size_t columns = MIN(search->header->count, search->count);

    search->reached = g_new0(bool, (columns + 1) * search->width);
    *get_reached_flag(search, 0, 0) = true;
    for (size_t column = 0; column < columns; column++)
        mark_next_states(search, column);
}

/* Returns the preferred `extra` after `column`, or `search->width` if no end is valid. */
static size_t choose_cell_end(const SplitSearch *search, size_t column, size_t extra)
{
    const SacctColumn *definition = search->header->columns[column];
    const Span first_token = search->tokens[column + extra];
    /* The remainder of a log path has wildcards, which must not become part of a stored cell. */
    const bool greedy = (definition->splitting == SPLIT_OFTEN && first_token.length > 0) ||
                        (!definition->is_stored && workflow_is_partial_log_path(first_token));
    const size_t last = get_max_extra_after(search, column, extra);

    for (size_t i = extra; i <= last; i++) {
        const size_t after = greedy ? last - (i - extra) : i;

        if (*get_reached_flag(search, column + 1, after) &&
            is_valid_cell(search, column, extra, after))
            return after;
    }
    return search->width;
}

/* Keeps only the states on a path that consumes every token. */
static void prune_dead_states(const SplitSearch *search)
{
    memset(get_reached_flag(search, search->header->count, 0), false, search->width - 1);
    for (size_t column = search->header->count; column-- > 0;) {
        /* No state of the next column is live from this `extra` on. Calling choose_cell_end() for
         * each state instead would take quadratic time. */
        size_t live_limit = search->width;

        while (live_limit && !*get_reached_flag(search, column + 1, live_limit - 1))
            live_limit--;
        for (size_t extra = 0; extra < search->width; extra++) {
            bool *is_reached = get_reached_flag(search, column, extra);

            *is_reached = *is_reached && extra < live_limit &&
                          (accepts_any_split(search->header->columns[column]) ||
                           choose_cell_end(search, column, extra) != search->width);
        }
    }
}

static bool has_alternative_value(const SplitSearch *search, size_t column, Span cell)
{
    for (size_t extra = 0; extra < search->width; extra++)
        if (*get_reached_flag(search, column, extra) &&
            !span_equal(search->tokens[column + extra], cell))
            return true;
    return false;
}

static bool may_be_node_list(Span cell)
{
    for (size_t i = 0; i < cell.length; i++)
        if (g_ascii_isdigit(cell.data[i]))
            return true;
    return span_equals_string(cell, "None assigned");
}

/* A feature can resemble a host name, so `a|b|cn1|name` has two valid splits. Selects the split
 * with an OR of features, numbered nodes and no delimiter in the job name. */
static RepairResult select_best_split(const SplitSearch *search, Span *cells)
{
    bool nodes_ambiguous = false, has_rare_split = false;

    for (size_t column = 0, extra = 0; column < search->header->count; column++) {
        const SacctColumn *definition = search->header->columns[column];
        const size_t after = choose_cell_end(search, column, extra);

        cells[column] = join_tokens(search, column, extra, after);
        has_rare_split |= definition->splitting == SPLIT_RARELY && after != extra;
        extra = after;
        if (!definition->is_stored || definition->splitting != SPLIT_NEVER ||
            !has_alternative_value(search, column, cells[column]))
            continue;
        if (is_optional_reader(definition->read)) {
            cells[column].length = 0;
            continue;
        }
        if (definition->read != read_nodelist || !may_be_node_list(cells[column]))
            return REPAIR_AMBIGUOUS;
        nodes_ambiguous = true;
    }
    return nodes_ambiguous && has_rare_split ? REPAIR_AMBIGUOUS : REPAIR_FOUND;
}

RepairResult sacct_repair_row(const SacctHeader *header, const Span *tokens, size_t count,
                              SacctRow *scratch, Span *cells)
{
    if (count < header->count || count - header->count > REPAIR_MAX_EXTRA_TOKENS)
        return REPAIR_IMPOSSIBLE;

    SplitSearch search = { header, tokens, count, count - header->count + 1, scratch, 0, NULL };
    while (search.unchecked < header->count &&
           header->columns[search.unchecked]->splitting == SPLIT_NEVER &&
           header->columns[search.unchecked]->is_stored)
        search.unchecked++;
    mark_reachable_states(&search);
    g_autofree bool *reached = search.reached;
    prune_dead_states(&search);
    if (!reached[0])
        return REPAIR_IMPOSSIBLE;

    return select_best_split(&search, cells);
}

bool sacct_may_continue(const SacctHeader *header, const Span *tokens, size_t count,
                        SacctRow *scratch)
{
    if (count > header->count + REPAIR_MAX_EXTRA_TOKENS)
        return false;

    SplitSearch search = { header, tokens, count, count, scratch, 0, NULL };
    mark_reachable_states(&search);
    g_autofree bool *reached = search.reached;
    for (size_t column = 0; column < MIN(header->count, count); column++) {
        const SacctColumn *definition = header->columns[column];

        if (definition->splitting != SPLIT_NEVER && definition->read != read_constraints &&
            /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): search.width is count */
            reached[(column + 1) * search.width + count - 1 - column])
            return true;
    }
    return false;
}
