import { existsSync, statSync } from "node:fs";
import type { HostState } from "@tool-host/host";
import { loadSnapshots, SnapshotDirectory, type Visit } from "@tool-host/snapshots";
import type { Reply, Requests } from "../view.ts";
import type { SummaryView, VisitView } from "../view/visits.ts";

const MAX_SUMMARIES = 500;

/** A journal only grows, so its size tells whether anything has been recorded. */
const recordedIn = (directory: SnapshotDirectory, { id }: Visit) =>
  statSync(directory.journal(id).path, { throwIfNoEntry: false })?.size ?? 0;

/** Changes whenever the list of visits, or what one has recorded, may have. It reads no journal and no workspace. */
export function visitsStamp(state: HostState): string {
  const stores = SnapshotDirectory.all(state.snapshotsFolder).map((directory) => {
    const { visits, restores } = directory.catalog.read();
    const open = visits.find(({ end }) => !end);
    const [latest, restore] = [visits.at(-1), restores.at(-1)];
    const recorded = open && recordedIn(directory, open);
    const undone = [restores.length, restore?.id, restore?.restored];
    return [directory.key, visits.length, latest?.id, recorded, undone, existsSync(directory.root)];
  });
  return [new Date().toDateString(), ...stores].join(" ");
}

const keyOf = (directory: SnapshotDirectory, { id }: Visit) => `${id}-${directory.key}`;

/** The visits of all folders, also of those that are no longer shared: that is when an owner most wants to undo. */
export class VisitList {
  /** Oldest first. One is worked out only when a window asks, and then not again until its journal grows or an undo runs. */
  private readonly summaries = new Map<
    string,
    { stamp: string; summary: Promise<SummaryView | undefined> }
  >();

  constructor(private readonly state: HostState) {}

  async page({ from, count, key, since }: Requests["visits"]): Promise<Reply<"visits">> {
    const isWanted = (directory: SnapshotDirectory, visit: Visit) => {
      const { end, lastActive } = visit;
      if (key !== undefined) return key === keyOf(directory, visit);
      if (!end) return true;
      return Date.parse(lastActive) >= (since ?? 0) && Object.values(end.changes ?? [1]).some(Boolean);
    };
    const all = SnapshotDirectory.all(this.state.snapshotsFolder)
      .flatMap((directory) => directory.catalog.read().visits.map((visit) => ({ directory, visit })))
      .filter(({ directory, visit }) => isWanted(directory, visit))
      .sort((a, b) => b.visit.began.localeCompare(a.visit.began));
    const visits: VisitView[] = [];
    for (const { directory, visit } of all.slice(from, from + count))
      visits.push({ ...toView(directory, visit), summary: await this.summaryOf(directory, visit, since) });
    return { visits, from, total: all.length };
  }

  private summaryOf(directory: SnapshotDirectory, visit: Visit, wanted = 0) {
    const since = wanted > Date.parse(visit.began) ? wanted : 0;
    const { restores } = directory.catalog.read();
    const [key, stamp] = [
      `${keyOf(directory, visit)} ${since}`,
      `${recordedIn(directory, visit)} ${!visit.end} ${restores.at(-1)?.id} ${restores.at(-1)?.restored}`,
    ];
    const known = this.summaries.get(key);
    if (known?.stamp === stamp) return known.summary;
    // One damaged visit must not hide the others. Opening it says what is wrong.
    const summary = loadSnapshots()
      .then((snapshots) => snapshots.summarizeVisit(directory, visit, since))
      .catch(() => void this.summaries.delete(key));
    this.summaries.set(key, { stamp, summary });
    const [oldest = key] = this.summaries.keys();
    if (this.summaries.size > MAX_SUMMARIES) this.summaries.delete(oldest);
    return summary;
  }
}

function toView(directory: SnapshotDirectory, visit: Visit): VisitView {
  const [{ root, catalog }, { id, agent, began, before, end, undone }] = [directory, visit];
  const { snapshots, restores } = catalog.read();
  return {
    key: keyOf(directory, visit),
    id,
    folder: { name: root, raw: root },
    agent: agent.name,
    began,
    isOpen: !end,
    uncovered: snapshots.find((each) => each.id === before)?.uncovered ?? 0,
    isUndone: undone !== undefined,
    isMissing: !existsSync(root),
    reversal: (
      restores.findLast(({ of, isReversed }) => of === id && !isReversed) ??
      snapshots.find((each) => each.id === undone?.safety)
    )?.id,
  };
}
