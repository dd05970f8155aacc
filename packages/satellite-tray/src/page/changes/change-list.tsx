import { ChevronRight, File, Folder } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ChangeKind, ChangeView } from "../../view/visits.ts";
import { language } from "../language.ts";
import { Tag } from "../parts/display.tsx";
import { Paged } from "./pager.tsx";
import type { Ticks } from "./ticks.ts";
import { type ChangeNode, countOf, KINDS, TOP, treeOf } from "./tree.ts";
import { words } from "./words.ts";

const ROWS_ON_A_PAGE = 50;
/** A folder begins open if the whole list is this short, or if it holds this few. */
const [SHORT_LIST, FEW] = [25, 3];

const TONES = { added: "good", changed: undefined, deleted: "bad" } as const;
const OPPOSITES = { added: "deleted", changed: "changed", deleted: "added" } as const;

interface ListProps {
  changes: readonly ChangeView[];
  /** Says what taking each change back will do, in place of what happened. */
  asRemedies?: boolean;
  ticks?: Ticks;
  /** Some changes are left out, so a folder's box stands only for those that are listed. */
  isFiltered?: boolean;
  /** What a file's row opens to. */
  inside?: (change: ChangeView) => ComponentChildren;
}

type RowProps = ListProps & { isMixed: boolean };

export function KindTag({ change, asRemedy }: { change: ChangeKind; asRemedy?: boolean }) {
  const [result, names] = asRemedy ? [OPPOSITES[change], words.remedies] : [change, words.kinds];
  return <Tag tone={TONES[result]}>{names[change]}</Tag>;
}

/** How many there are of each kind. */
export const Tally = ({ changes, asRemedies }: Pick<ListProps, "changes" | "asRemedies">) => (
  <span class="tally">
    {KINDS.map((kind) => {
      const count = countOf(changes.filter(({ change }) => change === kind));
      const tone = TONES[asRemedies ? OPPOSITES[kind] : kind];
      return count > 0 && <Tag tone={tone}>{(asRemedies ? words.ofRemedy : words.ofKind)(count, kind)}</Tag>;
    })}
  </span>
);

/** `isMixed`: other changes in the list are known to be the assistant's own. */
function notesOn({ type, by, folded, modes, verdict, omission, problem }: ChangeView, isMixed = false) {
  return [
    type === "link" && words.link,
    folded !== undefined && words.gitsOwn,
    modes && words.modes,
    isMixed && by === "command" && verdict === "restore" && words.byCommand,
    (verdict === "later" || verdict === "occupied") && words[verdict],
    problem ? problem[language] : omission && words.omissions[omission],
  ];
}

function TickBox({ node, label, ticks, isFiltered }: ListProps & { node: ChangeNode; label?: string }) {
  if (!ticks) return null;
  const ticked = node.all.filter((change) => ticks.has(change)).length;
  const isAll = ticked === node.all.length;
  return (
    <input
      type="checkbox"
      aria-label={label}
      checked={isAll}
      indeterminate={ticked > 0 && !isAll}
      onChange={() => ticks.set(node.all, !isAll, isFiltered ? undefined : node.raw)}
    />
  );
}

function Row({ node, isAlone, list }: { node: ChangeNode; isAlone: boolean; list: RowProps }) {
  const [{ name, path, raw, own, all, children }, [first]] = [node, node.own];
  const isGroup = children.length > 0;
  const [isOpen, setOpen] = useState(
    isGroup && (isAlone || all.length <= FEW || list.changes.length <= SHORT_LIST),
  );
  const isFile = !isGroup && (first?.type === "file" || first?.type === "link");
  const notes = [...new Set(own.flatMap((change) => notesOn(change, list.isMixed)))].filter(
    (note) => typeof note === "string",
  );
  const folders = all.filter(({ type, folded }) => type === "folder" && folded === undefined).length;
  if (isGroup && folders > 0) notes.push(words.holds(countOf(all) - folders, folders));
  const content = (
    <>
      {isFile ? <File /> : <Folder />}
      <span class="change-name">
        <bdi>{raw === TOP ? words.folderItself : name}</bdi>
        {notes.length > 0 && <small>{words.joined(notes)}</small>}
      </span>
      {isGroup || !first || countOf(own) > 1 ? (
        <Tally changes={all} asRemedies={list.asRemedies} />
      ) : (
        <KindTag change={first.change} asRemedy={list.asRemedies} />
      )}
    </>
  );
  return (
    <li>
      <div class="change">
        <TickBox {...list} node={node} label={raw === TOP ? words.folderItself : path} />
        {isGroup || (isFile && list.inside) ? (
          <button type="button" class="change-body" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {content}
            <ChevronRight />
          </button>
        ) : (
          <span class="change-body">{content}</span>
        )}
      </div>
      {isOpen && (
        <div class="change-inside">
          {isGroup ? <Rows nodes={children} list={list} /> : first && list.inside?.(first)}
        </div>
      )}
    </li>
  );
}

function Rows({ nodes, list }: { nodes: ChangeNode[]; list: RowProps }) {
  return (
    <Paged items={nodes} size={ROWS_ON_A_PAGE}>
      {(shown) => (
        <ul class="change-rows">
          {shown.map((node) => (
            <Row key={node.raw} node={node} isAlone={nodes.length === 1} list={list} />
          ))}
        </ul>
      )}
    </Paged>
  );
}

/** Changes by folder. However many there are, each can be reached, and only a page of each open folder is drawn. */
export function ChangeList(list: ListProps) {
  const top = useMemo(() => treeOf(list.changes), [list.changes]);
  const itself = top.own.length > 0 ? [{ ...top, all: top.own, children: [] }] : [];
  const [count, isMixed] = [countOf(top.all), top.all.some(({ by }) => by === "tool")];
  return (
    <div class="change-list">
      {list.ticks && top.all.length > 1 && (
        <label class="change">
          <TickBox {...list} node={top} />
          <span class="change-body">{list.isFiltered ? words.allMatches(count) : words.all(count)}</span>
        </label>
      )}
      <Rows nodes={[...itself, ...top.children]} list={{ ...list, isMixed }} />
    </div>
  );
}
