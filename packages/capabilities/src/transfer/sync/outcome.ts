// What a sync has done and left undone, for its person.
import { counted, grouped } from "@tool-host/core";
import { type Output, visible } from "@tool-host/protocol";
import { MAX_LISTED } from "../results.ts";
import type { SideName } from "./base.ts";
import { ABSENT, isFolder, type State } from "./states.ts";

/** More changes than this in one round are only counted. */
const MAX_TOLD = 10;
const MAX_SHOWN = 50;

export interface SyncResult {
  toRemote: number;
  toLocal: number;
  deleted: number;
  conflicts: { path: string }[];
  skipped: { path: string; why: string }[];
  /** Of a dry run. */
  changes?: { path: string; side: "local" | "remote"; action: "create" | "replace" | "delete" }[];
}

type Change = NonNullable<SyncResult["changes"]>[number];

const HOW_TO_RESOLVE =
  "Neither side of a conflict was overwritten. Make the two the same, as with push or pull --overwrite, or stop any watch and add --prefer local or --prefer remote.";

function firstOf(lines: readonly string[], most: number): string[] {
  return lines.length > most
    ? [...lines.slice(0, most), `and ${grouped(lines.length - most)} more`]
    : [...lines];
}

export class Outcome {
  conflicts = new Map<string, string>();
  skipped = new Map<string, string>();
  private readonly counts = { toRemote: 0, toLocal: 0, deleted: 0 };
  /** The first of those since `news` was last asked. */
  private changes: Change[] = [];
  private lately = { ...this.counts };
  private changeCount = 0;
  private told: ReadonlySet<string> | undefined;

  constructor(private readonly label: string) {}

  /** Folders are not counted. */
  count(side: SideName, path: string, before: State, after: State): void {
    if (isFolder(after === ABSENT ? before : after)) return;
    const action = after === ABSENT ? "delete" : before === ABSENT ? "create" : "replace";
    for (const counts of [this.counts, this.lately])
      counts[action === "delete" ? "deleted" : side === "local" ? "toLocal" : "toRemote"]++;
    if (this.changeCount++ < MAX_LISTED) this.changes.push({ path, side, action });
  }

  /** The lines for what has happened since the last call. */
  news(): string[] {
    const [told, changeCount, problems] = [this.told, this.changeCount, this.problems()];
    const changes =
      changeCount > MAX_TOLD ? [this.totals(this.lately)] : this.changes.map((each) => this.describe(each));
    const fresh = problems.filter((line) => !told?.has(line));
    [this.changes, this.changeCount, this.told] = [[], 0, new Set(problems)];
    this.lately = { toRemote: 0, toLocal: 0, deleted: 0 };
    const hint = fresh.some((line) => line.startsWith("conflict")) ? [HOW_TO_RESOLVE] : [];
    const isOther = !told || fresh.length > 0 || told.size !== problems.length;
    return [
      ...changes,
      ...firstOf(fresh, MAX_SHOWN),
      ...hint,
      ...(isOther ? [`${this.verdict()} Watching for changes.`] : []),
    ];
  }

  /** So that the next news say again how things stand. */
  forgetTold(): void {
    this.told = undefined;
  }

  result(isDryRun: boolean): Output {
    const { counts, changes } = this;
    const totals = this.totals(counts, isDryRun);
    const more =
      this.changeCount > changes.length ? [`and ${grouped(this.changeCount - changes.length)} more`] : [];
    const lines = [
      ...(isDryRun ? [...changes.map((each) => this.describe(each)), ...more] : []),
      ...firstOf(this.problems(), MAX_SHOWN),
      isDryRun ? totals : `${totals} ${this.verdict()}`,
      ...(this.conflicts.size > 0 ? [HOW_TO_RESOLVE] : []),
    ];
    const data = {
      ...counts,
      conflicts: [...this.conflicts.keys()].map((path) => ({ path })),
      skipped: [...this.skipped].map(([path, why]) => ({ path, why })),
      ...(isDryRun && { changes }),
    } satisfies SyncResult;
    return { text: lines.map(visible).join("\n"), data };
  }

  private totals({ toRemote, toLocal, deleted }: Outcome["counts"], isDryRun = false): string {
    const [sent, fetched, removed] = isDryRun
      ? ["Would send", "fetch", "delete"]
      : ["Sent", "fetched", "deleted"];
    return `${sent} ${counted(toRemote, "file")} to ${this.label}, ${fetched} ${grouped(toLocal)}, and ${removed} ${grouped(deleted)}.`;
  }

  private describe({ path, side, action }: Change): string {
    return `${action} ${side === "local" ? "here" : "there"}: ${path}`;
  }

  private problems(): string[] {
    const skipped = [...this.skipped].map(([path, why]) => `skipped: ${path} (${why.replace(/\.$/, "")})`);
    return [...[...this.conflicts].map(([path, deeds]) => `conflict: ${path} (${deeds})`), ...skipped];
  }

  private verdict(): string {
    const { conflicts, skipped } = this;
    const parts = [
      conflicts.size > 0 && counted(conflicts.size, "conflict"),
      skipped.size > 0 && `${grouped(skipped.size)} skipped`,
    ];
    return parts.some(Boolean) ? `In step, but for ${parts.filter(Boolean).join(" and ")}.` : "In step.";
  }
}
