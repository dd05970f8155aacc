import type { JobStore } from "../jobs/store.ts";
import { isWithin, type Located } from "../paths/locate.ts";
import { pathJudge, type Situation } from "../policy/decide.ts";
import { comparable } from "../policy/name-list.ts";
import { selfRunningKind } from "../policy/self-running-names.ts";
import type { Touch } from "../policy/touch.ts";
import { Guard } from "./guard.ts";

/**
 * Before an approved write of a protected file. A running sandbox would have no mount on the new file, and a sweep
 * could not tell the file from one of that sandbox's making.
 */
export async function makeWayFor(
  touches: Iterable<Touch>,
  situation: Situation,
  jobs?: JobStore,
): Promise<void> {
  const { root } = situation;
  const why = "a protected file was about to be written, with approval";
  const allows = pathJudge(situation);
  const isProtected = (path: Located) =>
    isWithin(root, path.real) &&
    selfRunningKind(comparable(path.real)) !== "generated" &&
    !allows("write", path);
  let open: Set<string> | undefined;
  for (const touch of touches) {
    if (touch.kind === "write" && isProtected(touch.path)) {
      if ((open ??= await Guard.of(root).leftOpen(situation)).has(touch.path.real)) continue;
      // A job's sandbox has a guard of its own, in its keeper.
      const ending = jobs?.endAll(
        (job) => job.confined && (isWithin(job.root, root) || isWithin(root, job.root)),
        why,
      );
      await Promise.all([Guard.of(root).endAll(why), ending]);
      return;
    }
  }
}
