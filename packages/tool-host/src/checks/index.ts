import { type Exam, fault, fine, note, type Remark } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import {
  isLive,
  loadToolChecks,
  moveAside,
  posixLine,
  regainAccess,
  requireOwnBuild,
  holdsFor,
  type Rule,
  sandboxSupport,
} from "@tool-host/tools";
import { verifyAudit } from "../audit/reading.ts";
import { segmentsIn } from "../audit/segments.ts";
import type { LiveStatus } from "../owner/control.ts";
import { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { checkLinks } from "./links.ts";
import { checkSnapshots } from "./snapshots.ts";
import { checkWorkspaces } from "./workspaces.ts";

function sandboxRemark({ config }: Exam, pairings: Pairing[], live: LiveStatus | undefined): Remark {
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

async function auditRemark({ home }: Exam, { audit }: HostState): Promise<Remark> {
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
function pluginRemarks(exam: Exam, { plugins, bundles }: HostState, pairings: Pairing[]): Remark[] {
  const approved = (exam.read(plugins.path, () => plugins.read().approved) ?? []).filter((approval) =>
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

export async function checkHost(exam: Exam): Promise<void> {
  const state = new HostState(exam.home);
  const { policy, machine } = state;
  const stored = exam.read(state.pairings.path, () => state.pairings.read().pairings);
  const pairings = stored ?? [];
  const rules = exam.read(policy.path, () => ({ given: policy.readStored()?.rules }));
  const paused = exam.read(machine.path, () => machine.read().paused);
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
    exam.check({ id: "state.file", subject: policy.path }, () =>
      rules && !rules.given && pairings.length > 0 ? missing : undefined,
    ),
    checkLinks(exam, state, stored, paused).then((live) =>
      exam.check({ id: "sandbox" }, () => sandboxRemark(exam, pairings, live)),
    ),
    checkWorkspaces(exam, pairings).then(async (folders) =>
      (await loadToolChecks()).checkLanguages(exam, folders.filter(mayServe)),
    ),
    // A long log takes a while, and is none the worse for it.
    exam.check({ id: "audit", level: "note", fix: "tool-host audit verify" }, () => auditRemark(exam, state)),
    checkSnapshots(exam, state),
    exam.check({ id: "plugin" }, () => pluginRemarks(exam, state, pairings)),
  ]);
}
