#include "tests/unit/check.h"

#include "base/hostlist.h"

static void append_host(const char *name, void *list)
{
    g_string_append_printf(list, "%s%s", ((GString *)list)->len ? " " : "", name);
}

Test(hostlist, expands_in_order)
{
    static const struct {
        const char *list;
        int64_t count;
        const char *hosts;
    } cases[] = {
        { "", 0, "" },
        { "login", 1, "login" },
        { "a,b.example_1", 2, "a b.example_1" },
        { "cn[7]", 1, "cn7" },
        { "cn[001-003,9]", 4, "cn001 cn002 cn003 cn9" },
        { "cn[9-11]", 3, "cn9 cn10 cn11" },
        { "cn[099-100]", 2, "cn099 cn100" },
        { "cn[0-1]-ib", 2, "cn0-ib cn1-ib" },
        { "[1-2]", 2, "1 2" },
        { "r[1-2]c[1,3]", 4, "r1c1 r1c3 r2c1 r2c3" },
        { "cpn-f13-03-[01-02],cpn-f13-04-01", 3, "cpn-f13-03-01 cpn-f13-03-02 cpn-f13-04-01" },
    };

    FOR_EACH_CASE (c, cases) {
        g_autoptr(GString) hosts = g_string_new(NULL);

        expect_number(c->list, hostlist_count_hosts(span_from_string(c->list)), c->count);
        hostlist_visit_hosts(span_from_string(c->list), append_host, hosts);
        expect_text(c->list, hosts->str, c->hosts);
    }
}

Test(hostlist, rejects_malformed_lists)
{
    static const char *const cases[] = {
        "cn[",
        "cn[1-2",
        "cn]",
        "cn[]",
        "cn[1,]",
        "cn[,1]",
        "cn[1-]",
        "cn[2-1]",
        "cn[a-b]",
        "cn[[1]]",
        "cn[1-2-3]",
        ",a",
        "a,,b",
        "a|b",
        "None assigned",
        "(unknown)",
        "cn[1000000000000000000]",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_number(cases[i], hostlist_count_hosts(span_from_string(cases[i])), UNKNOWN);
}

Test(hostlist, limits_the_host_count)
{
    static const struct {
        const char *list;
        int64_t count;
    } cases[] = {
        { "a[1-262144]", HOSTLIST_MAX_HOSTS },
        { "a[1-512]b[1-512]", HOSTLIST_MAX_HOSTS },
        { "a[0-262144]", UNKNOWN },
        { "a[1-262144,0,0]", UNKNOWN },
        { "a[1-262144],b", UNKNOWN },
        { "a[1-512]b[0-512]", UNKNOWN },
        { "a[0-999999999999999999]", UNKNOWN },
        { "a[1-65536][1-65536][1-65536][1-65536][1-65536]", UNKNOWN },
    };

    FOR_EACH_CASE (c, cases)
        expect_number(c->list, hostlist_count_hosts(span_from_string(c->list)), c->count);
}

Test(hostlist, skips_a_name_that_is_too_long)
{
    g_autofree char *too_long = g_strnfill(HOSTLIST_MAX_NAME + 1, 'n');
    g_autofree char *list =
        g_strconcat("a,", too_long, ",b[1-2]", too_long + 1, ",", too_long + 1, "[10-11],f", NULL);
    g_autoptr(GHashTable) hosts = hostlist_make_set(span_from_string(list));

    expect_number("host count", g_hash_table_size(hosts), 2);
    cr_expect(g_hash_table_contains(hosts, "a") && g_hash_table_contains(hosts, "f"));
}

Test(hostlist, limits_the_name_length)
{
    g_autofree char *prefix = g_strnfill(HOSTLIST_MAX_NAME - 18, 'n');
    g_autofree char *longest = g_strconcat(prefix, "[999999999999999999]", NULL);
    g_autofree char *too_long = g_strconcat(longest, "x", NULL);
    g_autoptr(GString) host = g_string_new(NULL);

    expect_number("longest", hostlist_count_hosts(span_from_string(longest)), 1);
    expect_number("too long", hostlist_count_hosts(span_from_string(too_long)), UNKNOWN);
    hostlist_visit_hosts(span_from_string(longest), append_host, host);
    expect_number("its length", (int64_t)host->len, HOSTLIST_MAX_NAME);
}

Test(hostlist, a_set_contains_each_host_once)
{
    g_autoptr(GHashTable) set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    hostlist_add_to_set(SPAN("cn[1-3]"), set);
    hostlist_add_to_set(SPAN("cn[3-4],cn1,cn01"), set);
    expect_number("hosts", g_hash_table_size(set), 5);
}

static void count_host(const char *name, void *count)
{
    *(int64_t *)count += *name != '\0';
}

Test(hostlist, the_count_matches_the_expansion_of_random_lists)
{
    static const char *const fragments[] = {
        "a", "[", "]", ",", "-", "1", "02", "[1-3]", "[2,07]"
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) list = g_string_new(NULL);
    int accepted_count = 0;

    for (int round = 0; round < 5000; round++) {
        g_string_truncate(list, 0);
        for (int remaining = g_rand_int_range(random, 1, 7); remaining > 0; remaining--)
            g_string_append(list, fragments[g_rand_int_range(random, 0, G_N_ELEMENTS(fragments))]);

        const int64_t count = hostlist_count_hosts(span_from_string(list->str));
        int64_t visited_count = 0;
        if (!is_known(count))
            continue;
        hostlist_visit_hosts(span_from_string(list->str), count_host, &visited_count);
        require(visited_count == count, "%s is miscounted", list->str);
        accepted_count++;
    }
    expect_true("many lists are valid", accepted_count > 1000);
}
