// Tooltips and zoom, with a mouse, a keyboard and a touch screen.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  MONTH,
  PHONE_VIEWPORT,
  fetchRows,
  getParameter,
  openPage,
  waitForNavigation,
} from "./harness.js";

const DAILY_CHART = `/explore?month=${MONTH}&by=day`;

function getPointKeys(page) {
  return page.locator(".wide .point").evaluateAll((points) => points.map((p) => p.dataset.key));
}

test("dragging zooms a time series, and reload, Back and the reset link work", async (t) => {
  const page = await openPage(t, DAILY_CHART);
  const points = page.locator(".wide .point");
  const zoomedKeys = ["05", "06", "07"].map((day) => `${MONTH}-${day}`);

  await points.nth(6).hover();
  await page.mouse.down();
  await points.nth(4).hover();
  await waitForNavigation(page, () => page.mouse.up());
  assert.equal(getParameter(page, "zoom"), `${MONTH}-05..${MONTH}-07`);
  assert.deepEqual(await getPointKeys(page), zoomedKeys);

  await waitForNavigation(page, () => page.click(".reset-zoom"));
  assert.equal(await points.count(), 31);
  await page.goBack();
  await page.reload();
  assert.deepEqual(await getPointKeys(page), zoomedKeys);

  await waitForNavigation(page, () => points.first().click());
  assert.equal(new URL(page.url()).pathname, "/jobs");
  assert.equal(getParameter(page, "since"), `${MONTH}-05`);
});

test("a chart is one tab stop, and its keys show values and zoom", async (t) => {
  const page = await openPage(t, DAILY_CHART);
  const tooltipLabel = page.locator(".tooltip b");

  await page.locator("main > form summary").focus();
  await page.keyboard.press("Tab");
  assert.equal(await tooltipLabel.textContent(), `${MONTH}-01`);
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await tooltipLabel.textContent(), `${MONTH}-30`);
  await page.keyboard.press("Tab");
  assert.equal(await page.locator("th > :focus").count(), 1);
  assert.equal(await tooltipLabel.count(), 0);

  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Escape");
  assert.equal(await tooltipLabel.count(), 0);
  await page.keyboard.press("Shift+ArrowLeft");
  await waitForNavigation(page, () => page.keyboard.press("Enter"));
  assert.deepEqual(await getPointKeys(page), [`${MONTH}-29`, `${MONTH}-30`]);
});

test("the time series of a job zoom together", async (t) => {
  const [job] = await fetchRows(
    `sreport-eff jobs --month ${MONTH} --gpu --sort -cpu_hours --top 1`,
  );
  const page = await openPage(t, `/jobs/${job.job_id}`);

  await page.locator(".zoomable .wide .point").first().focus();
  for (const key of ["ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight"])
    await page.keyboard.press(key);
  await waitForNavigation(page, () => page.keyboard.press("Enter"));

  const pointCounts = await page
    .locator(".zoomable .wide")
    .evaluateAll((charts) => charts.map((chart) => chart.querySelectorAll(".point").length));
  assert.deepEqual(pointCounts.slice(0, 2), [3, 3]);
});

test("a first tap on a bar shows its values, and a second follows its link", async (t) => {
  const page = await openPage(t, `/explore?month=${MONTH}&by=partition`, {
    viewport: PHONE_VIEWPORT,
    hasTouch: true,
  });
  const bar = page.locator(".narrow .point").first();

  await bar.tap();
  assert.equal(await page.locator(".tooltip b").textContent(), "compute");
  assert.equal(new URL(page.url()).pathname, "/explore");
  await waitForNavigation(page, () => bar.tap());
  assert.equal(new URL(page.url()).pathname, "/partitions/compute");
});
