import { join } from "node:path";
import { capabilities } from "@tool-host/capabilities";
import { realPath } from "@tool-host/core";
import { Config, Credentials, StateFile } from "@tool-host/platform";
import {
  type Identity,
  InviteId,
  notPairedWith,
  PairingId,
  PublicKeys,
  Revocation,
  ToolHostError,
} from "@tool-host/protocol";
import { moveAside } from "@tool-host/system";
import * as z from "zod";

/** The id of the hub on another machine that carries a pairing. Without it, this machine's own does. */
const hub = z.string().optional();

/** What gives a shell on another machine: the system's ssh, or a line for this machine's shell and the folder that it was typed in. */
const ShellCommand = z.union([
  z.object({ ssh: z.string(), sshConfig: z.string().optional() }),
  z.object({ via: z.string(), cwd: z.string() }),
]);
export type ShellCommand = z.infer<typeof ShellCommand>;

/** How a machine that `add` set up is reached without a hub. */
const Added = z.object({
  command: ShellCommand,
  /** The command needs a person, as for a password. */
  prompts: z.boolean().optional(),
  /** The installation's folder there, and the state folder. */
  root: z.string(),
  home: z.string(),
  /** The host name that it must have. One ssh name may stand for several nodes that share a home folder. */
  node: z.string().optional(),
  /** No hub knows the pairing, so this is the only way. */
  hubless: z.boolean().optional(),
});
export type Added = z.infer<typeof Added>;

const Machine = z.object({
  id: z.string(),
  name: z.string(),
  pairingId: PairingId,
  keys: PublicKeys,
  /** As last seen, for when the machine is offline. */
  workspaces: z.array(z.string()),
  version: z.string().optional(),
  tags: z.array(z.string()).optional(),
  pairedAt: z.iso.datetime(),
  hub,
  added: Added.optional(),
});
export type Machine = z.infer<typeof Machine>;

export const onHubs = (machines: Machine[]) => machines.filter(({ added }) => !added?.hubless);

export function unknownMachine(typed: string, machines: Machine[]): ToolHostError {
  const names = machines.map(({ name }) => name);
  return notPairedWith(typed, names, machines);
}

const Stored = z.object({
  machines: z.array(Machine),
  /** Invites whose claim has not been opened. Their secrets are in the credential store. */
  invites: z.array(
    z.object({ id: InviteId, name: z.string().optional(), tags: z.array(z.string()).optional(), hub }),
  ),
  /** Signed here, and not yet taken by the hub. */
  unsent: z.array(Revocation.extend({ hub })),
});
export type StoredMachines = z.infer<typeof Stored>;

/** Hubs on other machines that have enrolled this agent. New invites go to `current`. */
const Hubs = z.object({ current: hub, hubs: z.array(z.object({ id: z.string(), url: z.url() })) });

export const KEY_MISSING = "This agent's key is missing.";

/** The files of the agent's machine, which all of its processes share. */
export class AgentState {
  /** The real path of the whole state folder. */
  readonly home: string;
  readonly folder: string;
  /** Where each lease, hook and MCP server keeps what must be cleaned up after it. */
  readonly leasesFolder: string;
  readonly config: Config;
  readonly credentials: Credentials;
  readonly machines: StateFile<StoredMachines>;
  readonly hubs: StateFile<z.infer<typeof Hubs>>;
  private own: { identity: Identity; stamp: string | undefined } | undefined;

  /** `notify` is given things that the person should be told along the way. */
  constructor(
    home: string,
    readonly notify: (notice: string) => void,
  ) {
    this.home = realPath(home);
    this.folder = join(this.home, "agent");
    this.leasesFolder = join(this.folder, "leases");
    this.config = new Config(this.home, capabilities);
    this.credentials = new Credentials(this.folder, notify);
    this.machines = new StateFile(join(this.folder, "machines.json"), { version: 1, schema: Stored }, () => ({
      machines: [],
      invites: [],
      unsent: [],
    }));
    this.hubs = new StateFile(join(this.folder, "hubs.json"), { version: 1, schema: Hubs }, () => ({
      hubs: [],
    }));
  }

  /** As they are stored now. */
  get paired(): Machine[] {
    return this.machines.read().machines;
  }

  /** The files that are of no use without this agent's key. A host may have joined an open invite unheard. */
  restingOnKey(): string[] {
    const [{ machines, invites }, { hubs }] = [this.machines.read(), this.hubs.read()];
    return [
      ...(machines.length + invites.length > 0 ? [this.machines.path] : []),
      ...(hubs.length > 0 ? [this.hubs.path] : []),
    ];
  }

  /**
   * Made on first use, but never in the place of a lost key that others know. A process keeps one key: with it, another
   * state's invites would seem to have lapsed, and be deleted.
   */
  async identity(): Promise<Identity> {
    const { own, credentials } = this;
    const stamp = credentials.stampOf("identity");
    if (own && own.stamp === stamp) return own.identity;
    if (stamp === undefined && this.restingOnKey().length > 0)
      throw new ToolHostError("AuthenticationFailed", `${KEY_MISSING} ${this.keyFix}`);
    const identity = await credentials.identity();
    if (own && own.identity.id !== identity.id)
      throw new ToolHostError(
        "AuthenticationFailed",
        `The state in ${this.home} has been replaced, as by tool-host import. Start this program again.`,
      );
    this.own = { identity, stamp: credentials.stampOf("identity") };
    return identity;
  }

  get keyFix(): string {
    const aside = this.restingOnKey().map(moveAside).join("; ");
    return `Restore ${join(this.folder, "credentials.json")} from a copy, or the whole state from an export with tool-host import. If there is neither, forget the machines, invites and hubs, and begin again: ${aside}`;
  }
}
