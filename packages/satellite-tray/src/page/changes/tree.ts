import type { ChangeView } from "../../view/visits.ts";

export const KINDS = ["added", "changed", "deleted"] as const;

/** The shared folder itself. It also stands for what was changed outside it. */
export const TOP = ".";

const parentOf = (path: string) => (path.lastIndexOf("/") > 0 ? path.slice(0, path.lastIndexOf("/")) : TOP);

/** The path, and each folder that it is in. */
export const lineageOf = (path: string): string[] =>
  path === TOP ? [TOP] : [path, ...lineageOf(parentOf(path))];

/** Git's own files are listed as one change, and counted as many. */
export const countOf = (changes: readonly ChangeView[]) =>
  changes.reduce((sum, { folded = 1 }) => sum + folded, 0);

/** A changed path, or a folder with changes in it. */
export interface ChangeNode {
  raw: string;
  path: string;
  /** From the node above it. Folders that hold nothing but the next one share a node. */
  name: string;
  own: ChangeView[];
  /** Its own, and all below it. */
  all: ChangeView[];
  children: ChangeNode[];
}

const byName = new Intl.Collator(undefined, { numeric: true });

function tidy(node: ChangeNode): ChangeNode {
  const isGroup = ({ children }: ChangeNode) => Number(children.length > 0);
  const children = node.children
    .map(tidy)
    .sort((a, b) => isGroup(b) - isGroup(a) || byName.compare(a.name, b.name));
  const [only] = children;
  const isPassage =
    node.raw !== TOP && node.own.length === 0 && children.length === 1 && only && isGroup(only);
  return isPassage ? { ...only, name: `${node.name}/${only.name}` } : { ...node, children };
}

export function treeOf(changes: readonly ChangeView[]): ChangeNode {
  const nodes = new Map<string, ChangeNode>();
  function nodeAt(raw: string, path: string): ChangeNode {
    let node = nodes.get(raw);
    if (node) return node;
    const name = parentOf(raw) === TOP ? path : path.slice(path.lastIndexOf("/") + 1);
    nodes.set(raw, (node = { raw, path, name, own: [], all: [], children: [] }));
    if (raw !== TOP) nodeAt(parentOf(raw), parentOf(path)).children.push(node);
    return node;
  }
  for (const change of changes) {
    nodeAt(change.raw, change.path).own.push(change);
    for (const folder of lineageOf(change.raw)) nodes.get(folder)?.all.push(change);
  }
  return tidy(nodeAt(TOP, TOP));
}

const plain = (text: string) => text.normalize("NFC").toLowerCase();

/** Those whose path has each word of `query`. */
export function search(changes: readonly ChangeView[], query: string): ChangeView[] {
  const parts = plain(query).replaceAll("\\", "/").split(/\s+/);
  return changes.filter(({ path }) => {
    const text = plain(path).replaceAll("\\", "/");
    return parts.every((part) => text.includes(part));
  });
}
