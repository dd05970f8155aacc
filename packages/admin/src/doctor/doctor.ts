import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { release, tmpdir, type } from "node:os";
import { join } from "node:path";
import { loadAgentChecks } from "@tool-host/agent";
import { capabilities } from "@tool-host/capabilities";
import { type CapabilityCheck, realPath } from "@tool-host/core";
import { loadHostChecks } from "@tool-host/host";
import { loadHubChecks } from "@tool-host/hub";
import {
  type DoctorRun,
  fault,
  type Finding,
  inDeclaredOrder,
  note,
  REINSTALL,
  VERSION,
} from "@tool-host/platform";
import { messageOf, PROTOCOL_VERSION, randomId, systemCode, throwIfAborted } from "@tool-host/protocol";
import { attributesLibrary, isBarred, sandboxProblem } from "@tool-host/system";
import { type MachineRole, ROLES } from "../roles.ts";
import { checkAutostart } from "./autostart.ts";
import { CheckRunner } from "./run.ts";
import { checkStateFolder } from "./state-folder.ts";

/** All text in it is safe to paste. */
export interface Diagnosis {
  /** No finding is a problem. */
  ok: boolean;
  versions: { toolHost: string; protocol: number; node: string; os: string };
  roles: MachineRole[];
  findings: Finding[];
}

/** The findings that belong to no capability, in the order of a report. */
const FINDING_IDS = [
  "roles",
  "state.permissions",
  "state.file",
  "disk",
  "credentials",
  "proxy",
  "hub.running",
  "hub.port",
  "hub.tls",
  "hub.address",
  "hub.reach",
  "protocol",
  "host.running",
  "pairing",
  "pairing.twin",
  "phone",
  "workspace",
  "audit",
  "snapshots",
  "autostart",
  "attributes",
  "sandbox",
  "skill",
  "mcp-server",
  "provider",
];

export async function loadCapabilityChecks(): Promise<CapabilityCheck[]> {
  const loaded = await Promise.all(capabilities.flatMap((capability) => capability.checks?.() ?? []));
  return loaded.flatMap(({ checks }) => checks);
}

/** Every id, in the order of a report. */
export function findingIds(checks: readonly CapabilityCheck[]): string[] {
  const all: CapabilityCheck[] = [...FINDING_IDS.map((id) => ({ id })), ...checks];
  return [...new Set(inDeclaredOrder(all, ({ id }) => id).map(({ id }) => id))];
}

/** Longer than any role's checks take together. Those have their own deadlines. */
const ROLE_SECONDS = 600;

const CHECKS: Record<MachineRole, (doctor: DoctorRun, checks: CapabilityCheck[]) => Promise<void>> = {
  hub: async (doctor) => (await loadHubChecks()).checkHub(doctor),
  agent: async (doctor, checks) => (await loadAgentChecks()).checkAgent(doctor, checks),
  host: async (doctor, checks) => (await loadHostChecks()).checkHost(doctor, checks),
};

/** A folder with only sockets and leases in it comes of a command that was tried, and makes no role. */
function holdsRole(folder: string): boolean {
  try {
    return readdirSync(folder).some((name) => /\.jsonl?$|^(skills|history)$/.test(name));
  } catch (error) {
    return systemCode(error) !== "ENOENT";
  }
}

function checkTools(doctor: DoctorRun, checks: CapabilityCheck[]): Promise<unknown> {
  const dropped =
    "The add-on for extended attributes does not load, so edits and undo drop them, and ACLs too.";
  return Promise.all([
    ...checks.map((check) => doctor.check(check, (signal) => check.run?.(doctor, signal))),
    doctor.check({ id: "attributes" }, () =>
      process.platform === "win32" || attributesLibrary() ? undefined : fault(dropped, REINSTALL),
    ),
  ]);
}

/** For a machine that is about to be joined. */
function curableSandbox({ config }: DoctorRun) {
  const problem = sandboxProblem(config);
  return problem?.fix === undefined ? undefined : note(`There is no sandbox: ${problem.en}.`, problem.fix);
}

async function checkRoles(doctor: DoctorRun, roles: MachineRole[], checks: CapabilityCheck[]): Promise<void> {
  const guarded = (subject: string, work: () => Promise<unknown>) =>
    doctor.check({ id: "roles", subject, seconds: ROLE_SECONDS }, () => work().then(() => undefined));
  const unused = note(
    `This machine is no hub, agent or host yet: ${doctor.home} holds no role.`,
    'To use another machine: tool-host invite. To share a folder of this one: tool-host join "LINK" --workspace DIR',
  );
  // Every check of a folder that cannot be entered would fail, each with a fix for something else.
  const open = roles.filter((role) => !isBarred(join(doctor.home, role)));
  await Promise.all([
    roles.length === 0 && doctor.check({ id: "roles" }, () => unused),
    roles.length === 0 && doctor.check({ id: "sandbox" }, () => curableSandbox(doctor)),
    existsSync(doctor.home) && checkStateFolder(doctor, roles),
    checkAutostart(doctor, open),
    open.some((role) => role !== "hub") && checkTools(doctor, checks),
    ...open.map((role) => guarded(role, () => CHECKS[role](doctor, checks))),
  ]);
}

/** Checks the roles that the state folder `home` has. It changes nothing and prints nothing. */
export async function runDoctor(home: string, signal?: AbortSignal): Promise<Diagnosis> {
  const roles = ROLES.filter((role) => holdsRole(join(home, role)));
  let [scratch, trouble]: [string, string?] = [join(tmpdir(), `tool-host-doctor-${randomId(8)}`)];
  try {
    scratch = mkdtempSync(scratch);
  } catch (error) {
    trouble = `No temporary folder can be made (${messageOf(error)}).`;
  }
  try {
    const doctor = new CheckRunner(realPath(home), scratch, signal);
    const fix = "Free some space there, or name another: export TMPDIR=DIR";
    await doctor.check({ id: "disk", subject: tmpdir() }, () => (trouble ? fault(trouble, fix) : undefined));
    const checks = await loadCapabilityChecks();
    await checkRoles(doctor, roles, checks);
    throwIfAborted(signal);
    const findings = doctor.findings(findingIds(checks));
    const os = `${type()} ${release()} ${process.arch}`;
    const versions = { toolHost: VERSION, protocol: PROTOCOL_VERSION, node: process.versions.node, os };
    return { ok: findings.every(({ level }) => level !== "problem"), versions, roles, findings };
  } finally {
    if (existsSync(scratch)) rmSync(scratch, { recursive: true, force: true });
  }
}
