import { canonicalJson } from "@tool-host/protocol";
import { getNodeValue, type Node, parseTree, visit } from "jsonc-parser";

// jsonc-parser's `modify` will not do: it deletes the comments around what it removes, and moves others to a new entry.

/** Comments by the entry that they stand at, and on which side of it. */
type Comments = Map<string, string[]>;

const ORPHANS = "// The entries that these comments stood at were changed or removed:";

const isContainer = (value: unknown): value is object => typeof value === "object" && value !== null;
const endOf = (node: Node) => node.offset + node.length;

/** An item of a list is known by what it holds, since its index changes when another goes. */
const nameOf = (entry: Node) =>
  canonicalJson(entry.type === "property" ? entry.children?.[0]?.value : getNodeValue(entry));

/** A comment belongs to the entry that ends on its line, or else to the next, or else to the end of its list or object. */
function placeOf(text: string, offset: number, container: Node, path: string): string {
  const entries = container.children ?? [];
  const next = entries.find((entry) => endOf(entry) > offset);
  const inner = next?.type === "property" ? next.children?.[1] : next;
  if (next && inner && inner.offset < offset) return placeOf(text, offset, inner, path + nameOf(next));
  const last = entries.findLast((entry) => endOf(entry) <= offset);
  if (last && !/[\r\n]/.test(text.slice(endOf(last), offset))) return `beside ${path}${nameOf(last)}`;
  return next ? `above ${path}${nameOf(next)}` : `inside ${path}`;
}

function commentsIn(text: string): Comments {
  const comments: Comments = new Map();
  let root: Node | undefined;
  const onComment = (offset: number, length: number) => {
    root ??= parseTree(text, [], { allowTrailingComma: true });
    const isAbove = !root || offset < root.offset;
    const place = isAbove ? "top" : root && offset < endOf(root) ? placeOf(text, offset, root, "") : "bottom";
    const here = comments.get(place) ?? [];
    here.push(text.slice(offset, offset + length).replace(/\r\n?/g, "\n"));
    comments.set(place, here);
  };
  visit(text, { onComment }, { allowTrailingComma: true });
  return comments;
}

function take(comments: Comments, place: string): string[] {
  const found = comments.get(place) ?? [];
  comments.delete(place);
  return found;
}

function print(value: unknown, comments: Comments, path: string, indent: string): string {
  if (!isContainer(value)) return JSON.stringify(value);
  const [isList, entries, deeper] = [Array.isArray(value), Object.entries(value), `${indent}  `];
  const lines = entries.flatMap(([key, inner], at) => {
    const place = path + canonicalJson(isList ? inner : key);
    const entry = (isList ? "" : `${JSON.stringify(key)}: `) + print(inner, comments, place, deeper);
    const beside = [entry + (at < entries.length - 1 ? "," : ""), ...take(comments, `beside ${place}`)];
    // Equal items of a list pool their comments, and nothing can follow a `//` on its line.
    const end = beside.findIndex((part) => part.startsWith("//")) + 1 || beside.length;
    return [...take(comments, `above ${place}`), beside.slice(0, end).join(" "), ...beside.slice(end)];
  });
  const body = [...lines, ...take(comments, `inside ${path}`)].map((line) => `\n${deeper}${line}`).join("");
  return `${isList ? "[" : "{"}${body}${body && `\n${indent}`}${isList ? "]" : "}"}`;
}

/** The text of `json`, with every comment of the `former` text: at its entry, or at the end if that is gone. */
export function withComments(json: string, former: string): string {
  const comments = commentsIn(former);
  if (comments.size === 0) return json;
  const [top, bottom] = [take(comments, "top"), take(comments, "bottom")];
  const body = print(JSON.parse(json), comments, "", "");
  const orphans = [...comments.values()].flat();
  const heading = orphans.length > 0 && !bottom.includes(ORPHANS) ? [ORPHANS] : [];
  return [...top, body, ...bottom, ...heading, ...orphans, ""].join("\n");
}
