import { hash as digest } from "node:crypto";
import { effectKinds } from "@tool-host/capabilities";
import { isCommandEffect, isPathEffect, kindOf, storedCard, type Trace, TreeEffects } from "@tool-host/core";
import { maskSecrets } from "@tool-host/protocol";
import * as z from "zod";

const Fields = z.custom<object>((value) => typeof value === "object");

/** What happened. It says what was touched, and never holds file contents, typed input or credentials. */
const AuditEvent = z.object({
  /** `started` and `call` for a call's beginning and end; else the category of an event. */
  event: z.string(),
  agent: z.string().optional(),
  workspace: z.string().optional(),
  /** What happened, for every event but a call's. See `EventKind`. */
  code: z.string().optional(),
  fields: Fields.optional(),
  /** The same in English, for people and other programs. Older lines have only this. */
  change: z.string().optional(),
  callId: z.string().optional(),
  tool: z.string().optional(),
  decision: z.string().optional(),
  approvedBy: z.string().optional(),
  declinedBy: z.string().optional(),
  /** Its question ended with no answer, before its time was up. */
  withdrawn: z.boolean().optional(),
  /** Of `started`: the call has stopped for a question, until its next entry. */
  waiting: z.boolean().optional(),
  /** Why policy denied it, or the rule that allowed it. */
  reason: z.object({ code: z.string(), fields: z.looseObject({}).optional() }).optional(),
  /** What the owner is told of the call. */
  card: z.object({ code: z.string(), fields: Fields.optional() }).optional(),
  reads: z.array(z.string()).optional(),
  writes: z.array(z.string()).optional(),
  /** How many paths are left out of `reads` and `writes`. */
  morePaths: z.int().optional(),
  command: z.string().optional(),
  /** `ok`, or an error code. */
  outcome: z.string().optional(),
  /** Of a request that was turned away by a limit: which one, as its agent was told. */
  limit: z.string().optional(),
  exitCode: z.int().optional(),
  ms: z.number().optional(),
});
/** Any other key is one of the `AuditFields` of an effect or a tool. */
export type AuditEvent = z.infer<typeof AuditEvent> & Record<string, unknown>;

/** One line of the audit log. */
export const AuditEntry = z.looseObject({ seq: z.int(), time: z.string(), ...AuditEvent.shape });
export type AuditEntry = z.infer<typeof AuditEntry>;

/** The end of the chain so far. */
export interface ChainEnd {
  seq: number;
  hash: string;
}

export const CHAIN_START: ChainEnd = { seq: 0, hash: "0".repeat(64) };

const MAX_PATHS = 100;
const MAX_TEXT_CHARACTERS = 4096;
const MAX_PATH_CHARACTERS = 512;
/** JSON may take six bytes for a character. A line is this and its number, time and hash. */
const MAX_EVENT_BYTES = 64 * 1024;
const HASH_FIELD = /,"hash":"([0-9a-f]{64})"\}$/;

const chained = (previous: ChainEnd, body: string) => digest("sha256", previous.hash + body);

/** How the line after `previous` must begin. A host that has not been restarted since an upgrade checks this too. */
export const lineStart = (previous: ChainEnd) => `{"version":1,"seq":${previous.seq + 1},`;

/** The hash covers the previous one and the line's own text, up to the hash. */
export function writeLine(previous: ChainEnd, entry: AuditEvent): { line: string; link: ChainEnd } {
  const body = JSON.stringify({ version: 1, seq: previous.seq + 1, ...entry }).slice(0, -1);
  const hash = chained(previous, body);
  return { line: `${body},"hash":"${hash}"}\n`, link: { seq: previous.seq + 1, hash } };
}

/** The new end of the chain, if `line` is what comes after `previous`. */
export function followLine(previous: ChainEnd, line: string): ChainEnd | undefined {
  const field = HASH_FIELD.exec(line);
  if (!field || !line.startsWith(lineStart(previous))) return undefined;
  const hash = chained(previous, line.slice(0, field.index));
  return hash === field[1] ? { seq: previous.seq + 1, hash } : undefined;
}

export const hashAtEnd = (line: string) => HASH_FIELD.exec(line)?.[1];

function bounded(text: string, most: number): string {
  if (text.length <= most) return text;
  const head = text.slice(0, most).replace(/[\ud800-\udbff]$/, "");
  const hash = digest("sha256", text);
  return `${head}... [cut from ${Buffer.byteLength(text)} bytes with SHA-256 ${hash}]`;
}

/** Names and paths. Any other text may hold a command line, and is masked. */
const UNMASKED = new Set(
  "event code agent workspace callId tool decision approvedBy declinedBy reads writes outcome".split(" "),
);

/** Leaves out what is undefined, as JSON would. Every call passes here, and `Object.fromEntries` is much slower. */
function mapFields(record: object, change: (name: string, value: unknown) => unknown): object {
  const made: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(record))
    if (value !== undefined) made[name] = change(name, value);
  return made;
}

/** `value` with each of its texts changed, and each of its lists cut to `items`. */
function mapTexts(value: unknown, change: (text: string) => string, items: number): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.slice(0, items).map((item) => mapTexts(item, change, items));
  if (typeof value !== "object" || value === null) return value;
  return mapFields(value, (_, item) => mapTexts(item, change, items));
}

/** `event` without its secrets. It comes before any cut, whose hash would let a short secret be guessed. */
export function maskEvent(event: AuditEvent): AuditEvent {
  const mask = (name: string, value: unknown) =>
    UNMASKED.has(name) ? value : mapTexts(value, maskSecrets, MAX_PATHS);
  return mapFields(event, mask) as AuditEvent;
}

/** `event` with every long text cut, so that the size of an entry is not the caller's to choose. */
export function boundEvent(event: AuditEvent): AuditEvent {
  // It ends: with no character left of any text and no item of an event's lists, 200 notes of a cut take under half of the most.
  for (let part = 1; ; part /= 2) {
    let characters = 0;
    const made = mapFields(event, (name, value) => {
      const isPaths = Array.isArray(value);
      // A card's long texts are paths, or repeat the command.
      const most = isPaths || name === "card" ? MAX_PATH_CHARACTERS : MAX_TEXT_CHARACTERS;
      const cut = (text: string) => {
        const kept = bounded(text, Math.floor(most * part));
        characters += kept.length;
        return kept;
      };
      return mapTexts(value, cut, isPaths ? MAX_PATHS : Math.floor(MAX_PATHS * part));
    }) as AuditEvent;
    const isSurelySmall = characters < MAX_EVENT_BYTES / 8 && !made.fields;
    if (isSurelySmall || Buffer.byteLength(JSON.stringify(made)) <= MAX_EVENT_BYTES) return made;
  }
}

/** The part of an entry that says what a call touched and what was decided. */
export function describeTrace({
  tool,
  decision,
  approvedBy,
  reason,
  card,
  effects,
}: Trace): Partial<AuditEvent> {
  const paths = { read: [] as string[], write: [] as string[] };
  const added: Partial<AuditEvent> = {};
  let morePaths = 0;
  for (const some of effects) {
    const first = some instanceof TreeEffects ? some.first(MAX_PATHS) : { effects: some, more: 0 };
    morePaths += first.more;
    for (const effect of first.effects) {
      if (isCommandEffect(effect)) added.command = effect.line;
      else if (!isPathEffect(effect)) Object.assign(added, kindOf(effect, { effectKinds })?.audit?.(effect));
      else if (paths[effect.kind].length < MAX_PATHS) paths[effect.kind].push(effect.path.real);
      else morePaths++;
    }
  }
  const unlessEmpty = (list: string[]) => (list.length > 0 ? list : undefined);
  // A call that failed before it could be judged did not run either.
  return {
    tool,
    decision: decision ?? "deny",
    approvedBy,
    reason,
    card: card && storedCard(card),
    reads: unlessEmpty(paths.read),
    writes: unlessEmpty(paths.write),
    morePaths: morePaths || undefined,
    ...added,
  };
}
