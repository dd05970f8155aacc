import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ChangeView } from "../../view.ts";
import { useWords } from "../context.ts";

const OPPOSITES = { added: "deleted", changed: "changed", deleted: "added" };

function Row(props: ChangeView & Pick<Props, "asRemedies">) {
  const { change, type, path, folded, modes, verdict, omission, problem, asRemedies } = props;
  const { undo: words } = useWords();
  const notes = [
    type === "link" && words.link,
    folded !== undefined && words.folded(folded),
    modes && words.modes(...modes),
    omission ? words.omissions[omission] : verdict !== "restore" && words.verdicts[verdict],
  ].filter(Boolean);
  return (
    <span class="change">
      {asRemedies && verdict === "restore" ? (
        <span class={`tag ${OPPOSITES[change]}`}>{words.remedies[change]}</span>
      ) : (
        <span class={`tag ${change}`}>{words.kinds[change]}</span>
      )}
      <span>
        <bdi class="subject">{type === "folder" ? `${path}/` : path}</bdi>
        {notes.length > 0 && <small>{notes.join(" ")}</small>}
        {problem !== undefined && <small lang="en">{problem}</small>}
      </span>
    </span>
  );
}

function Opening({ change, children }: { change: ChangeView; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Row {...change} />
      </summary>
      {isOpen && <div class="stack">{children}</div>}
    </details>
  );
}

interface Props {
  changes: ChangeView[];
  more?: number;
  /** Says what taking each change back will do, in place of what happened. */
  asRemedies?: boolean;
  /** Gives a tick box to each change that the owner may choose to take back or not. */
  ticks?: { of: (change: ChangeView) => boolean; set: (change: ChangeView, isTicked: boolean) => void };
  /** What a file's row opens to. */
  inside?: (change: ChangeView) => ComponentChildren;
}

export function ChangeList({ changes, more = 0, asRemedies, ticks, inside }: Props) {
  const { undo: words } = useWords();
  if (changes.length === 0) return <small>{words.noChanges}</small>;
  return (
    <ul class="changes">
      {changes.map((change) => (
        <li
          key={`${change.change} ${change.raw} ${change.folded === undefined ? "" : change.verdict + change.by}`}
        >
          {ticks && ["restore", "unticked", "unsure"].includes(change.verdict) ? (
            <label>
              <input
                type="checkbox"
                checked={ticks.of(change)}
                onChange={({ currentTarget }) => ticks.set(change, currentTarget.checked)}
              />
              <Row {...change} asRemedies={asRemedies} />
            </label>
          ) : inside && (change.type === "file" || change.type === "link") ? (
            <Opening change={change}>{inside(change)}</Opening>
          ) : (
            <Row {...change} asRemedies={asRemedies} />
          )}
        </li>
      ))}
      {more > 0 && <li class="muted">{words.more(more)}</li>}
    </ul>
  );
}
