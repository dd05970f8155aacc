import { Undo2 } from "lucide-preact";
import type { Requests } from "../../view.ts";
import type { ChangeView } from "../../view/visits.ts";
import { Button } from "../parts/controls.tsx";
import { DiffLines } from "../parts/diff.tsx";
import { Awaited, useAsked } from "./asked.tsx";
import { Paged } from "./pager.tsx";
import type { UndoChoice } from "./undo-dialog.tsx";
import { words } from "./words.ts";

const LINES_ON_A_PAGE = 500;

interface FileChangeProps {
  visit: Requests["changes"];
  change: ChangeView;
  stamp: string;
  choose: (choice: UndoChoice) => void;
}

/** What changed in one file, line by line, and the way to undo just that. */
export function FileChange({ visit, change, stamp, choose }: FileChangeProps) {
  const request = { ...visit, path: { raw: change.raw } };
  return (
    <div class="stack file-change">
      <Awaited {...useAsked("diff", request, { stamp })}>
        {({ diff, noDiff }) =>
          diff === "" ? (
            <small>{noDiff ? words.noDiff[noDiff] : words.noLines}</small>
          ) : (
            <Paged items={diff.split("\n")} size={LINES_ON_A_PAGE}>
              {(lines) => (
                <div
                  class="change-scroller"
                  role="group"
                  aria-label={words.linesOf(change.path)}
                  tabIndex={0}
                >
                  <DiffLines diff={lines.join("\n")} />
                </div>
              )}
            </Paged>
          )
        }
      </Awaited>
      {["restore", "later", "unsure"].includes(change.verdict) && (
        <div class="buttons">
          <Button
            small
            icon={Undo2}
            label={`${words.undoFile}: ${change.path}`}
            act={() => choose({ request })}
          >
            {words.undoFile}
          </Button>
        </div>
      )}
    </div>
  );
}
