import { requireOwnBuild } from "@tool-host/capabilities/plugins";
import { holdsFor, isLive, posixLine, type Rule } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { loadToolChecks, moveAside, regainAccess, sandboxSupport } from "@tool-host/system";
import { verifyAudit } from "../audit/reading.ts";
import { segmentsIn } from "../audit/segments.ts";
import type { LiveStatus } from "../owner/control.ts";
import { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { checkLinks } from "./links.ts";
import { checkSnapshots } from "./snapshots.ts";
import { checkWorkspaces } from "./workspaces.ts";

function sandboxRemark(
  { config }: DoctorRun,
  pairings: Pairing[],
  live: LiveStatus | undefined,
): CheckResult {
  const support = sandboxSupport(config);
  // The running host's word counts: a service may be denied what this terminal is allowed.
  const problem = live?.sandbox ? live.sandbox.problem : support.works ? undefined : support.because;
  if (problem === undefined) return fine("Commands can be confined.");
  const user = pairings.find(({ mode }) => mode === "sandbox");
  if (!user) return note(`There is no sandbox, and no pairing needs one: ${problem}.`);
  const leave = posixLine(["tool-host", "policy", "mode", "workspace", "--pairing", user.agent.id]);
  return fault(
    `${user.agent.name} is in sandbox mode, and there is no sandbox: ${problem}.`,
    `See to that, or have commands approved one by one: ${leave}`,
  );
}

async function auditRemark({ home }: DoctorRun, { audit }: HostState): Promise<CheckResult> {
  const { entries, problem } = await verifyAudit(audit);
  if (problem === undefined)
    return fine(`The audit log is intact, with ${entries} ${entries === 1 ? "entry" : "entries"}.`);
  const files = [...segmentsIn(audit.folder).map(({ path }) => path), audit.path, audit.headPath];
  const aside = files.map((path) => moveAside(path)).join("; ");
  return fault(
    problem,
    regainAccess(home, files) ?? `Find out who changed it. To keep it and begin a new log: ${aside}`,
  );
}

/** A bundle that is not here is sent again, so only one that cannot run on this machine is at fault. */
function pluginRemarks(
  doctor: DoctorRun,
  { plugins, bundles }: HostState,
  pairings: Pairing[],
): CheckResult[] {
  const approved = (doctor.read(plugins.path, () => plugins.read().approved) ?? []).filter((approval) =>
    pairings.some(({ pairingId }) => pairingId === approval.pairingId),
  );
  return approved.map(({ name: subject, version, fingerprint }) => {
    try {
      requireOwnBuild(subject, bundles.find(fingerprint)?.builds ?? []);
      return { subject, ...fine(`Version ${version} is approved.`) };
    } catch (error) {
      return {
        subject,
        ...fault(messageOf(error), `tool-host approvals withdraw ${fingerprint.slice(0, 12)}`),
      };
    }
  });
}

const forbidsServers = (rule: Rule) =>
  rule.decision === "deny" &&
  isLive(rule, Date.now()) &&
  ["tool LSP", "group lsp"].includes(`${rule.kind} ${rule.match}`);

export async function checkHost(doctor: DoctorRun): Promise<void> {
  const state = new HostState(doctor.home);
  const { policy, machine } = state;
  const stored = doctor.read(state.pairings.path, () => state.pairings.read().pairings);
  const pairings = stored ?? [];
  const rules = doctor.read(policy.path, () => ({ given: policy.readStored()?.rules }));
  const paused = doctor.read(machine.path, () => machine.read().paused);
  const mayServe = (folder: string) =>
    pairings.some(
      ({ pairingId, mode, workspaces }) =>
        mode !== "read-only" &&
        workspaces.some(({ path }) => path === folder) &&
        !rules?.given?.some((rule) => holdsFor(rule, pairingId) && forbidsServers(rule)),
    );
  const missing = fault(
    `${policy.path} is missing, so everything is denied.`,
    "Restore it, or start again with no rules: tool-host setup",
  );

  await Promise.all([
    doctor.check({ id: "state.file", subject: policy.path }, () =>
      rules && !rules.given && pairings.length > 0 ? missing : undefined,
    ),
    checkLinks(doctor, state, stored, paused).then((live) =>
      doctor.check({ id: "sandbox" }, () => sandboxRemark(doctor, pairings, live)),
    ),
    checkWorkspaces(doctor, pairings).then(async (folders) =>
      (await loadToolChecks()).checkLanguages(doctor, folders.filter(mayServe)),
    ),
    // A long log takes a while, and is none the worse for it.
    doctor.check({ id: "audit", level: "note", fix: "tool-host audit verify" }, () =>
      auditRemark(doctor, state),
    ),
    checkSnapshots(doctor, state),
    doctor.check({ id: "plugin" }, () => pluginRemarks(doctor, state, pairings)),
  ]);
}
