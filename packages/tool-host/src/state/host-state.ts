import { hostname } from "node:os";
import { join } from "node:path";
import { builtinTools, capabilities, effectKinds } from "@tool-host/capabilities";
import {
  type Effect,
  holdsFor,
  type HostEnvironment,
  type HostService,
  judgeSite,
  type LastingApprovals,
  type LeaseContext,
  type PolicyContext,
  readLine,
  realPath,
  type Rule,
  type Site,
} from "@tool-host/core";
import { Config, Credentials, StateFile } from "@tool-host/platform";
import {
  Identity,
  messageOf,
  ownerWordsOf,
  orUndefined,
  type Revocation,
  toName,
  ToolHostError,
} from "@tool-host/protocol";
import {
  hubsOf,
  JobStore,
  type SandboxProblem,
  sandboxProblem,
  sandboxSupport,
  withHubs,
} from "@tool-host/system";
import * as z from "zod";
import { AuditLog } from "../audit/audit-log.ts";
import { type Pairing, StoredPairings, type Workspace } from "./pairing.ts";
import { type Phone, PHONE_APPROVAL_SECONDS, StoredPhone } from "./phone.ts";
import { checkedRule, ruleProblem } from "./rule-check.ts";
import { placeRule } from "./rule-places.ts";
import { StopMark } from "./stop-mark.ts";

const Machine = z.strictObject({ name: z.string(), paused: z.boolean() });

const Policy = z.strictObject({ rules: z.array(checkedRule(ruleProblem)) });

/** The files of the workspace machine, which the running host and the owner's commands share. */
export class HostState implements HostEnvironment {
  /** The real path of the whole state folder. */
  readonly home: string;
  readonly folder: string;
  readonly controlPath: string;
  readonly bridgePath: string;
  readonly leasesFolder: string;
  readonly snapshotsFolder: string;
  readonly config: Config;
  readonly credentials: Credentials;
  readonly audit: AuditLog;
  readonly machine: StateFile<z.infer<typeof Machine>>;
  readonly pairings: StateFile<StoredPairings>;
  readonly policy: StateFile<z.infer<typeof Policy>>;
  readonly phone: StateFile<StoredPhone>;
  readonly jobs: JobStore;
  readonly stopMark: StopMark;
  readonly builtinTools = builtinTools;
  readonly services: HostService[] = [];
  /** By the id of their capability. */
  readonly approvals = new Map<string, LastingApprovals>();

  /** Pairings that the owner has told this process are over, whether or not that could be stored. */
  readonly cutOff = new Set<string>();
  /** Where this process serves the owner's window. No agent reaches them. */
  readonly ownPorts = new Set<number>();
  private readonly timings = new Map<string, number>();

  /** `notify` is given things that the owner should be told along the way. */
  constructor(
    home: string,
    readonly notify: (notice: string) => void = () => undefined,
  ) {
    this.home = realPath(home);
    const folder = (this.folder = join(this.home, "host"));
    const file = <T extends object>(name: string, schema: z.ZodType<T>, initial: () => T) =>
      new StateFile(join(folder, name), { version: 1, schema }, initial);
    this.controlPath = join(folder, "control.sock");
    this.bridgePath = join(folder, "bridge.sock");
    this.stopMark = new StopMark(folder);
    this.leasesFolder = join(folder, "leases");
    this.snapshotsFolder = join(folder, "snapshots");
    this.config = new Config(this.home, capabilities);
    this.credentials = new Credentials(folder, notify);
    this.audit = new AuditLog(folder, () => this.config.get("auditMaxBytes"));
    this.machine = file("machine.json", Machine, () => ({ name: toName(hostname(), "host"), paused: false }));
    this.pairings = file("pairings.json", StoredPairings, () => ({ pairings: [], unsent: [] }));
    this.policy = file("policy.json", Policy, () => ({ rules: [] }));
    this.phone = file<StoredPhone>("phone.json", StoredPhone, () => ({}));
    this.jobs = new JobStore(this.home, folder, notify);
    for (const { id, hostService } of capabilities) {
      const service = hostService?.(this);
      if (service) this.services.push(service);
      if (service?.approvals) this.approvals.set(id, service.approvals);
    }
  }

  approvalsOf({ kind }: Effect): LastingApprovals | undefined {
    return [...this.approvals.values()].find(({ effect }) => effect.kind === kind);
  }

  livePairings(): Pairing[] {
    return this.pairings.read().pairings.filter(({ pairingId }) => !this.cutOff.has(pairingId));
  }

  livePairing(pairingId: string): Pairing | undefined {
    return this.livePairings().find((pairing) => pairing.pairingId === pairingId);
  }

  /** The owner's revocation of a pairing, unless a hub has taken that. */
  revocationOf(pairingId: string): Revocation | undefined {
    return this.pairings.read().unsent.find(({ revocation }) => revocation.pairingId === pairingId)
      ?.revocation;
  }

  /** The name of the agent that a pairing is with, if there is such a pairing. */
  agentOf(pairingId: string | undefined): string | undefined {
    return pairingId === undefined ? undefined : this.livePairing(pairingId)?.agent.name;
  }

  /** The workspace that the folder at `path` is shared as, if it is. */
  workspaceAt(path: string): Workspace | undefined {
    return this.livePairings()
      .flatMap(({ workspaces }) => workspaces)
      .find((workspace) => workspace.path === path);
  }

  /** While the settings cannot be read, the last value or the default holds: a silent host could not say why calls fail. */
  timing(key: "heartbeatSeconds" | "leaseGraceSeconds"): number {
    const seconds =
      orUndefined(() => this.config.get(key)) ?? this.timings.get(key) ?? this.config.initial(key);
    this.timings.set(key, seconds);
    return seconds;
  }

  /** How long a question waits. An owner who is away takes longer, unless they have said how long. */
  approvalSeconds(): number {
    const isAway = !this.config.isSet("approvalTimeoutSeconds") && this.currentPhone() !== undefined;
    return isAway ? PHONE_APPROVAL_SECONDS : this.config.get("approvalTimeoutSeconds");
  }

  /** A file that cannot be read stops only the phone. */
  currentPhone(): Phone | undefined {
    return orUndefined(() => this.phone.read().phone);
  }

  /** The pairing as it is now. Throws once it has been revoked. */
  pairing(pairingId: string): Pairing {
    const pairing = this.livePairing(pairingId);
    if (pairing) return pairing;
    throw new ToolHostError(
      "HostNotRegistered",
      "This pairing was revoked. Pair again with a new invite.",
    ).explained({
      en: "That assistant no longer has access here.",
      zh: "这个助手已经没有这台电脑的访问权限了。",
    });
  }

  /** The owner's rules as they are now. If they cannot be read or have vanished, everything is denied. */
  rules(): Rule[] {
    try {
      const stored = this.policy.readStored();
      if (stored) return stored.rules;
      if (this.pairings.read().pairings.length === 0) return [];
      throw new Error(
        `${this.policy.path} is missing. Restore it, or run tool-host setup to start again with no rules.`,
      );
    } catch (error) {
      throw new ToolHostError(
        "PolicyDenied",
        `Everything is denied until the owner's policy can be read: ${messageOf(error)}`,
      ).explained(
        ownerWordsOf(error) ?? {
          en: "Your rules cannot be read, so everything is refused. Overview says how to put that right.",
          zh: "无法读取你的规则，因此所有操作都会被拒绝。解决办法请看“概览”。",
        },
      );
    }
  }

  /** What a call in `lease` is judged by, as things are now. */
  policyContext(
    { mode, pairingId }: Pairing,
    { root, spillFolder, temporaryFolder }: Pick<LeaseContext, "root" | "spillFolder" | "temporaryFolder">,
  ): PolicyContext {
    const rules = this.rules().filter((rule) => holdsFor(rule, pairingId));
    const pairings = rules.length > 0 ? this.pairings.read().pairings : [];
    return {
      mode,
      rules: rules.flatMap((rule) => placeRule(rule, root, pairings)),
      now: Date.now(),
      root,
      spillFolder,
      temporaryFolder,
      stateFolder: this.home,
      ownPorts: this.ownPorts,
      readLine,
      effectKinds,
      admits: (effect) => this.approvalsOf(effect)?.admits(effect, pairingId) ?? false,
      sandbox: mode === "sandbox" ? sandboxSupport(this.config) : undefined,
    };
  }

  /** `granted`: what the owner has allowed for the visit. No workspace has a bearing on a site. */
  async judgeSite(pairingId: string, site: Site, granted?: ReadonlySet<string>) {
    const nowhere = { root: this.home, spillFolder: this.home, temporaryFolder: this.home };
    const policy = { ...this.policyContext(this.pairing(pairingId), nowhere), granted };
    const { decision, reason } = judgeSite(site, await withHubs(policy, hubsOf(this.livePairings()), site));
    return { decision, reason };
  }

  /** Why sandbox mode could confine nothing, as this process finds it. */
  sandboxProblem(): Omit<SandboxProblem, "code"> | undefined {
    if (this.config.problem() === undefined) return sandboxProblem(this.config);
    return { en: "the settings cannot be read", zh: "无法读取设置" };
  }

  /** The mode to choose first for an owner. macOS's sandbox has never been run, and no server can start in it. */
  recommendedMode(): "sandbox" | "workspace" {
    return process.platform === "linux" && this.sandboxProblem() === undefined ? "sandbox" : "workspace";
  }

  async identityOf(pairingId: string): Promise<Identity> {
    const secret = await this.credentials.get(pairingId);
    if (secret !== undefined) return new Identity(secret);
    throw new ToolHostError(
      "AuthenticationFailed",
      "This pairing's key is missing. Revoke it and pair again.",
    ).explained({
      en: "The key that this computer uses with that assistant is gone. Ask the person who invited you for a new invite.",
      zh: "这台电脑与该助手通信所用的密钥丢失了。请向邀请你的人索要新的邀请。",
    });
  }
}
