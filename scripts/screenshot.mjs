// Makes docs/window.png: the owner's real window, with a real question. It needs a build, Chromium and bubblewrap.
// usage: node scripts/screenshot.mjs [CHROMIUM]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "..");
const { chromium } = createRequire(join(ROOT, "test/package.json"))("playwright-core");

// The window shows the agent's host name and the folder's path, and neither may be this machine's. So the programs
// are given another host name, and see a throwaway folder at /srv.
const RENAME_HOST = 'data:text/javascript,import os from "node:os"; os.hostname = () => "laptop";';
const home = realpathSync(mkdtempSync(join(tmpdir(), "tool-host-screenshot-")));
const MOUNTS = ["--die-with-parent", "--dev-bind", "/", "/", "--bind", join(home, "srv"), "/srv"];
const started = [];

/** Starts a command with the state folder of `role`, and gives the first match of `pattern` in what it prints. */
function run(role, args, pattern) {
  const env = { HOME: home, TOOL_HOST_HOME: join(home, role), TOOL_HOST_CREDENTIALS: "file" };
  const command = [process.execPath, "--import", RENAME_HOST, join(ROOT, "dist/cli.js"), ...args];
  const child = spawn("bwrap", [...MOUNTS, ...command], { env });
  const closed = once(child, "close");
  started.unshift({ child, closed });
  return new Promise((resolve, reject) => {
    let printed = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        const found = pattern.exec((printed += text));
        if (found) resolve(found);
      });
    }
    void closed.then(() => reject(new Error(`tool-host ${args[0]} ended early:\n${printed}`)));
  });
}

const installed = ["/usr/bin/chromium-headless-shell", "/usr/bin/chromium"].find(existsSync);
const browser = await chromium.launch({ executablePath: process.argv[2] ?? installed });
try {
  mkdirSync(join(home, "srv/reports"), { recursive: true });
  await run("agent", ["hub", "--listen", "127.0.0.1", "--port", "0"], /The hub listens/);
  const [, link] = await run("agent", ["invite", "--name", "workstation", "--json"], /"url": "(.*)"/);
  await run("owner", ["join", link, "--workspace", "/srv/reports", "--json"], /"machineId"/);
  const [, address] = await run("owner", ["tray", "--no-open", "--json"], /"url": "(.*)"/);

  const viewport = { width: 960, height: 800 };
  const page = await browser.newPage({
    viewport,
    deviceScaleFactor: 2,
    locale: "en-US",
    colorScheme: "light",
  });
  await page.goto(address);
  const input = JSON.stringify({ command: "python3 report.py --quarter 2" });
  await run("agent", ["call", "Exec", input, "--on", "workstation"], /Waiting/);

  // A trial click waits until the button takes clicks, and presses nothing.
  const allow = page.getByRole("button", { name: "Allow once" });
  await allow.click({ trial: true });
  await page.mouse.move(0, 0);
  // The window ends below who is connected.
  const now = page.locator("section", { has: page.getByRole("heading", { name: "Right now" }) });
  const height = await now.evaluate((section) => section.getBoundingClientRect().bottom + scrollY);
  await page.setViewportSize({ ...viewport, height: Math.ceil(height) + 22 });
  await page.screenshot({ path: join(ROOT, "docs/window.png"), animations: "disabled" });
} finally {
  await browser.close();
  for (const { child, closed } of started) {
    child.kill();
    await closed;
  }
  rmSync(home, { recursive: true });
}
