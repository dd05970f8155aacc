import { describeRule, isLive, type Rule } from "@tool-host/core";
import { type DoctorRun, note } from "@tool-host/platform";
import { pathMiss } from "../owner/rule-misses.ts";
import { HostState } from "../state/host-state.ts";

/** Only notes, since a rule may be there for a path that does not exist yet. */
export async function checkRules(doctor: DoctorRun, folders: string[]): Promise<void> {
  const { policy } = new HostState(doctor.home);
  let rules: Rule[];
  try {
    rules = policy.read().rules.filter((rule) => isLive(rule, Date.now()));
  } catch {
    return; // The file's own finding says why.
  }
  await doctor.check({ id: "state.file", subject: policy.path }, () =>
    rules.flatMap((rule) => {
      const miss = pathMiss(rule, folders);
      const fix = "If that is not meant, set it anew with tool-host policy path, and unset this one.";
      return miss === undefined ? [] : note(`The rule "${describeRule(rule)}" may miss. ${miss}`, fix);
    }),
  );
}
