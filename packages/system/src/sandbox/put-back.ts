// Giving the owner back what was set aside.
import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { inParent } from "../disk/pinned-folder.ts";
import type { JobStore } from "../jobs/store.ts";
import { identityOf } from "./baseline.ts";
import { areSame, contentsOf, type Part } from "./contents.ts";
import { admit } from "./make-way.ts";
import { setAside, type SetAsideEntry } from "./set-aside.ts";

export { contentsOf };

function make(at: string, { kind, mode, bytes }: Part, flag: "wx" | "r+"): void {
  if (kind === "link") return symlinkSync(bytes, at);
  if (kind === "file") writeFileSync(at, bytes, { flag, mode: 0o600 });
  else if (flag === "wx") mkdirSync(at);
  chmodSync(at, kind === "file" ? mode : mode | 0o700);
}

/**
 * Writes `parts` anew, as they were shown: a command may have changed the renamed entry since, or hold it open. That is
 * removed only if it is still the same. Whatever has the name by now is set aside in its turn.
 */
export async function putBack(entry: SetAsideEntry, parts: Part[], jobs: JobStore): Promise<void> {
  const [{ path, aside, hidden }, [top, ...inner]] = [entry, parts];
  if (!top) return;
  await inParent(path, {}, async (folder, name) => {
    const draftName = `.${randomUUID()}.set-aside${hidden ? "-secret" : ""}`;
    const draft = folder.pinnedPath(draftName);
    try {
      if (top.kind === "link") {
        make(draft.at, top, "wx");
        const identity = identityOf(draft.at);
        if (areSame(parts, contentsOf(draft.real))) await admit([{ path, identity, hidden }], jobs);
      } else {
        if (top.kind === "file") writeFileSync(draft.at, "", { flag: "wx", mode: 0o600 });
        else mkdirSync(draft.at);
        await admit([{ path, blankAt: draft.real, hidden }], jobs);
        make(draft.at, top, "r+");
        for (const part of inner) make(join(draft.at, part.path), part, "wx");
      }
      if (folder.look(name)) await setAside(entry);
      folder.verify();
      renameSync(draft.at, folder.at(name));
    } finally {
      rmSync(draft.at, { recursive: true, force: true });
    }
  });
  if (areSame(parts, contentsOf(aside)))
    await inParent(aside, {}, (folder, name) => rmSync(folder.at(name), { recursive: true, force: true }));
}
