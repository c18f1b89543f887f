// The figures on the pages are those of the command line.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { MONTH, fetchRows, navigateTo, openPage, runCommand } from "./harness.js";

/** Returns each table that has a command, with its cells by column name. */
function readTables(page) {
  return page.locator(".table:has(.command)").evaluateAll((tables) =>
    tables.map((table) => {
      const columns = [...table.querySelectorAll("th")].map((heading) => heading.dataset.column);
      const readCell = (cell, index) => [
        columns[index],
        { text: cell.textContent, value: cell.dataset.value },
      ];

      return {
        commands: table.querySelector(".command pre").textContent.split("\n"),
        rows: [...table.querySelectorAll("tbody tr")].map((row) =>
          Object.fromEntries([...row.cells].map(readCell)),
        ),
      };
    }),
  );
}

/** Asserts that `text`, such as "1,234", "7.5" or "40-80%", is `expected` rounded. */
function assertRounded(text, expected, description) {
  const match = /^(?:\d+-)?(-?[\d,]+(?:\.(\d+))?)(%?)$/.exec(text);

  assert.ok(match, `${description}: "${text}" is not a number`);

  const [, digits, decimals = "", percentSign] = match;
  const difference = Number(digits.replaceAll(",", "")) - expected * (percentSign ? 100 : 1);
  assert.ok(
    Math.abs(difference) <= 0.5001 * 10 ** -decimals.length,
    `${description}: the page shows ${text}, and the command line ${expected}`,
  );
}

/** Returns whether it compared numbers. Timestamps are skipped, since JSON has another format. */
function assertCellEquals(cell, expected, description) {
  if (expected === null) {
    assert.equal(cell.text, "n/a", description);
  } else if (typeof expected === "number" && cell.value !== undefined) {
    assert.ok(
      Math.abs(cell.value - expected) <= 1e-9 * Math.abs(expected),
      `${description}: the page has ${cell.value}, and the command line ${expected}`,
    );
    // Sizes and durations have other formats, and unmeasured hours are n/a.
    if (/^[\d,.-]+%?$/.test(cell.text)) assertRounded(cell.text, expected, description);
    return true;
  } else if (typeof expected === "string" && !/^\d{4}-\d\d-\d\dT/.test(expected)) {
    assert.equal(cell.text, expected, description);
  }
  return false;
}

/** Compares each table of `page` with the output of the command that it shows. */
async function assertTablesMatchCommands(page) {
  const tables = await readTables(page);
  let numberCount = 0;

  for (const { commands, rows } of tables) {
    // It writes files instead of printing rows, so only its exit status is checked.
    if (commands[0].startsWith("sreport-eff report ")) {
      await runCommand(commands[0]);
      continue;
    }

    // A table may omit rows of its command, such as the architectures without GPUs.
    const [keyColumn] = Object.keys(rows[0]);
    const keys = new Set(rows.map((row) => row[keyColumn].text));
    const expectedRows = (await fetchRows(commands[0])).filter(
      (row) => typeof row[keyColumn] !== "string" || keys.has(row[keyColumn]),
    );

    assert.ok(expectedRows.length >= rows.length, `row count of ${commands[0]}`);
    for (const [index, row] of rows.entries())
      for (const [column, cell] of Object.entries(row))
        numberCount += assertCellEquals(
          cell,
          expectedRows[index][column],
          `${commands[0]}: row ${index}, ${column}`,
        );
  }
  assert.ok(numberCount > 0, `${page.url()} has no figure to compare`);
}

function getTileText(page, label) {
  return page
    .locator(".tiles > div", { has: page.getByText(label, { exact: true }) })
    .first()
    .locator(".figure")
    .textContent();
}

async function assertTilesMatch(page, totals) {
  const columns = { Allocated: "cpu_hours", Used: "cpu_hours_used", Wasted: "cpu_hours_wasted" };

  for (const [label, column] of Object.entries(columns))
    assertRounded(await getTileText(page, label), totals[column], `${page.url()}: ${label}`);
}

test("the site's page has the command line's figures", async (t) => {
  const page = await openPage(t, `/site?month=${MONTH}`);
  const [totals] = await fetchRows(`sreport-eff --month ${MONTH} --by cluster`);

  await assertTilesMatch(page, totals);
  await assertTablesMatchCommands(page);
});

test("the pages of a partition, architecture, account and user have its totals", async (t) => {
  const page = await openPage(t);

  for (const [path, dimension, column] of [
    ["partitions", "partition", "partition"],
    ["architectures", "arch", "arch"],
    ["accounts", "account", "account"],
    ["users", "user", "username"],
  ]) {
    const [totals] = await fetchRows(
      `sreport-eff --month ${MONTH} --by ${dimension} --sort -cpu_hours`,
    );

    await navigateTo(page, `/${path}/${totals[column]}?month=${MONTH}`);
    await assertTilesMatch(page, totals);
  }
});

test("a job's page has the figures of its record", async (t) => {
  const [job] = await fetchRows(
    `sreport-eff jobs --month ${MONTH} --state COMPLETED --sort -cpu_hours_wasted --top 1`,
  );
  const page = await openPage(t, `/jobs/${job.job_id}`);

  assertRounded(await getTileText(page, "CPU efficiency"), job.cpu_eff, "cpu_eff");
  assertRounded(await getTileText(page, "Wasted"), job.cpu_hours_wasted, "cpu_hours_wasted");
  await assertTablesMatchCommands(page);
});

test("the listings have the rows of their commands", async (t) => {
  const page = await openPage(t);

  for (const path of ["/jobs", "/findings", "/utilization"]) {
    await navigateTo(page, `${path}?month=${MONTH}`);
    await assertTablesMatchCommands(page);
  }
});

test("statements and budgets have the amounts of their commands", async (t) => {
  const page = await openPage(t);

  for (const target of [`/statements?month=${MONTH}`, "/budgets"]) {
    await navigateTo(page, target);
    await assertTablesMatchCommands(page);
  }
});

test("the explorer has both periods in its table and its chart", async (t) => {
  const page = await openPage(t, `/explore?month=${MONTH}&by=account&measure=cpu_hours_wasted`);
  const [{ rows }] = await readTables(page);
  const [current] = await fetchRows(
    `sreport-eff --month ${MONTH} --by account --sort -cpu_hours_wasted`,
  );
  const [before] = await fetchRows(
    `sreport-eff --month 2026-02 --by account --account ${current.account}`,
  );

  assert.equal(rows[0].account.text, current.account);
  assertRounded(rows[0].cpu_hours_wasted.text, current.cpu_hours_wasted, "table");
  assertRounded(rows[0].cpu_hours_wasted_before.text, before.cpu_hours_wasted, "table, before");

  await page.locator(".wide .point").first().hover();
  const [beforeText, currentText] = await page.locator(".tooltip span").allTextContents();
  assert.equal(await page.locator(".tooltip b").textContent(), current.account);
  assertRounded(currentText, current.cpu_hours_wasted, "tooltip");
  assertRounded(beforeText, before.cpu_hours_wasted, "tooltip, before");
});

test("a table downloads as its command's CSV, and a page as PDF", async (t) => {
  const page = await openPage(t, `/jobs?month=${MONTH}&partition=gpu`);
  const [{ commands }] = await readTables(page);
  const downloadFile = async (selector) => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);

    return readFile(await download.path(), "utf8");
  };

  assert.equal(await downloadFile(".csv"), await runCommand(`${commands[0]} --csv`));
  assert.match(await downloadFile(".downloads a"), /^%PDF-/);
});
