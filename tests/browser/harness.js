// One warehouse, one server and one browser for all tests. Importing this module starts them.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

export const MONTH = "2026-03";
export const MARKUP_NAME = "<script>alert(1)</script>";
export const MARKUP_JOB_ID = "900001";
export const PHONE_VIEWPORT = { width: 360, height: 740 };

const ACTION_TIMEOUT_MS = 30_000;
const program = process.env.SREPORT_EFF_TEST_PROGRAM;
const scratchDirectory = mkdtempSync(path.join(tmpdir(), "sreport-eff-browser-"));
const leakSuppressions = path.join(import.meta.dirname, "../e2e/harness/leaks.supp");
const environment = {
  PATH: `${path.dirname(program)}:${process.env.PATH}`,
  HOME: scratchDirectory,
  LC_ALL: "C.UTF-8",
  TZ: "UTC",
  SLURM_CONF: "/dev/null",
  SREPORT_EFF_DATA_DIR: path.join(scratchDirectory, "warehouse"),
  SREPORT_EFF_PG_BINDIR: process.env.SREPORT_EFF_PG_BINDIR,
  G_DEBUG: "fatal-warnings",
  UBSAN_OPTIONS: "halt_on_error=1",
  LSAN_OPTIONS: `print_suppressions=0:suppressions=${leakSuppressions}`,
};

let browser, server, serverExit, loginUrl, sharedPage;

/** Returns the standard output of the shell command `command`, and throws if it fails. */
export async function runCommand(command) {
  const { stdout } = await promisify(execFile)("sh", ["-c", command], {
    cwd: scratchDirectory,
    env: environment,
  });

  return stdout;
}

/** Returns the rows that `command` prints with --json. */
export async function fetchRows(command) {
  return JSON.parse(await runCommand(`${command} --json`));
}

/** Loads the demo, and a job with markup in its names and no measurement. */
async function createWarehouse() {
  // As root, PostgreSQL runs as another user.
  chmodSync(scratchDirectory, 0o755);
  writeFileSync(
    path.join(scratchDirectory, "markup.psv"),
    "Cluster|JobID|User|Account|Partition|State|Submit|Start|End|AllocCPUS|JobName\n" +
      `demo|${MARKUP_JOB_ID}|${MARKUP_NAME}|"><i>|compute|COMPLETED|${MONTH}-10T00:00:00|` +
      `${MONTH}-10T00:00:00|${MONTH}-10T02:00:00|4|<img src=x onerror=alert(2)>\n`,
  );
  await runCommand(
    'sreport-eff demo --jobs 1000 --days 61 --until 2026-04-02 --data-dir "$SREPORT_EFF_DATA_DIR"',
  );
  await runCommand("sreport-eff ingest markup.psv");
}

async function startServer() {
  server = spawn(program, ["serve", "--listen", "127.0.0.1:0"], {
    env: environment,
    stdio: ["ignore", "pipe", "inherit"],
  });
  serverExit = once(server, "exit");
  for await (const line of createInterface({ input: server.stdout })) return line;
  throw new Error(`serve printed no URL, and exited with status ${(await serverExit)[0]}`);
}

async function launchBrowser() {
  browser = await chromium.launch({
    executablePath: process.env.SREPORT_EFF_TEST_CHROMIUM,
    // Chromium would otherwise look up its vendor's hosts.
    args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/** Returns the absolute URL of `target`, a path with its query. */
export function resolveUrl(target) {
  return new URL(target, loginUrl).href;
}

async function createPage(contextOptions) {
  const cookies = (await sharedPage?.context().cookies()) ?? [];
  const page = await browser.newPage({ storageState: { cookies, origins: [] }, ...contextOptions });

  page.setDefaultTimeout(ACTION_TIMEOUT_MS);
  return page;
}

/**
 * Returns a page at `target`. The test `t` fails if the page throws, violates the
 * Content-Security-Policy, opens a dialog or requests another host. Tests share one page, as each
 * new one starts a process. Playwright's `contextOptions` give a new one, with the same cookies.
 */
export async function openPage(t, target, contextOptions) {
  const page = contextOptions ? await createPage(contextOptions) : sharedPage;
  const problems = [];

  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(resolveUrl("/"))) problems.push(`request: ${request.url()}`);
  });
  page.on("console", (message) => {
    // A page's own status is for the test to check.
    const isPageStatus =
      message.text().startsWith("Failed to load") && !message.location().url.includes("/assets/");

    if (message.type() === "error" && !isPageStatus) problems.push(message.text());
  });
  t.after(async () => {
    for (const event of ["pageerror", "dialog", "request", "console"])
      page.removeAllListeners(event);
    if (contextOptions) await page.close();
    assert.deepEqual(problems, []);
  });
  if (target) await navigateTo(page, target);
  return page;
}

/** Loads `target` in `page`, and checks the response's status. */
export async function navigateTo(page, target, expectedStatus = 200) {
  const response = await page.goto(resolveUrl(target));

  assert.equal(response.status(), expectedStatus, `status of ${target}`);
}

/** Runs `action`, which makes `page` navigate, and waits until the next page has loaded. */
export async function waitForNavigation(page, action) {
  await Promise.all([page.waitForEvent("load"), action()]);
}

/** Returns the query parameter `name` of the page's URL, or null. */
export function getParameter(page, name) {
  return new URL(page.url()).searchParams.get(name);
}

before(async () => {
  const results = await Promise.allSettled([createWarehouse(), launchBrowser()]);

  for (const result of results) if (result.status === "rejected") throw result.reason;
  loginUrl = await startServer();
  sharedPage = await createPage({ permissions: ["clipboard-read", "clipboard-write"] });
  await sharedPage.goto(loginUrl);
});

after(async () => {
  try {
    await browser?.close();
    server?.kill();
    // A sanitizer's report gives another status.
    if (server) assert.deepEqual(await serverExit, [0, null], "status and signal of serve");
  } finally {
    await runCommand("sreport-eff db stop");
    rmSync(scratchDirectory, { recursive: true });
  }
});
