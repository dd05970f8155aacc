import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { hasDied, processMark, StateFile, withFileErrors, writeState } from "@tool-host/platform";
import {
  maskSecretsAs,
  messageOf,
  namesSecret,
  pickByName,
  randomId,
  ToolHostError,
  unlessMissing,
} from "@tool-host/protocol";
import * as z from "zod";
import type { AgentState } from "../machines/agent-state.ts";
import { type ModelCall, type ModelStep, TranscriptEntry } from "./transcript.ts";

/** Stands for a secret. Calls that hold it are refused, so it cannot be `[hidden]`, which is also a CSS selector. */
export const NOT_KEPT = "[hidden-secret]";

export const lacksSecrets = (entries: readonly TranscriptEntry[]) =>
  JSON.stringify(entries).includes(NOT_KEPT);

const maskSecrets = (text: string) => maskSecretsAs(NOT_KEPT, text);

/** Text by text, since JSON's escapes would hide how a command is quoted. */
function maskedArguments(json: string): string {
  try {
    const input: unknown = JSON.parse(json);
    const masked = JSON.stringify(input, (name, value: unknown) =>
      typeof value !== "string" ? value : namesSecret(name) ? NOT_KEPT : maskSecrets(value),
    );
    return masked === JSON.stringify(input) ? json : masked;
  } catch {
    return maskSecrets(json);
  }
}

/** A conversation is saved at every step, and its texts do not change. */
const masked = new WeakMap<object, string>();

function once(holder: object, mask: () => string): string {
  const text = masked.get(holder) ?? mask();
  masked.set(holder, text);
  return text;
}

const withMaskedText = <T extends { text: string }>(said: T): T => ({
  ...said,
  text: once(said, () => maskSecrets(said.text)),
});

const maskedCall = (call: ModelCall): ModelCall => ({
  ...call,
  arguments: once(call, () => maskedArguments(call.arguments)),
  result: call.result && withMaskedText(call.result),
});

function maskedPart(part: ModelStep["parts"][number]): ModelStep["parts"] {
  if (part.type === "call") return [maskedCall(part)];
  const said = withMaskedText(part);
  // A provider signs reasoning, and refuses it once it is changed.
  return part.type === "reasoning" && said.text !== part.text ? [] : [said];
}

/** An entry as it is stored. The conversation that is open keeps its own. */
const maskedEntry = (entry: TranscriptEntry): TranscriptEntry =>
  entry.kind === "step" ? { ...entry, parts: entry.parts.flatMap(maskedPart) } : withMaskedText(entry);

const ConversationFile = z.object({
  model: z.string(),
  /** The local workspace. */
  workspace: z.string().optional(),
  /** Where calls went last: `"local"`, a place, or null for nowhere. */
  route: z.string().nullable(),
  /** The deferred tools that ToolSearch has returned. */
  found: z.array(z.string()),
  /** The process that has it open. */
  holder: z.string().optional(),
  entries: z.array(TranscriptEntry),
});
export type ConversationFile = z.infer<typeof ConversationFile>;

const FORMAT = { version: 1, schema: ConversationFile };
const TITLE_CHARACTERS = 60;

export interface StoredConversation {
  id: string;
  saved: ConversationFile;
}

/** The conversations of `chat` and `run`, a file each. */
export class History {
  private readonly folder: string;

  constructor(private readonly state: AgentState) {
    this.folder = join(state.folder, "history");
  }

  /** Newest first. One that cannot be read is named and left out. */
  list() {
    return this.files().flatMap(({ id, updatedAt }) => {
      try {
        const { model, entries } = this.read(id);
        const [first = ""] = entries.flatMap((entry) => (entry.kind === "prompt" ? [entry.text] : []));
        return [
          { id, updatedAt, model, title: first.trim().replace(/\s+/g, " ").slice(0, TITLE_CHARACTERS) },
        ];
      } catch (error) {
        this.state.notify(messageOf(error));
        return [];
      }
    });
  }

  /** The id that `typed` stands for: itself, its start, or `last`. */
  find(typed: string): string {
    const files = this.files().map(({ id }) => ({ id, name: id }));
    const found = typed === "last" ? files[0] : pickByName(files, typed);
    if (found) return found.id;
    throw this.missing(typed);
  }

  read(id: string): ConversationFile {
    return this.file(id).read();
  }

  /** Makes this process its only writer. While another has it open, this one goes on with a copy. */
  claim(id: string): Promise<StoredConversation> {
    return this.file(id).update((saved) => {
      if (saved.holder === undefined || hasDied(saved.holder)) {
        saved.holder = processMark();
        return { id, saved };
      }
      const copy = randomId(8);
      this.state.notify(`Conversation ${id} is open in another process, so this one goes on as ${copy}.`);
      return { id: copy, saved: { ...saved, holder: processMark() } };
    });
  }

  save({ id, saved }: StoredConversation): void {
    writeState(this.file(id).path, { ...saved, entries: saved.entries.map(maskedEntry) }, FORMAT);
  }

  remove(id: string): void {
    rmSync(this.file(id).path, { force: true });
  }

  private file(id: string): StateFile<ConversationFile> {
    return new StateFile(join(this.folder, `${id}.json`), FORMAT, () => {
      throw this.missing(id);
    });
  }

  private missing(typed: string): ToolHostError {
    return new ToolHostError(
      "InvalidInput",
      `No conversation ${typed} is kept here. See tool-host history list.`,
    );
  }

  private files(): { id: string; updatedAt: string }[] {
    const names = withFileErrors(this.folder, () => unlessMissing(() => readdirSync(this.folder))) ?? [];
    return names
      .filter((name) => name.endsWith(".json"))
      .flatMap((name) => {
        const updatedAt = statSync(join(this.folder, name), { throwIfNoEntry: false })?.mtime.toISOString();
        return updatedAt === undefined ? [] : [{ id: name.slice(0, -".json".length), updatedAt }];
      })
      .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }
}
