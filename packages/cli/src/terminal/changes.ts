import { describeFiles, formatBytes, grouped, posixLine } from "@tool-host/core";
import type {
  ChangeSummary,
  KeptVersion,
  LeftOut,
  PathChange,
  Restore,
  Snapshot,
  SnapshotFolder,
  Visit,
} from "@tool-host/snapshots";
import { localTime, section, table } from "./output.ts";

// Snapshots, visits and their changes, in words.

const OMISSIONS: Record<NonNullable<PathChange["omission"]>, string> = {
  excluded: "left out by snapshot.exclude, or tool-host's own state",
  special: "a socket, pipe or device",
  large: "too large for a copy to be kept",
  unreadable: "could not be read",
  mount: "on another disk",
  deep: "nested too deeply",
  "moved-in": "moved in from elsewhere, and may be the only copy; name it to take it back all the same",
};

export const REASONS: Record<Snapshot["reason"], string> = {
  shared: "when it was shared",
  "visit-began": "before a visit",
  "visit-ended": "after a visit",
  "before-restore": "before a restore",
  manual: "by the owner",
  repair: "after damage was found",
};

export const counted = (count: number, noun: string) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

type ChangeCounts = Pick<ChangeSummary, "added" | "changed" | "deleted">;

export const describeCounts = ({ added, changed, deleted }: ChangeCounts) =>
  added + changed + deleted === 0 ? "no changes" : `${added} added, ${changed} changed, ${deleted} deleted`;

function describeVisit({ id, agent, began, lastActive, end }: Visit, workspace: string): string {
  const until = end ? `to ${localTime(lastActive)}` : "and still open";
  return `Visit ${id} of ${agent.name} in ${workspace}, from ${localTime(began)} ${until}`;
}

export const describeRestore = ({ id, time, of }: Pick<Restore, "id" | "time" | "of">, workspace: string) =>
  `Restore ${id} in ${workspace}, which took back ${of} at ${localTime(time)}`;

export function describeSnapshot({ id, time, reason, files, bytes }: Snapshot, workspace: string): string {
  return `Snapshot ${id} of ${workspace}, taken ${localTime(time)} ${REASONS[reason]}: ${describeFiles(files, bytes)}`;
}

/** What `id` stands for, in a line. */
export function titleOf({ catalog, name }: SnapshotFolder, id: string): string {
  const { visits, snapshots, restores } = catalog.read();
  const withId = <T extends { id: string }>(all: T[]) => all.find((each) => each.id === id);
  const [visit, snapshot, restore] = [withId(visits), withId(snapshots), withId(restores)];
  if (visit) return describeVisit(visit, name);
  if (snapshot) return describeSnapshot(snapshot, name);
  return restore ? describeRestore(restore, name) : id;
}

function notesOn({ type, wasType, modes, omission, problem, folded }: PathChange): string {
  return [
    folded !== undefined && `${counted(folded, "path")} in it`,
    wasType && !omission ? `was a ${wasType}, became a ${type}` : type === "link" && "link",
    modes && `mode ${modes[0]} became ${modes[1]}`,
    omission && OMISSIONS[omission],
    problem,
  ]
    .filter(Boolean)
    .join("; ");
}

/** What taking a change back does. In a list of what is about to happen, "deleted" would say the opposite. */
const REMEDIES = { added: "remove    ", changed: "revert    ", deleted: "bring back" };

export function changeLines(
  changes: readonly PathChange[],
  { asRemedies = false, markUnsure = false } = {},
): string[] {
  return changes.map((change) => {
    const verb = asRemedies ? REMEDIES[change.change] : change.change.padEnd(7);
    const notes = notesOn(change) || (markUnsure && change.by === "unsure" ? "unsure: perhaps by you" : "");
    const path = change.path + (change.type === "folder" ? "/" : "");
    return `${verb}  ${path}${notes === "" ? "" : `  (${notes})`}`;
  });
}

export const leftOutLines = (leftOut: readonly LeftOut[]) =>
  table(
    leftOut.map(({ path, omission, bytes }) => [path, bytes ? formatBytes(bytes) : "", OMISSIONS[omission]]),
  );

const HEADINGS = {
  restore: "To take the changes back, this will",
  unneeded: "As before already",
  later: "Changed again afterwards, and left alone unless you name the file itself",
  unsure:
    "Changed beside a server, terminal or job, so perhaps by you. Left alone unless you name the file, or add --all",
  unticked: "Left alone, as you asked",
  uncovered: "Cannot be taken back, and left alone",
  occupied: "Folders that stay, because something in them does",
  failed: "Could not be restored",
} satisfies Record<PathChange["verdict"], string>;

const BY_HEADINGS = {
  tool: HEADINGS.restore,
  command:
    "These changed while the agent's commands ran. To keep one that is yours, add --except PATH. This will",
  unsure: "These changed beside a server, terminal or job, so perhaps by you. This will",
} satisfies Record<PathChange["by"], string>;

/** The changes with each of `wanted`, under a heading. With `byAuthor`, what is taken back is parted by how it is known. */
export function sections(
  { changes, verdicts }: ChangeSummary,
  wanted: readonly PathChange["verdict"][],
  byAuthor = false,
): string[] {
  return wanted.flatMap((verdict) => {
    const listed = changes.filter((change) => change.verdict === verdict);
    const more = listed.reduce((left, { folded = 1 }) => left - folded, verdicts[verdict]);
    const under = (heading: string, some: PathChange[]) =>
      section(`${heading}:`, changeLines(some, { asRemedies: verdict === "restore" }));
    const lines =
      byAuthor && verdict === "restore"
        ? Object.entries(BY_HEADINGS).flatMap(([by, heading]) =>
            under(
              heading,
              listed.filter((each) => each.by === by),
            ),
          )
        : under(HEADINGS[verdict], listed);
    return more > 0 ? [...lines, `  and ${grouped(more)} more, which --json lists`] : lines;
  });
}

const SHOWN_COMMITS = 20;

export function commitLines({ commits }: ChangeSummary): string[] {
  const listed = (some: typeof commits.later, heading: (repository: string) => string) =>
    [...new Set(some.map(({ repository }) => repository))].flatMap((folder) => {
      const own = some.filter(({ repository }) => repository === folder);
      const lines = own.slice(0, SHOWN_COMMITS).map(({ id, subject }) => `${id}  ${subject}`);
      if (own.length > SHOWN_COMMITS) lines.push(`and ${own.length - SHOWN_COMMITS} more`);
      return section(heading(folder), lines);
    });
  return [
    ...listed(
      commits.restore,
      (folder) => `These commits go too. If one is yours, keep them all with --except ${posixLine([folder])}`,
    ),
    ...listed(
      commits.later,
      (folder) => `These commits stay in ${folder}, since it has been used after them:`,
    ),
  ];
}

export function versionLines(versions: readonly KeptVersion[]): string[] {
  const rows = versions.map(({ path, version, bytes, written, replaced }) => [
    path,
    `${version}`,
    formatBytes(bytes),
    localTime(written),
    localTime(replaced),
  ]);
  if (rows.length === 0) return ["No earlier version is kept there."];
  return [
    ...table([["PATH", "VERSION", "SIZE", "WRITTEN", "REPLACED OR DELETED"], ...rows]),
    "",
    "To bring one back, name its path, and use --to-version N in place of --versions.",
  ];
}
