import { existsSync } from "node:fs";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import type { TestContext } from "vitest";
import { needs } from "./programs.ts";
import { afterTest, type Defer } from "./scratch.ts";

/** Debian's Chromium without tabs and toolbars, which the whole browser builds for each page even when headless. */
const SHELL = "/usr/bin/chromium-headless-shell";

/** Real Chromium, headless. Each page of it is a visitor of its own, with nothing stored. */
export async function startBrowser(context: TestContext, defer: Defer = afterTest) {
  const browser = await chromium.launch({
    executablePath: existsSync(SHELL) ? SHELL : needs(context, "chromium"),
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
  });
  defer(() => browser.close());
  return browser;
}

/** A page in a browser of its own. */
export async function openPage(context: TestContext, options: BrowserContextOptions = {}) {
  return (await startBrowser(context)).newPage({ locale: "en-US", ...options });
}

/**
 * What axe-core finds wrong with the page as it is now, by all its rules or `only` those named.
 * It runs beside the page's content policy, which stays on.
 */
export async function accessibilityFaults(page: Page, only?: string[]): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const options = JSON.stringify({ resultTypes: ["violations"], runOnly: only, preload: false });
  // The rest of the result is large, and slow to hand over.
  const violations = await page.evaluate(`axe.run(${options}).then(({ violations }) => violations)`);
  return violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(" ")}`);
}
