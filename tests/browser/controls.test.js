// Links, forms, table controls and copy buttons.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  MONTH,
  fetchRows,
  getParameter,
  openPage,
  runCommand,
  waitForNavigation,
} from "./harness.js";

function getFirstColumn(page) {
  return page.locator("tbody td:first-child").allTextContents();
}

test("bars and names lead from the site down to a job", async (t) => {
  const page = await openPage(t, `/site?month=${MONTH}`);

  for (const [selector, kind] of [
    ['.wide a.point[href^="/partitions/"]', "Partition"],
    ['.wide a.point[href^="/accounts/"]', "Account"],
    ['td a[href^="/users/"]', "User"],
    ['td a[href^="/jobs/"]', "Job"],
  ]) {
    await waitForNavigation(page, () => page.locator(selector).first().click());
    assert.equal(await page.locator("header .kind").textContent(), kind);
  }
});

test("a table sorts and pages through its URL", async (t) => {
  const page = await openPage(t, `/jobs?month=${MONTH}`);
  const heading = page.locator('th[data-column="job_id"]');
  const jobs = await fetchRows(`sreport-eff jobs --month ${MONTH} --sort job_id -o job_id`);
  const jobIds = jobs.map((job) => job.job_id);

  await waitForNavigation(page, () => heading.locator("a").click());
  assert.equal(await heading.getAttribute("aria-sort"), "ascending");
  await waitForNavigation(page, () => page.click(".pager >> text=Next"));
  assert.deepEqual(await getFirstColumn(page), jobIds.slice(100, 200));
  await page.goBack();
  assert.deepEqual(await getFirstColumn(page), jobIds.slice(0, 100));
});

test("the explorer's form puts only its filled inputs in the URL", async (t) => {
  const page = await openPage(t, `/explore?month=${MONTH}`);

  await page.selectOption('[name="measure"]', "jobs");
  await page.locator('[name="by"]').first().selectOption("qos");
  await waitForNavigation(page, () => page.click(".primary"));
  assert.deepEqual([...new URL(page.url()).searchParams].sort(), [
    ["by", "qos"],
    ["measure", "jobs"],
    ["month", MONTH],
  ]);
  assert.equal(await page.inputValue('[name="measure"]'), "jobs");
});

test("a collapsed form adds a filter, and its chip removes it", async (t) => {
  const page = await openPage(t, `/gpus?month=${MONTH}`);

  await page.click("text=Dates and filters");
  await page.fill('[name="qos"]', "normal");
  await waitForNavigation(page, () => page.click(".primary"));
  assert.equal(getParameter(page, "qos"), "normal");
  await waitForNavigation(page, () => page.click(".filters a"));
  assert.equal(new URL(page.url()).search, `?month=${MONTH}`);
});

test("forms and links work without scripts", async (t) => {
  const page = await openPage(t, `/explore?month=${MONTH}`, { javaScriptEnabled: false });

  await page.locator('[name="by"]').first().selectOption("account");
  await waitForNavigation(page, () => page.click(".primary"));
  await waitForNavigation(page, () => page.locator("td a").first().click());
  assert.equal(await page.locator("header .kind").textContent(), "Account");
  assert.equal(getParameter(page, "month"), MONTH);
});

test("the keyboard reaches the content and the search box", async (t) => {
  const page = await openPage(t, "/check");

  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.type("#!/bin/sh");
  assert.equal(await page.inputValue("textarea"), "#!/bin/sh");

  await page.keyboard.press("Shift+Tab");
  await page.keyboard.type("/user001");
  await waitForNavigation(page, () => page.keyboard.press("Enter"));
  assert.equal(new URL(page.url()).pathname, "/users/user001");
});

test("a pasted script is checked", async (t) => {
  const page = await openPage(t, "/check");
  const script = "#!/bin/bash\n#SBATCH -p compute -n 4 -t 60\nsrun ./a < in > out\n";

  await page.fill("textarea", script);
  await waitForNavigation(page, () => page.click(".primary"));
  assert.equal(await page.inputValue("textarea"), script);
  assert.match(await page.locator("table").first().textContent(), /rome/);
});

test("a copy button copies its lines", async (t) => {
  const page = await openPage(t, `/advice?month=${MONTH}`);
  const block = page.locator("article .copyable").first();

  await block.getByText("Copy").click();
  await block.getByText("Copied").waitFor();

  const copiedText = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(copiedText, /^#SBATCH --/);
  assert.equal(copiedText, await block.locator("pre").textContent());
});

test("an HTML report has its colors, and sorts without a server", async (t) => {
  const page = await openPage(t, null, {});
  const table = page.locator('table:has(th[data-column="partition"])').first();

  await page.setContent(
    await runCommand(
      `sreport-eff report --month ${MONTH} --sections partitions --out r.html >&2 && cat r.html`,
    ),
  );
  assert.equal(
    await page.locator("rect.color-wasted").first().evaluate((bar) => getComputedStyle(bar).fill),
    "rgb(224, 123, 26)",
  );
  await table.locator('th[data-column="partition"] button').click();
  assert.deepEqual(await table.locator("tbody td:first-child").allTextContents(), [
    "compute",
    "gpu",
    "himem",
    "scavenger",
  ]);
  await table.locator('th[data-column="partition"] button').click();
  assert.equal(await table.locator("tbody td").first().textContent(), "scavenger");
});
