// Browser through a hub, beside @playwright/mcp on this machine: both over MCP, with the same browser and pages.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { FIELDS, serveSite } from "./browser/site.mjs";
import { readFlags, usage } from "./flags.mjs";
import { CLI, outputOf, PLACE, residentMiB, row, withPair } from "./paired.mjs";
import { alternate, formatMs } from "./versus/measure.mjs";

const fromTests = createRequire(new URL("../test/", import.meta.url));
const { Client } = fromTests("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = fromTests("@modelcontextprotocol/sdk/client/stdio.js");
const PEER = fileURLToPath(new URL("../test/node_modules/@playwright/mcp/cli.js", import.meta.url));

const { browser = "/usr/bin/chromium" } = readFlags({ more: { browser: { type: "string" } } });
if (!existsSync(browser)) usage("Name Chrome or Chromium with --browser PATH.");

/** Each is one call on both sides. `sees`: the next step, or the answer, is not known without a look at the page. */
const TASK = [
  { action: "navigate", sees: 'link "Customers"' },
  { action: "click", on: 'link "Customers"', sees: 'textbox "Search"' },
  { action: "type", on: 'textbox "Search"', text: "42", submit: true, sees: 'link "Customer 42"' },
  { action: "click", on: 'link "Customer 42"', sees: 'link "Edit"' },
  { action: "click", on: 'link "Edit"', sees: 'textbox "Phone"' },
  { action: "type", on: 'textbox "Phone"', text: "5550100" },
  { action: "select", on: 'combobox "Plan"', values: ["Team"] },
  { action: "click", on: 'button "Save"', sees: "Saved 5550100 Team" },
  { action: "click", on: 'link "Invoices"', sees: 'link "Invoice 12"' },
  { action: "click", on: 'link "Invoice 12"', sees: "Total 1836 EUR" },
];

async function connect(args, cwd, env) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }),
  );
  const side = {
    /** All that a model would have been given. */
    context: "",
    close: () => client.close(),
    async call(name, input = {}) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      const text = content.map((part) => part.text).join("\n");
      if (isError) throw new Error(text);
      side.context += text;
      return text;
    },
    refOf: (label) =>
      [...side.context.matchAll(new RegExp(`${label}[^\\n]*?\\[ref=(\\w+)\\]`, "g"))].at(-1)[1],
  };
  return side;
}

function requireIn(text, wanted) {
  if (!text.includes(wanted)) throw new Error(`"${wanted}" is not in:\n${text}`);
}

const site = await serveSite();
await withPair(async ({ dir, host, onHost }) => {
  await outputOf(onHost([CLI, "config", "set", "browser.program", browser]));
  const env = {
    PATH: process.env.PATH,
    HOME: join(dir, "../user"),
    TOOL_HOST_HOME: join(dir, "../agent"),
    TOOL_HOST_CREDENTIALS: "file",
  };
  const ours = await connect([CLI, "mcp", "--on", PLACE], dir, env);
  const asRoot = process.getuid() === 0 ? ["--no-sandbox"] : [];
  const peer = await connect(
    [PEER, "--headless", "--isolated", "--executable-path", browser, ...asRoot],
    dir,
    env,
  );
  const browse = (...actions) => ours.call("Browser", { actions });
  try {
    const idleMiB = residentMiB(host);
    const firsts = [
      () => browse({ action: "navigate", url: site.url }),
      () => peer.call("browser_navigate", { url: site.url }),
    ];
    const firstMs = [];
    for (const first of firsts) {
      const began = performance.now();
      await first();
      firstMs.push(formatMs(performance.now() - began));
    }
    console.log(
      `      the first page, which starts the browser: ${firstMs[0]}, and ${firstMs[1]} for the peer`,
    );

    const url = `${site.url}/new`;
    const check = (text) => requireIn(text, `Saved ${FIELDS.join("! ")}!`);
    const form = await alternate(
      {
        ours: {
          before: () => browse({ action: "navigate", url }, { action: "outline" }),
          run: () =>
            browse(
              ...FIELDS.map((name) => ({
                action: "type",
                ref: ours.refOf(`textbox "${name}"`),
                text: `${name}!`,
              })),
              { action: "click", ref: ours.refOf('button "Save"') },
            ),
          check,
        },
        peer: {
          before: async () => (await peer.call("browser_navigate", { url }), peer.call("browser_snapshot")),
          async run() {
            const fields = FIELDS.map((name) => ({
              name,
              type: "textbox",
              target: peer.refOf(`textbox "${name}"`),
              value: `${name}!`,
            }));
            await peer.call("browser_fill_form", { fields });
            await peer.call("browser_click", { target: peer.refOf('button "Save"') });
          },
          check: async () => check(await peer.call("browser_snapshot")),
        },
      },
      { rounds: 15, warmUp: 2 },
    );
    const share = form.ours.median / form.peer.median;
    row(
      "a five-field form takes at most 0.5 of the peer's time",
      `${share.toFixed(2)} (${formatMs(form.ours.median)} against ${formatMs(form.peer.median)})`,
      share <= 0.5,
    );

    // A new browser, so that no menu counts as seen.
    await browse({ action: "navigate", url: `${site.url}/new` }, { action: "close" });
    ours.context = peer.context = "";
    const ms = { ours: 0, peer: 0 };
    for (const { action, on, sees, ...more } of TASK) {
      const began = performance.now();
      const shown = await browse({ action, ...more, ...(on ? { ref: ours.refOf(on) } : { url: site.url }) });
      const between = performance.now();
      const tool = `browser_${action === "select" ? "select_option" : action}`;
      await peer.call(tool, { ...more, ...(on ? { target: peer.refOf(on) } : { url: site.url }) });
      // The peer writes its snapshot to a file, so a model looks only when it has to.
      if (sees) for (const text of [shown, await peer.call("browser_snapshot")]) requireIn(text, sees);
      if (on)
        Object.assign(ms, { ours: ms.ours + between - began, peer: ms.peer + performance.now() - between });
    }
    const size = ours.context.length / peer.context.length;
    row(
      "a ten-step task puts at most 0.25 of the peer's characters into the context",
      `${size.toFixed(3)} (${ours.context.length} against ${peer.context.length})`,
      size <= 0.25,
    );
    console.log(`      its last nine steps: ${formatMs(ms.ours)} against ${formatMs(ms.peer)}`);
    console.log(
      `      the host, without the browser's own processes: ${idleMiB} MiB before, ${residentMiB(host)} MiB after`,
    );
  } finally {
    await Promise.all([ours.close(), peer.close()]);
  }
}).finally(site.close);
