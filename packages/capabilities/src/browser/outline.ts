// From Playwright's accessibility tree to lines, one for each thing that a reader would name.
import { hash } from "node:crypto";
import { clipped } from "@tool-host/core";
import { visible } from "@tool-host/protocol";

export interface AriaNode {
  role: string;
  name?: string;
  text?: string;
  /** Playwright's. It changes with the element's role, its name and its document. */
  ref?: string;
  cursor?: string;
  url?: string;
  placeholder?: string;
  box?: { y: number; height: number };
  children?: (AriaNode | string)[];
  [state: string]: unknown;
}

export interface Line {
  /** `text` for plain text. */
  role: string;
  name: string;
  /** What follows the ref: states, a field's value, a list's options. */
  details: string;
  depth: number;
  /** From the top of the viewport. */
  y: number;
  /** Playwright's ref. */
  element?: string;
  /** Equal in two trees only for one element that still stands for the same thing. */
  identity?: string;
  isControl?: boolean;
  /** Its text is also in the line of the paragraph or row above. */
  isRepeated?: boolean;
  /** The menu, header or footer that it is in. */
  landmark?: Line;
  /** It is in a dialog or an alert. */
  isUrgent?: boolean;
  url?: string;
}

const roles = (list: string) => new Set(list.split(" "));
/** It marks an element that can be edited. No site uses it, and Playwright would drop the text of a `textbox`. */
export const EDITOR_ROLE = "marquee";
const FIELDS = roles(`textbox searchbox spinbutton slider combobox ${EDITOR_ROLE}`);
const CONTROLS = roles(
  "link button checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem listbox",
);
const LANDMARKS = roles("navigation banner contentinfo");
const URGENT = roles("dialog alertdialog alert status");
/** These get a line, whatever is in them. */
const NAMED = roles("heading img iframe row progressbar");
/** These end a run of text. */
const BLOCKS = roles("paragraph listitem article blockquote term definition");
const ROWS = roles("row listitem");
const STATES = ["checked", "selected", "expanded", "pressed", "disabled", "invalid"];

const MAX_OPTIONS = 15;
const MAX_VALUE_CHARS = 100;

type Child = AriaNode | string;

const childrenOf = (node: AriaNode): Child[] => node.children ?? (node.text ? [node.text] : []);
const isNode = (child: Child) => typeof child !== "string";
const isControl = (node: AriaNode) =>
  FIELDS.has(node.role) || CONTROLS.has(node.role) || node.cursor === "pointer";
const hasLine = (node: AriaNode) =>
  isControl(node) ||
  LANDMARKS.has(node.role) ||
  URGENT.has(node.role) ||
  (NAMED.has(node.role) && (node.role !== "img" || Boolean(node.name)));

/** What a person would read there. A field's value is no part of it. */
function textOf(child: Child): string {
  if (typeof child === "string") return child;
  if (FIELDS.has(child.role)) return "";
  const inner = childrenOf(child).map(textOf).filter(Boolean).join(" ");
  return inner || (child.name ?? "");
}

/** As `textOf`, without the buttons and the like, which every row of a list has. */
function contentOf(child: Child): string {
  if (typeof child === "string") return child;
  if (FIELDS.has(child.role) || (CONTROLS.has(child.role) && child.role !== "link")) return "";
  return (
    childrenOf(child).map(contentOf).filter(Boolean).join(" ") || (child.children ? "" : (child.name ?? ""))
  );
}

export const quoted = (text: string, most: number) =>
  `"${visible(clipped(text, most)).replaceAll('"', '\\"')}"`;

const optionsOf = (node: AriaNode): AriaNode[] =>
  childrenOf(node)
    .filter(isNode)
    .flatMap((child) => (child.role === "option" ? [child] : optionsOf(child)));

/** A native list, whose options cannot be clicked. */
const isSelect = (node: AriaNode) => node.role === "combobox" && optionsOf(node).length > 0;

function detailsOf(node: AriaNode): string {
  const states = STATES.flatMap((state) =>
    node[state] ? ` ${state}${node[state] === "mixed" ? "=mixed" : ""}` : [],
  ).join("");
  if (!isSelect(node)) {
    const hint = /^(YYYY|HH:MM)/.test(node.placeholder ?? "") && node.name ? ` (${node.placeholder})` : "";
    const value = FIELDS.has(node.role) ? childrenOf(node).map(textOf).join(" ") : "";
    return visible(hint.slice(0, 20)) + (value ? `${states} = ${quoted(value, MAX_VALUE_CHARS)}` : states);
  }
  const options = optionsOf(node);
  const names = (some: AriaNode[]) => some.map(({ name = "" }) => quoted(name, MAX_VALUE_CHARS)).join(" ");
  const more = options.length > MAX_OPTIONS ? ` and ${options.length - MAX_OPTIONS} more` : "";
  return `${states} = ${names(options.filter(({ selected }) => selected))} of ${names(options.slice(0, MAX_OPTIONS))}${more}`;
}

interface Ancestry {
  node: AriaNode;
  outer?: Ancestry;
}

type Place = Pick<Line, "depth" | "y" | "landmark" | "isUrgent" | "isRepeated"> & {
  within?: Ancestry;
  /** Boxes in a frame are counted from that frame. */
  top: number;
  /** A control above has the text in its name. */
  isNamed?: boolean;
};

class Outliner {
  readonly lines: Line[] = [];
  private readonly ancestries = new Map<Line, Ancestry | undefined>();
  private readonly contexts = new Map<AriaNode, string>();
  private readonly plain = new Map<AriaNode, boolean>();

  visit(child: Child, around: Place): void {
    if (typeof child === "string") return this.addText(child, around);
    const place = {
      ...around,
      y: child.box ? around.top + child.box.y : around.y,
      within: { node: child, outer: around.within },
    };
    if (hasLine(child)) return this.addElement(child, place);
    if (this.isPlain(child)) return this.addText(textOf(child), place, child);
    if (child.role === "paragraph") this.addText(textOf(child), place, child);
    const inner = child.role === "paragraph" ? { ...place, isNamed: true, isRepeated: true } : place;
    for (const each of childrenOf(child)) this.visit(each, inner);
  }

  /** A digest of the text of its row. If it has twins, any element around it that has text counts as one. */
  contextOf(line: Line, hasTwins: boolean): string {
    for (let around = this.ancestries.get(line)?.outer; around; around = around.outer) {
      const { node } = around;
      if (!hasTwins && !ROWS.has(node.role)) continue;
      const text = this.contexts.get(node) ?? contentOf(node);
      this.contexts.set(node, text);
      if (text && text !== line.name) return text.length > 40 ? this.shortened(node, text) : text;
    }
    return "";
  }

  private shortened(node: AriaNode, text: string): string {
    const digest = hash("sha1", text);
    this.contexts.set(node, digest);
    return digest;
  }

  /** Whether all that is in it reads as one run of text. */
  private isPlain(node: AriaNode): boolean {
    const isPlain =
      this.plain.get(node) ??
      childrenOf(node).every(
        (child) => !isNode(child) || (!hasLine(child) && !BLOCKS.has(child.role) && this.isPlain(child)),
      );
    this.plain.set(node, isPlain);
    return isPlain;
  }

  private addText(text: string, place: Place, node?: AriaNode): void {
    if (place.isNamed || !/[^\s|·•,]/.test(text)) return;
    this.add({ role: "text", name: text, details: "", element: node?.ref }, place);
  }

  private addElement(node: AriaNode, place: Place): void {
    const { ref: element, url } = node;
    const role = node.role === EDITOR_ROLE ? "textbox" : node.role;
    const children = childrenOf(node);
    const isGroup =
      role === "iframe" ||
      role === "listbox" ||
      LANDMARKS.has(role) ||
      (URGENT.has(role) && !this.isPlain(node));
    const cells = () => children.map(textOf).join(" | ");
    const name = role === "row" ? cells() : (node.name ?? node.placeholder ?? (isGroup ? "" : textOf(node)));
    const shownRole = isControl(node) && !FIELDS.has(role) && !CONTROLS.has(role) ? "clickable" : role;
    if (URGENT.has(role) && !isGroup && !textOf(node)) return;
    const isUrgent = place.isUrgent ?? (URGENT.has(role) || undefined);
    const said = URGENT.has(role) && !isGroup ? textOf(node) : name;
    const line = this.add(
      {
        role: shownRole,
        name: said,
        details: detailsOf(node),
        element,
        url,
        isControl: isControl(node) && element !== undefined,
      },
      { ...place, isUrgent },
    );
    if (isSelect(node) || (FIELDS.has(role) && !children.filter(isNode).some(hasLine))) return;
    // A label may say less than what it labels.
    const isNamed = !isGroup && (role === "row" || said.includes(textOf(node)));
    const inner: Place = {
      ...place,
      depth: place.depth + 1,
      top: role === "iframe" ? place.y : place.top,
      landmark: place.landmark ?? (LANDMARKS.has(role) ? line : undefined),
      isUrgent,
      isNamed,
      isRepeated: isNamed,
    };
    for (const child of children)
      if (!isNamed || !isNode(child) || child.role !== "img") this.visit(child, inner);
  }

  private add(
    own: Pick<Line, "role" | "name" | "details" | "element" | "url" | "isControl">,
    place: Place,
  ): Line {
    const { depth, y, landmark, isUrgent, isRepeated, within } = place;
    const line = { ...own, depth, y, landmark, isUrgent, isRepeated };
    this.ancestries.set(line, within);
    this.lines.push(line);
    return line;
  }
}

const labelOf = ({ role, name }: Line) => `${role} ${name}`;

export function outlineOf(tree: Child[]): Line[] {
  const outliner = new Outliner();
  for (const node of tree) outliner.visit(node, { depth: 0, y: 0, top: 0 });
  const all = outliner.lines;
  const isLabel = (line: Line, at: number) =>
    line.role === "text" &&
    [all[at - 1], all[at + 1]].some(
      (beside) => beside?.isControl && beside.role !== "link" && beside.name === line.name,
    );
  // A hidden control whose label stands in for it.
  const isHidden = ({ role, name, element }: Line, at: number) =>
    !element &&
    [all[at - 1], all[at + 1]].some(
      (beside) => beside?.element && beside.role === role && (beside.name === name || !name),
    );
  const lines = all.filter((line, at) => !isLabel(line, at) && !isHidden(line, at));
  const counts = new Map<string, number>();
  for (const label of lines.map(labelOf)) counts.set(label, (counts.get(label) ?? 0) + 1);
  for (const line of lines) {
    if (!line.element) continue;
    // A list that is drawn anew may give one row's Delete button to the next row.
    const leadsTo = line.url && !/^(#|javascript:)/.test(line.url) ? line.url : undefined;
    const context =
      leadsTo ?? (line.role === "text" ? "" : outliner.contextOf(line, counts.get(labelOf(line)) !== 1));
    line.identity = `${line.element} ${labelOf(line)} ${context}`;
  }
  return lines;
}

/** Takes the values of password fields out of a tree. What holds such a field may have the value in its name too. */
export function hideSecrets(tree: Child[], secrets: string[]): Child[] {
  const hide = (node: AriaNode): { node: AriaNode; held: string[] } => {
    const held: string[] = [];
    const children = childrenOf(node).map((child) => {
      if (!isNode(child))
        return FIELDS.has(node.role) && secrets.includes(child) ? (held.push(child), "(hidden)") : child;
      const hidden = hide(child);
      held.push(...hidden.held);
      return hidden.node;
    });
    const name = FIELDS.has(node.role)
      ? node.name
      : held.reduce((rest, secret) => rest?.replaceAll(secret, "(hidden)"), node.name);
    return { node: { ...node, name, text: undefined, children }, held };
  };
  return secrets.length > 0 ? childrenOf(hide({ role: "", children: tree }).node) : tree;
}
