import { pipeline } from "node:stream/promises";
import type { AuditEntry } from "@tool-host/host";
import { systemCode, visible, visibleJson } from "@tool-host/protocol";
import { type Command, InvalidArgumentError } from "commander";
import { dataCommand, durationOf } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, print, report } from "../terminal/output.ts";

const WRITE_CHARACTERS = 64 * 1024;

const loadActivity = () => import("../terminal/activity.ts");

/** A length of time ago, or a date. Without a zone it is local time, like the times that are shown. */
function parseSince(text: string): number {
  const time = /^\d{4}-\d\d-\d\d/.test(text)
    ? Date.parse(text.length === 10 ? `${text}T00:00` : text.replace(" ", "T"))
    : Date.now() - durationOf(text);
  if (Number.isNaN(time))
    throw new InvalidArgumentError(
      "Give a length of time such as 15m, 2h or 1d, or a date such as 2031-05-04 or 2031-05-04T15:30.",
    );
  return time;
}

async function show(flags: JsonFlag & { since?: number; follow?: boolean }): Promise<void> {
  const { host, state } = await loadHost();
  if (flags.follow) {
    const { describeEntry, isNotable } = await loadActivity();
    for await (const entry of host.auditEntries(state.audit, flags.since, interruption()))
      if (flags.json) print(visibleJson(entry));
      else if (isNotable(entry)) print(describeEntry(entry));
    return;
  }
  const texts = (flags.json ? asDocument : asLines)(host.auditEntries(state.audit, flags.since));
  await pipeline(texts, gathered, process.stdout, { end: false }).catch((error: unknown) => {
    if (systemCode(error) !== "EPIPE") throw error;
  });
}

/** A write costs more than an entry. */
async function* gathered(texts: AsyncIterable<string>): AsyncGenerator<string> {
  let waiting = "";
  for await (const text of texts) {
    if ((waiting += text).length < WRITE_CHARACTERS) continue;
    yield waiting;
    waiting = "";
  }
  yield waiting;
}

/** `{entries}` in pieces, since the log may be larger than the heap. */
async function* asDocument(entries: AsyncIterable<AuditEntry>): AsyncGenerator<string> {
  let separator = "";
  yield '{\n  "entries": [';
  for await (const entry of entries) {
    const text = visibleJson({ ...entry, tool: entry.tool ?? null, decision: entry.decision ?? null }, 2);
    yield separator + `\n${text}`.replaceAll("\n", "\n    ");
    separator = ",";
  }
  yield `${separator && "\n  "}]\n}\n`;
}

async function* asLines(entries: AsyncIterable<AuditEntry>): AsyncGenerator<string> {
  const { describeEntry, isNotable } = await loadActivity();
  let [isEmpty, hasShown] = [true, false];
  for await (const entry of entries) {
    isEmpty = false;
    if (!isNotable(entry)) continue;
    hasShown = true;
    yield `${visible(describeEntry(entry))}\n`;
  }
  if (!hasShown)
    yield isEmpty ? "Nothing is on record.\n" : "Only connections are on record; --json shows them.\n";
}

async function verify(_flags: JsonFlag, self: Command): Promise<void> {
  const { host, state } = await loadHost();
  const check = await host.verifyAudit(state.audit);
  process.exitCode = check.ok ? 0 : 1;
  const dropped = check.dropped
    ? ` The ${check.dropped} before them were dropped to stay within auditMaxBytes.`
    : "";
  const said = check.ok
    ? `The audit log is intact: ${check.entries} entries.${dropped}`
    : `The audit log is not intact. ${check.problem ?? ""}`;
  report(self.optsWithGlobals(), check, [said]);
}

export function declareAudit(program: Command): void {
  const audit = dataCommand(
    program,
    "audit",
    "Show what agents did here, and every change of pairing or policy",
    "--since 2h",
  )
    .option("--since <when>", "a length of time such as 2h, or a date", parseSince)
    .option("--follow", "go on printing new entries; with --json, one a line")
    .action(show);
  dataCommand(audit, "verify", "Check that no entry was changed or removed").action(verify);
}
