#include "reports/content/anonymizer.h"

#include "query/summary/summary_query.h"

/* A shorter user name must be a whole word of another name: "li" is also in "climate". */
static constexpr size_t MIN_SUBSTRING_LENGTH = 4;

typedef enum {
    NAME_USER,
    NAME_ACCOUNT,
    NAME_PARTITION,
    NAME_QOS,
    NAME_KIND_COUNT,
} NameKind;

static const char *const pseudonym_prefixes[NAME_KIND_COUNT] = { "User", "Account", "Partition",
                                                                 "QOS" };

static const struct {
    const char *column;
    NameKind kind;
} name_columns[] = {
    { "username", NAME_USER },
    { "account", NAME_ACCOUNT },
    { "department", NAME_ACCOUNT },
    { "partition", NAME_PARTITION },
    { "shares_nodes_with", NAME_PARTITION },
    { "qos", NAME_QOS },
};

static const char *const free_text_columns[] = { "job_name", "workflow_rule", "reservation",
                                                 "wckey",    "note",          NULL };

struct Anonymizer {
    GPtrArray *user_names;                     /* in lower case */
    GHashTable *replacements[NAME_KIND_COUNT]; /* from a name to its pseudonym, or to a copy */
    int pseudonym_counts[NAME_KIND_COUNT];
};

static bool contains_word(const char *text, const char *word)
{
    for (const char *match = text; (match = strstr(match, word)); match++)
        if ((match == text || !g_ascii_isalpha(match[-1])) && !g_ascii_isalpha(match[strlen(word)]))
            return true;
    return false;
}

static bool contains_user_name(const Anonymizer *anonymizer, const char *name)
{
    g_autofree char *text = g_ascii_strdown(name, -1);

    for (unsigned i = 0; i < anonymizer->user_names->len; i++) {
        const char *user = anonymizer->user_names->pdata[i];

        if (strlen(user) >= MIN_SUBSTRING_LENGTH ? strstr(text, user) != NULL
                                                 : contains_word(text, user))
            return true;
    }
    return false;
}

static const char *get_replacement(Anonymizer *anonymizer, NameKind kind, const char *name)
{
    char *replacement = g_hash_table_lookup(anonymizer->replacements[kind], name);

    if (replacement)
        return replacement;
    replacement = kind == NAME_USER || contains_user_name(anonymizer, name)
                      ? g_strdup_printf("%s %d", pseudonym_prefixes[kind],
                                        ++anonymizer->pseudonym_counts[kind])
                      : g_strdup(name);
    g_hash_table_insert(anonymizer->replacements[kind], g_strdup(name), replacement);
    return replacement;
}

/* Returns the users of all time, as an account may be named after one without jobs in the period.
 */
static ResultTable *fetch_all_users(const QuerySpec *spec, GError **error)
{
    QuerySpec all_jobs = { .session = spec->session, .period = ALL_TIME };

    if (spec->session->access_scope.user)
        all_jobs.filters.lists[FILTER_ACCOUNT] = spec->filters.lists[FILTER_ACCOUNT];
    return summary_query_fetch(&(SummaryQuery){ .by = "user", .columns = "jobs" }, &all_jobs, NULL,
                               error);
}

Anonymizer *anonymizer_new(const QuerySpec *spec, const char *subject_account, GError **error)
{
    static const SummaryQuery ranking_query = { "user", "-cpu_hours", .columns = "cpu_hours" };
    g_autoptr(ResultTable) ranking = summary_query_fetch(&ranking_query, spec, NULL, error);
    g_autoptr(ResultTable) users = ranking ? fetch_all_users(spec, error) : NULL;

    if (!users)
        return NULL;

    Anonymizer *anonymizer = g_new0(Anonymizer, 1);
    anonymizer->user_names = g_ptr_array_new_with_free_func(g_free);
    for (NameKind kind = 0; kind < NAME_KIND_COUNT; kind++)
        anonymizer->replacements[kind] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int row = 0; row < users->row_count; row++) {
        const char *user = result_table_get_text(users, row, "username");

        if (user && *user)
            g_ptr_array_add(anonymizer->user_names, g_ascii_strdown(user, -1));
    }
    if (subject_account)
        g_hash_table_insert(anonymizer->replacements[NAME_ACCOUNT], g_strdup(subject_account),
                            g_strdup(subject_account));
    anonymizer_edit_table(anonymizer, ranking, 0);
    return anonymizer;
}

void anonymizer_free(Anonymizer *anonymizer)
{
    g_ptr_array_unref(anonymizer->user_names);
    for (NameKind kind = 0; kind < NAME_KIND_COUNT; kind++)
        g_hash_table_unref(anonymizer->replacements[kind]);
    g_free(anonymizer);
}

/* A value may be a comma list, as is the partition of a job that never started. */
static void replace_names(Anonymizer *anonymizer, ResultTable *table, const char *column,
                          NameKind kind)
{
    g_autoptr(GString) replaced = g_string_new(NULL);

    for (int row = 0; row < table->row_count; row++) {
        const char *value = result_table_get_text(table, row, column);
        g_auto(GStrv) names = value ? g_strsplit(value, ",", kind == NAME_PARTITION ? 0 : 1) : NULL;

        g_string_truncate(replaced, 0);
        for (char **name = names; name && *name; name++)
            g_string_append_printf(replaced, "%s%s", name > names ? "," : "",
                                   get_replacement(anonymizer, kind, *name));
        if (value)
            result_table_set_text(table, row, column, replaced->str);
    }
}

void anonymizer_edit_table(Anonymizer *anonymizer, ResultTable *table, int first_column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(name_columns); i++)
        if (result_table_find_column(table, name_columns[i].column) >= first_column)
            replace_names(anonymizer, table, name_columns[i].column, name_columns[i].kind);
    for (const char *const *column = free_text_columns; *column; column++)
        if (result_table_find_column(table, *column) >= first_column)
            for (int row = 0; row < table->row_count; row++)
                result_table_set_text(table, row, *column, NULL);
}
