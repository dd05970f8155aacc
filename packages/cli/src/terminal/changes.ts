import type { Change, Changes, LeftOut, Snapshot, Visit } from "@tool-host/host";
import { describeFiles, formatBytes } from "@tool-host/tools";
import { localTime, table } from "./output.ts";

// Snapshots, visits and their changes, in words.

const OMISSIONS: Record<NonNullable<Change["omission"]>, string> = {
  excluded: "left out by snapshot.exclude, or tool-host's own state",
  special: "a socket, pipe or device",
  large: "beyond snapshot.maxBytes",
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
};

export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const describeTally = ({ added, changed, deleted }: Pick<Changes, "added" | "changed" | "deleted">) =>
  added + changed + deleted === 0 ? "no changes" : `${added} added, ${changed} changed, ${deleted} deleted`;

export function describeVisit({ id, agent, began, lastActive, end }: Visit, workspace: string): string {
  const until = end ? `to ${localTime(lastActive)}` : "and still open";
  return `Visit ${id} of ${agent.name} in ${workspace}, from ${localTime(began)} ${until}`;
}

export function describeSnapshot({ id, time, reason, files, bytes }: Snapshot, workspace: string): string {
  return `Snapshot ${id} of ${workspace}, taken ${localTime(time)} ${REASONS[reason]}: ${describeFiles(files, bytes)}`;
}

function remarksOn({ type, wasType, modes, omission, problem, folded }: Change): string {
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

const indented = (rows: string[][]) => table(rows).map((line) => `  ${line}`);

/** What taking a change back does. In a list of what is about to happen, "deleted" would say the opposite. */
const REMEDIES = { added: "remove    ", changed: "revert    ", deleted: "bring back" };

export function changeLines(changes: readonly Change[], { asRemedies = false } = {}): string[] {
  return changes.map((change) => {
    const verb = asRemedies ? REMEDIES[change.change] : change.change.padEnd(7);
    const remarks = remarksOn(change);
    const path = change.path + (change.type === "folder" ? "/" : "");
    return `  ${verb}  ${path}${remarks === "" ? "" : `  (${remarks})`}`;
  });
}

export const leftOutLines = (leftOut: readonly LeftOut[]) =>
  indented(
    leftOut.map(({ path, omission, bytes }) => [path, bytes ? formatBytes(bytes) : "", OMISSIONS[omission]]),
  );

const HEADINGS = {
  restore: "To take the changes back, this will",
  unneeded: "As before already",
  later: "Changed again afterwards, and left alone unless you name the file itself",
  uncovered: "Not covered by snapshots, and left alone",
  occupied: "Folders that stay, because something in them does",
  failed: "Could not be restored",
} satisfies Record<Change["verdict"], string>;

/** The changes with each of `wanted`, under a heading. */
export function sections({ changes, verdicts }: Changes, wanted: readonly Change["verdict"][]): string[] {
  return wanted.flatMap((verdict) => {
    const listed = changes.filter((change) => change.verdict === verdict);
    const more = listed.reduce((left, { folded = 1 }) => left - folded, verdicts[verdict]);
    if (listed.length === 0) return [];
    const rest = more > 0 ? [`  and ${more.toLocaleString("en")} more, which --json lists`] : [];
    return [
      "",
      `${HEADINGS[verdict]}:`,
      ...changeLines(listed, { asRemedies: verdict === "restore" }),
      ...rest,
    ];
  });
}
