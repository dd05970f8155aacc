import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type CallContext, shownPath } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import { entriesOf, mayShow } from "./listing.ts";

/** What a listing shows in place of bytes that are not UTF-8. The name that results opens nothing. */
const REPLACEMENT = "\uFFFD";
const MAX_NAMED = 5;
const WAY_OUT = "Use a command, with a wildcard in place of \uFFFD, to read or rename it.";

/** The entry at or above `real` whose stored name is not UTF-8, if its folder's listing would show it. */
async function misnamed(real: string, context: CallContext): Promise<string | undefined> {
  if (!real.includes(REPLACEMENT) || existsSync(real)) return undefined;
  const [folder, name] = [dirname(real), basename(real)];
  if (!existsSync(folder)) return misnamed(folder, context);
  const entries = name.includes(REPLACEMENT) ? await entriesOf(folder).catch(() => []) : [];
  return entries.some((entry) => entry.name === name && mayShow(folder, entry, context)) ? real : undefined;
}

/** The error for a path that is missing only because it has such a name in it. */
export async function misnamedError(real: string, root: string, context: CallContext) {
  const entry = await misnamed(real, context);
  if (entry === undefined) return undefined;
  return new ToolHostError(
    "NameRefused",
    `The name of ${visible(shownPath(root, entry))} is not UTF-8, so file tools cannot open it. ${WAY_OUT}`,
  );
}

/** The first few files that a search had to pass over for their names. */
export class Misnamed {
  private readonly suspects = new Set<string>();

  /** `real` is one that the search wanted, and that policy lets it read. */
  consider(real: string): void {
    if (this.suspects.size < MAX_NAMED && real.includes(REPLACEMENT) && !existsSync(real))
      this.suspects.add(real);
  }

  async note(root: string, context: CallContext): Promise<string | false> {
    const entries = await Promise.all([...this.suspects].map((real) => misnamed(real, context)));
    const names = [...new Set(entries)].flatMap((real) => (real ? visible(shownPath(root, real)) : []));
    return (
      names.length > 0 &&
      `What has a name that is not UTF-8 was skipped, such as ${names.sort().join(", ")}. ${WAY_OUT}`
    );
  }
}
