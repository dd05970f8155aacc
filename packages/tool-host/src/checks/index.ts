import {
  type CapabilityCheck,
  counted,
  holdsFor,
  isLive,
  posixLine,
  type Rule,
  subjectOf,
  type Tool,
} from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { loadSnapshotChecks } from "@tool-host/snapshots";
import { moveAside, regainAccess, sandboxProblem } from "@tool-host/system";
import { verifyAudit } from "../audit/reading.ts";
import { filesOf, whyUnwritable } from "../audit/repair.ts";
import type { LiveStatus } from "../owner/control.ts";
import { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { checkLinks } from "./links.ts";
import { checkWorkspaces } from "./workspaces.ts";

function sandboxResult({ config }: DoctorRun, pairings: Pairing[], live?: LiveStatus): CheckResult {
  const own = sandboxProblem(config);
  // The running host's word counts: a service may be denied what this terminal is allowed.
  const problem = live?.sandbox ? live.sandbox.problem : own?.en;
  if (problem === undefined) return fine("Commands can be confined.");
  const user = pairings.find(({ mode }) => mode === "sandbox");
  if (!user) return note(`There is no sandbox, and no pairing needs one: ${problem}.`, own?.fix);
  const leave = posixLine(["tool-host", "policy", "mode", "workspace", "--pairing", user.agent.id]);
  return fault(
    `${user.agent.name} is in sandbox mode, and there is no sandbox: ${problem}.`,
    own?.fix ?? `See to that, or have commands approved one by one: ${leave}`,
  );
}

async function auditResult({ home }: DoctorRun, { audit }: HostState): Promise<CheckResult> {
  const { entries, problem } = await verifyAudit(audit);
  const unwritable = problem === undefined && whyUnwritable(audit);
  if (unwritable)
    return fault(
      `Every call is refused: ${unwritable.message}`,
      `Make it writable: ${posixLine(["chmod", "u+w", audit.path, audit.headPath])}`,
    );
  if (problem === undefined)
    return fine(`The audit log is intact, with ${counted(entries, "entry", "entries")}.`);
  const files = filesOf(audit);
  const aside = files.map((path) => moveAside(path)).join("; ");
  return fault(
    problem,
    regainAccess(home, files) ?? `Find out who changed it. To keep it and begin a new log: ${aside}`,
  );
}

function denies(rule: Rule, tool: Tool): boolean {
  const { name, group } = subjectOf(tool);
  const names = [`tool ${name}`, `group ${group}`].includes(`${rule.kind} ${rule.match}`);
  return names && rule.decision === "deny" && isLive(rule, Date.now());
}

export async function checkHost(doctor: DoctorRun, checks: readonly CapabilityCheck[]): Promise<void> {
  const state = new HostState(doctor.home);
  const { policy, machine } = state;
  const stored = doctor.read(state.pairings.path, () => state.pairings.read().pairings);
  const pairings = stored ?? [];
  const rules = doctor.read(policy.path, () => ({ given: policy.readStored()?.rules }));
  const paused = doctor.read(machine.path, () => machine.read().paused);
  const phone = doctor.read(state.phone.path, () => state.phone.read().phone);
  const checkCapabilities = (usable: string[]) => {
    const workspaces = pairings.flatMap(({ pairingId, mode, workspaces: shared }) => {
      const own = rules?.given?.filter((rule) => holdsFor(rule, pairingId)) ?? [];
      const terms = { mode, denies: (tool: Tool) => own.some((rule) => denies(rule, tool)) };
      return shared.filter(({ path }) => usable.includes(path)).map(({ path }) => ({ path, ...terms }));
    });
    return Promise.all(
      checks.map((check) =>
        doctor.check(check, (signal) => check.onHost?.(doctor, signal, { state, pairings, workspaces })),
      ),
    );
  };
  const missing = fault(
    `${policy.path} is missing, so everything is denied.`,
    "Restore it, or start again with no rules: tool-host setup",
  );

  await Promise.all([
    doctor.check({ id: "state.file", subject: policy.path }, () =>
      rules && !rules.given && pairings.length > 0 ? missing : undefined,
    ),
    checkLinks(doctor, state, stored, paused).then((live) =>
      Promise.all([
        doctor.check({ id: "sandbox" }, () => sandboxResult(doctor, pairings, live)),
        phone &&
          import("../phone/check.ts").then(({ checkPhone }) => checkPhone(doctor, state, phone, live?.phone)),
      ]),
    ),
    checkWorkspaces(doctor, state, pairings).then(checkCapabilities),
    // A long log takes a while, and is none the worse for it.
    doctor.check({ id: "audit", level: "note", fix: "tool-host audit verify" }, () =>
      auditResult(doctor, state),
    ),
    loadSnapshotChecks().then(({ checkSnapshots }) => checkSnapshots(doctor, state)),
  ]);
}
