import {
  comparable,
  type Effect,
  isPathEffect,
  isWithin,
  type Located,
  pathJudge,
  type PolicyContext,
  selfRunningKind,
} from "@tool-host/core";
import type { JobStore } from "../jobs/store.ts";
import { Guard } from "./guard.ts";

/**
 * Before an approved write of a protected file. A running sandbox would have no mount on the new file, and a sweep
 * could not tell the file from one of that sandbox's making.
 */
export async function makeWayFor(
  effects: Iterable<Effect>,
  policy: PolicyContext,
  jobs?: JobStore,
): Promise<void> {
  const { root } = policy;
  const why = "a protected file was about to be written, with approval";
  const allows = pathJudge(policy);
  const isProtected = (path: Located) =>
    isWithin(root, path.real) &&
    selfRunningKind(comparable(path.real)) !== "generated" &&
    !allows("write", path);
  let open: Set<string> | undefined;
  for (const effect of effects) {
    if (isPathEffect(effect) && effect.kind === "write" && isProtected(effect.path)) {
      if ((open ??= await Guard.of(root).leftOpen(policy)).has(effect.path.real)) continue;
      // A job's sandbox has a guard of its own, in its supervisor.
      const ending = jobs?.endAll(
        (job) => job.confined && (isWithin(job.root, root) || isWithin(root, job.root)),
        why,
      );
      await Promise.all([Guard.of(root).endAll(), ending]);
      return;
    }
  }
}
