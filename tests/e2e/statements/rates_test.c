/* Importing and listing rates, and the price settings. */
#include "tests/e2e/upgrade/released.h"

SUITE(rates);

#define RATES_QUERY                                                                                \
    "SELECT concat_ws(' ', unit, cluster, partition, gpu_type, price, valid_from::timestamp,"      \
    " 'until ' || valid_until::date) FROM eff.rates ORDER BY 1"

Test(rates, an_import_is_atomic_idempotent_and_correctable)
{
    g_setenv("TZ", "Europe/Paris", true);
    use_new_database();
    write_file("rates.csv", "\xef\xbb\xbfvalid_from;partition;gpu_type;unit;price\r\n"
                            "01.01.2026;;;cpu_hour;0,020\r\n"
                            "15.03.2026;;;cpu_hour;0,025\r\n"
                            "01.01.2026;gpu;a100;GPU_hour;1,50 €\r\n");
    expect_contains(run_program("rates import rates.csv")->err, "3 added");
    expect_text(run_sql("SELECT min(valid_from) AT TIME ZONE 'UTC' FROM eff.rates"),
                "2025-12-31 23:00:00");

    expect_match(run_program("rates -o help")->out, "(?s)^valid_from .*\nprice +The price");

    const char *listing = run_program("rates --csv")->out;
    const char *row_versions = run_sql("SELECT xmin FROM eff_store.rate");
    expect_text(listing,
                "valid_from,valid_until,cluster,partition,qos,gpu_type,unit,price,currency\n"
                "2026-01-01,2026-03-15,,,,,cpu_hour,0.02,\n"
                "2026-03-15,,,,,,cpu_hour,0.025,\n"
                "2026-01-01,,,gpu,,a100,gpu_hour,1.5,\n");
    expect_contains(run_program("rates import rates.csv")->err, "unchanged");

    write_file("invalid.csv", "valid_from,unit,price\n2026-05-01,cpu_hour,1\n"
                              "2026-06-01,cpu_day,1\n2026-07-01,cpu_hour,-1\n");
    expect_match(run_with_status(STATUS_FAILED, "rates import invalid.csv")->err,
                 "line 3: unit \"cpu_day\".*\n  line 4: price -1");
    write_file("overlapping.csv",
               "valid_from,partition,qos,unit,price\n2026-03-15,,,cpu_hour,0.03\n"
               "2026-01-01,gpu,,node_hour,1\n2026-02-01,,high,node_hour,2\n");
    expect_match(run_with_status(STATUS_FAILED, "rates import overlapping.csv")->err,
                 "line 2: .* overlaps a stored rate .*--replace\n  line 4: .* on line 3");
    expect_text(run_sql("SELECT xmin FROM eff_store.rate"), row_versions);

    write_file("edited.csv", replace_regex(replace_regex(listing, "2026-03-15,,,,,,cpu.*\n", ""),
                                           "1\\.5", "1.75"));
    expect_contains(run_program("rates import --replace edited.csv")->err,
                    "0 added, 2 changed, 1 removed");
    expect_text(run_program("rates -o unit,price,valid_until --sort -price -P -n")->out,
                "gpu_hour|1.75|\ncpu_hour|0.02|2026-03-15\n");
}

Test(rates, an_edit_does_not_wait_for_a_load_and_survives_an_unload)
{
    write_file("jobs.psv",
               "JobID|Cluster|Partition|State|Start|End|Elapsed|AllocCPUS\n"
               "1|west|cpu|COMPLETED|2026-03-02T00:00:00|2026-03-02T10:00:00|10:00:00|1\n");
    write_file("rates.csv", "cluster,partition,unit,price\nWest,CPU,node_hour,2\n");
    run_program("ingest jobs.psv");
    expect_contains(run_program("rates import rates.csv")->err, "No job so far has partition CPU;");

    /* The locks of a large first load. */
    PGconn *loader = connect_to_warehouse();
    run_sql_on(loader, "BEGIN; SELECT FROM eff_store.warehouse FOR UPDATE;"
                       " LOCK eff_store.rate, eff_store.edit_lock IN ROW EXCLUSIVE MODE;"
                       " LOCK eff_store.job, eff_store.usage_day, eff_store.usage_month");
    write_file("rates.csv", "cluster,partition,unit,price\nwest,cpu,node_hour,2\n");
    run_program("rates import --replace rates.csv");
    run_program("db set cpu-hour-price 0.50");
    run_sql_on(loader, "ROLLBACK");

    run_program("db unload 1 --yes");
    expect_text(run_sql(RATES_QUERY), "cpu_hour 0.5\nnode_hour west cpu 2");
}

Test(rates, a_price_setting_is_a_rate)
{
    write_file("jobs.psv", "JobID|State|Start|End|Elapsed|AllocCPUS\n"
                           "1|COMPLETED|2026-03-02T00:00:00|2026-03-02T10:00:00|10:00:00|4\n");
    run_program("ingest jobs.psv");
    expect_contains(run_program("db set cpu-hour-price 0.5")->err, "for all history");
    expect_contains(run_program("db set cpu-hour-price 2")->err, "earlier hours keep their price");
    expect_match(run_program("db set")->out, "cpu-hour-price +2\n");
    expect_cells(query_row("statement --month 2026-03"), "quantity=40 price=0.5 amount=20.00");
    run_program("db set cpu-hour-price ''");
    expect_text(
        run_sql("SELECT price FROM eff.rates WHERE valid_from IS NULL OR valid_until IS NULL"),
        "0.5");
}

Test(rates, the_prices_of_a_released_backup_become_rates)
{
    use_new_database();
    write_file("add-prices",
               "zstdcat " FORMAT2_DIRECTORY "/pruned.backup | sed '/^eff_store.setting (/a\\\n"
               "\\tcpu-hour-price\\t0.020\\nwest\\tgpu-hour-price\\t1.5' >priced.backup");
    run_command(STATUS_SUCCESS, "sh add-prices");
    run_program("db restore priced.backup");
    expect_text(run_sql(RATES_QUERY), "cpu_hour 0.020\ngpu_hour west 1.5");
    expect_text(run_sql("SELECT name FROM eff_store.setting WHERE name LIKE '%price'"), "");
    expect_contains(run_program("db set cpu-hour-price 0.02")->err, "unchanged");
}
