// Layout, color schemes, users' text, and the pages that have no figures.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  MARKUP_JOB_ID,
  MARKUP_NAME,
  MONTH,
  PHONE_VIEWPORT,
  fetchRows,
  navigateTo,
  openPage,
  waitForNavigation,
} from "./harness.js";

// WCAG 2's level AA, for text of normal size.
const MIN_CONTRAST_RATIO = 4.5;

/** Runs in the page. Returns each element whose text has a contrast below `minRatio`. */
function findLowContrastText(minRatio) {
  const parseColor = (color) => color.match(/[\d.]+/g).map(Number);
  const computeLuminance = (color) => {
    const [red, green, blue] = color.map((value) =>
      value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4,
    );

    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const findBackground = (element) => {
    const color = parseColor(getComputedStyle(element).backgroundColor);

    return color.length === 3 ? color : findBackground(element.parentElement);
  };
  const hasText = (element) =>
    [...element.childNodes].some((node) => node instanceof Text && node.data.trim());

  return [...document.querySelectorAll("body *:not(svg *, option, [aria-disabled])")]
    .filter(hasText)
    .filter((element) => {
      const ratio =
        computeLuminance(parseColor(getComputedStyle(element).color)) /
        computeLuminance(findBackground(element));

      return Math.max(ratio, 1 / ratio) < minRatio;
    })
    .map((element) => element.textContent);
}

test("each page and its current tab fit a phone", async (t) => {
  const page = await openPage(t, "/check", { viewport: PHONE_VIEWPORT });
  const [{ array_id: arrayId }] = await fetchRows(
    "sreport-eff --all --by array --sort array_id --top 1",
  );
  const menuTargets = await page
    .locator(".main-menu a")
    .evaluateAll((links) => links.map((link) => link.href));

  for (const target of [
    ...menuTargets,
    `/users/user001?month=${MONTH}`,
    `/arrays/${arrayId}`,
    `/jobs/${MARKUP_JOB_ID}`,
  ]) {
    await navigateTo(page, target);
    assert.equal(
      await page.evaluate(() => document.documentElement.scrollWidth),
      PHONE_VIEWPORT.width,
      `width of ${target}`,
    );
  }

  await navigateTo(page, "/budgets?account=physics");
  const { x, width } = await page.locator(".tabs [aria-current]").boundingBox();
  assert.ok(x + width <= PHONE_VIEWPORT.width, `the current tab ends at ${x + width}`);
});

test("text has enough contrast in the light and dark schemes", async (t) => {
  const page = await openPage(t, `/users/user001?month=${MONTH}`);
  const backgrounds = new Set();

  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    assert.deepEqual(await page.evaluate(findLowContrastText, MIN_CONTRAST_RATIO), [], colorScheme);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
});

test("markup in a name stays text, and an unknown figure is not 0", async (t) => {
  const page = await openPage(t, `/explore?month=${MONTH}&by=user&jobs=${MARKUP_JOB_ID}`);

  await page.locator(".wide .point").hover();
  assert.equal(await page.locator(".tooltip b").textContent(), MARKUP_NAME);
  await waitForNavigation(page, () => page.click(".wide .point"));
  assert.equal(await page.locator("h1").textContent(), MARKUP_NAME);

  await navigateTo(page, `/jobs/${MARKUP_JOB_ID}`);
  assert.equal(await page.locator("body script, header img, main img, main i").count(), 0);
  assert.equal(await page.locator('.major:has-text("Wasted") .figure').textContent(), "n/a");
});

test("a page without figures says why", async (t) => {
  const page = await openPage(t);

  for (const [target, status, className, text] of [
    ["/site?month=2020-01", 200, "empty", /holds jobs from 2026-/],
    ["/jobs/7", 404, "not-found", /no job 7/],
    ["/no-such-page", 404, "not-found", /Not found/],
    ["/site?month=Smarch", 400, "invalid", /Smarch/],
  ]) {
    await navigateTo(page, target, status);
    assert.match(await page.locator(`.notice.${className}`).textContent(), text);
  }
});

test("without the token, a styled page denies access", async (t) => {
  const page = await openPage(t, null, { storageState: undefined });

  await navigateTo(page, "/site", 401);
  assert.match(await page.locator(".notice.forbidden").textContent(), /token/);
  assert.equal(await page.locator("[type=search]").count(), 0);
  assert.notEqual(
    await page.locator(".notice").evaluate((notice) => getComputedStyle(notice).borderLeftWidth),
    "0px",
  );
});
