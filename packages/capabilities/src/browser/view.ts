// What the agent is shown of a page, and the refs by which it names what it was shown.
import { counted, sliceWhole } from "@tool-host/core";
import { ToolHostError, visible, visibleLines } from "@tool-host/protocol";
import { type Line, quoted } from "./outline.ts";

export const OUTLINE_CHARS = 5000;
const TEXT_CHARS = 160;
const MAX_FOUND = 30;
const MAX_GONE = 5;
const MAX_REFS = 50_000;
const FIRST_MENU_LINES = 30;
/** A smaller menu is shown again, since the note would save nothing. */
const MIN_REPEATED_LINES = 4;

/** A page at one moment. */
export interface Snapshot {
  /** Unique in the lease. */
  tab: number;
  url: string;
  title: string;
  /** Of the viewport. */
  height: number;
  lines: Line[];
}

const comparable = (text: string) => text.replace(/\s+/g, " ").trim().toLowerCase();
const contentOf = ({ role, name, details }: Line) => `${role} ${name}${details}`;
const stateOf = (line: Line) => contentOf(line) + (line.isControl ? (line.identity ?? "") : "");

/** Those of `lines` that `others` lack, counting repeats. */
function missingFrom(others: Line[], lines: Line[]): Line[] {
  const counts = new Map<string, number>();
  for (const state of others.map(stateOf)) counts.set(state, (counts.get(state) ?? 0) + 1);
  return lines.filter((line) => {
    const left = counts.get(stateOf(line)) ?? 0;
    counts.set(stateOf(line), left - 1);
    return left <= 0;
  });
}

/** The content of each menu, header and footer. */
function landmarksIn(lines: Line[]): Map<Line, string[]> {
  const landmarks = new Map<Line, string[]>();
  for (const line of lines) {
    if (!line.landmark) continue;
    if (!landmarks.has(line.landmark)) landmarks.set(line.landmark, []);
    landmarks.get(line.landmark)?.push(contentOf(line));
  }
  return landmarks;
}

/** One for each lease, so that no ref is ever given out twice, whatever becomes of tabs and browsers. */
export class View {
  private readonly refs = new Map<string, string>();
  private readonly identities = new Map<string, string>();
  private count = 0;
  private last: Snapshot | undefined;
  /** The landmarks that the agent has been shown whole. */
  private seen = new Set<string>();

  /** The next page is shown whole. */
  forget(): void {
    this.last = undefined;
    this.seen.clear();
  }

  /** The line that a ref stands for, if the page still has it. */
  byRef(given: string, { tab, lines }: Snapshot): Line {
    const ref = given.replace(/^\[?(ref=)?|\]$/g, "");
    const known = this.identities.get(ref);
    const line = lines.find(({ identity }) => `${tab} ${identity}` === known);
    if (line) return line;
    const why =
      known === undefined
        ? "is not from this connection, and tabs end with theirs"
        : "is stale: its element has changed, is gone, or is in another tab";
    this.last = undefined;
    throw new ToolHostError(
      "ElementNotFound",
      `The ref ${visible(given.slice(0, 40))} ${why}. Use one from a new outline.`,
    );
  }

  /** The one element with this name, or undefined if there is none yet. `suits` prefers those that the action can use. */
  byName(name: string, { lines }: Snapshot, suits: (line: Line) => boolean): Line | undefined {
    const wanted = comparable(name);
    const named = lines.filter(
      (line) =>
        line.element && comparable(line.name).replace(/ ?[*:]+$/, "") === wanted.replace(/ ?[*:]+$/, ""),
    );
    const narrowings = [suits, ({ isControl }: Line) => isControl, ({ isUrgent }: Line) => isUrgent];
    const best = narrowings.reduce((left, test) => (left.some(test) ? left.filter(test) : left), named);
    // Links that lead to one place are as good as each other.
    if (best.length < 2 || best.every(({ url }) => url && !url.startsWith("#") && url === best[0]?.url))
      return best[0];
    throw new ToolHostError(
      "ElementNotFound",
      `${best.length} elements are named ${quoted(name, TEXT_CHARS)}. Use find, and give a ref.`,
    );
  }

  /** What has changed since the page was last shown, or with `whole` or on a new page, its outline. */
  show(page: Snapshot, whole: boolean): string {
    const { last } = this;
    this.last = page;
    const heading = `Page ${quoted(page.title, TEXT_CHARS)} ${visible(sliceWhole(page.url, 0, 300))}`;
    if (!whole && last?.tab === page.tab && last.url === page.url) {
      const [added, removed] = [missingFrom(last.lines, page.lines), missingFrom(page.lines, last.lines)];
      if (added.length + removed.length === 0) return `${heading}\nNothing in the outline changed.`;
      if (added.length <= page.lines.length / 2)
        return [heading, ...this.changes(added, removed, page)].join("\n");
    }
    return [heading, ...this.outline(page, whole)].join("\n");
  }

  find(text: string, page: Snapshot): string {
    const wanted = comparable(text);
    const found = page.lines.filter((line) =>
      comparable(`${line.name}${line.details} ${line.url ?? ""}`).includes(wanted),
    );
    const shown = new Set<Line>();
    for (const line of found.slice(0, MAX_FOUND)) {
      shown.add(line);
      // A row is found for the sake of its controls.
      const from = page.lines.indexOf(line) + 1;
      for (const next of page.lines.slice(from, from + MAX_GONE)) {
        if (!next.isRepeated && !(next.isControl && line.role === "text" && next.y - line.y < 20)) break;
        shown.add(next);
      }
    }
    const around = (line: Line) => {
      const start = Math.max(0, line.name.toLowerCase().indexOf(wanted) - TEXT_CHARS / 2);
      return start > 0 ? `...${sliceWhole(line.name, start, line.name.length)}` : line.name;
    };
    const lines = [...shown].map((line) => {
      const link = line.url ? ` ${visible(line.url.slice(0, TEXT_CHARS))}` : "";
      return (
        this.print({ ...line, name: around(line), depth: 0, isControl: line.element !== undefined }, page) +
        link
      );
    });
    const more = found.length > MAX_FOUND ? `, of which the first ${MAX_FOUND} are` : "";
    return [
      `Found ${counted(found.length, "match", "matches")} for ${quoted(text, TEXT_CHARS)}${more}${lines.length > 0 ? ":" : "."}`,
      ...lines,
    ].join("\n");
  }

  private changes(added: Line[], removed: Line[], page: Snapshot): string[] {
    const kept = new Set(added.map(({ element }) => element));
    const [still, isKept] = [
      new Set(added.map(contentOf)),
      ({ element }: Line) => element && kept.has(element),
    ];
    const gone = removed.filter((line) => !isKept(line) && !line.isRepeated && !still.has(contentOf(line)));
    const names = gone.slice(0, MAX_GONE).map(({ role, name }) => `${role} ${quoted(name, 40)}`);
    const more = gone.length > MAX_GONE ? ` and ${gone.length - MAX_GONE} more` : "";
    // A row's controls mean little without the row.
    const shown = new Set(added);
    const outer: Line[] = [];
    for (const line of page.lines) {
      outer[line.depth] = line;
      if (shown.has(line)) for (const each of outer.slice(0, line.depth)) shown.add(each);
    }
    const lines = page.lines.filter((line) => shown.has(line));
    return [
      ...(gone.length > 0 ? [`Gone: ${names.join(", ")}${more}`] : []),
      ...(added.length > 0 ? ["New or changed:", ...this.bounded(lines, page).text] : []),
    ];
  }

  /** Unless it must be `whole`, a menu that the agent has been shown on an earlier page is only named. */
  private outline(page: Snapshot, whole: boolean): string[] {
    const landmarks = [...landmarksIn(page.lines)].filter(
      ([, content]) => content.length >= MIN_REPEATED_LINES,
    );
    const repeated = new Set(
      landmarks.flatMap(([line, content]) => (!whole && this.seen.has(content.join()) ? line : [])),
    );
    const lines = page.lines
      .filter(({ landmark }) => !landmark || !repeated.has(landmark))
      .map((line) =>
        repeated.has(line) ? { ...line, details: " as before: use its elements by name" } : line,
      );
    const { text, omitted } = this.bounded(lines, page);
    const cut = new Set(omitted.map(({ landmark }) => landmark));
    this.seen = new Set(landmarks.flatMap(([line, content]) => (cut.has(line) ? [] : content.join())));
    return lines.length > 0 ? text : ["The page is empty."];
  }

  /** As many lines as fit: dialogs, then what is in view, then what follows it. */
  private bounded(lines: Line[], page: Snapshot): { text: string[]; omitted: Line[] } {
    const distance = ({ y, isUrgent, landmark }: Line) => {
      if (isUrgent) return 0;
      return (y < 0 ? page.height - 4 * y : Math.max(y, page.height)) + (landmark ? page.height / 2 : 0);
    };
    const chosen = new Set<Line>();
    let room = OUTLINE_CHARS;
    // A long menu must leave room for the page.
    const inMenus = new Set(
      lines.filter(({ landmark, isUrgent }) => landmark && !isUrgent).slice(FIRST_MENU_LINES),
    );
    const rank = (line: Line) => distance(line) + (inMenus.has(line) ? 2 * page.height : 0);
    for (const line of lines.toSorted((a, b) => rank(a) - rank(b))) {
      if ((room -= this.print({ ...line, isControl: false }, page).length + (line.isControl ? 13 : 1)) < 0)
        break;
      chosen.add(line);
    }
    const text = lines.flatMap((line) => (chosen.has(line) ? this.print(line, page) : []));
    const omitted = lines.filter((line) => !chosen.has(line));
    const above = omitted.filter(({ y }) => y < 0).length;
    const note = `[Not shown: ${counted(above, "line")} above and ${omitted.length - above} more. Use scroll, find or read.]`;
    return { text: omitted.length > 0 ? [note, ...text] : text, omitted };
  }

  private print(line: Line, { tab }: Snapshot): string {
    const { role, name, details, depth, isControl, identity } = line;
    const label = [role !== "text" && role, name && quoted(name, TEXT_CHARS)].filter(Boolean).join(" ");
    return `${" ".repeat(depth)}${label}${isControl ? ` [ref=${this.refOf(`${tab} ${identity}`)}]` : ""}${details}`;
  }

  private refOf(identity: string): string {
    if (this.refs.size >= MAX_REFS) for (const map of [this.refs, this.identities]) map.clear();
    const ref = this.refs.get(identity) ?? `e${++this.count}`;
    this.refs.set(identity, ref);
    this.identities.set(ref, identity);
    return ref;
  }
}

/** All of a page's text, uncut. */
export function textOfPage({ lines }: Snapshot): string {
  const read = ({ role, name, details }: Line) => {
    if (role === "heading") return `# ${name}`;
    return ["text", "row", "link", "clickable"].includes(role)
      ? name
      : `[${`${role} ${name}`.trim()}${details}]`;
  };
  return visibleLines(
    lines.flatMap((line) => (line.isRepeated && !line.details ? [] : read(line))).join("\n"),
  );
}
