import { type Caller, contractOf, type Place, type RoutedCall, type Tool } from "@tool-host/core";
import {
  type AgentChannel,
  type LeaseInfo,
  type Outcome,
  throwIfAborted,
  toFailure,
  ToolHostError,
  unlessAborted,
} from "@tool-host/protocol";
import { type IntendedCall, RemoteLease } from "./lease.ts";
import { RemoteCall } from "./remote-call.ts";

/** A call that has not been sent loses nothing by failing, so it waits less than one that has. */
const UNSENT_PATIENCE_MS = 10_000;

const RENEWED =
  "Note: the earlier lease on this workspace had ended, so its terminals are gone. This call ran under a new one.";

/** Why the host's version of `tool` cannot serve a call with these arguments, if it cannot. */
export function mismatchOf(info: LeaseInfo, tool: Tool, used: string[]): string | undefined {
  const theirs = info.tools.find(({ name }) => name === tool.name)?.contract;
  const name = tool.actsAs ?? tool.name;
  if (!theirs) return `The host has no ${name}. Upgrade tool-host on the workspace machine.`;
  const missing = used.find((argument) => argument in contractOf(tool) && !(argument in theirs));
  if (missing !== undefined)
    return `The host's ${name} does not take ${missing}. Upgrade tool-host on the workspace machine.`;
  const differing = used.find((argument) => theirs[argument] !== contractOf(tool)[argument]);
  return (
    differing &&
    `The two machines disagree on what ${name}'s ${differing} is. Upgrade tool-host on whichever has the older version.`
  );
}

/** A workspace on another machine. It outlives its leases: when one has ended, the next call takes another. */
export class RemotePlace implements Place {
  readonly target: string;
  readonly label: string;
  readonly holders = new Set<object>();

  private renewing: Promise<void> | undefined;
  private released = false;
  /** The lease was replaced, and no result has said so yet. */
  private untold = false;

  constructor(private lease: RemoteLease) {
    const { machine } = lease.link;
    this.target = `${machine.id}/${lease.info.workspaceId}`;
    this.label = `${machine.name}/${lease.info.workspaceId}`;
  }

  get machineName(): string {
    return this.lease.link.machine.name;
  }

  get info(): LeaseInfo {
    return this.lease.info;
  }

  get roundTripMs(): number | undefined {
    return this.lease.current?.roundTripMs;
  }

  /** The lease, while its link is up. */
  get liveLease(): RemoteLease | undefined {
    return this.lease.current && this.lease;
  }

  /** The owner has disconnected it, and only Connect takes another lease. */
  get isDismissed(): boolean {
    return this.lease.ending?.byOwner === true;
  }

  /** Proves that the place can be used now, also after the owner has disconnected it. */
  async confirm(caller: Caller): Promise<void> {
    const channel = await this.ready(caller, { afterOwner: true });
    await unlessAborted(this.lease.refresh(channel), caller.signal);
    await this.ready(caller, { afterOwner: true });
  }

  async run(call: RoutedCall): Promise<Outcome> {
    try {
      // A lease may end just as a call sets out. The host then says that it did not run, and it gets one more try.
      const outcome = (await this.attempt(call)) ?? (await this.attempt(call));
      if (outcome) return this.withNews(outcome);
      throw new ToolHostError("LeaseLost", `${this.lease.ending?.message ?? ""} The call did not run.`);
    } catch (error) {
      return { ok: false, error: toFailure(error) };
    } finally {
      call.pipe?.close();
    }
  }

  async release(): Promise<void> {
    this.released = true;
    await this.renewing?.catch(() => undefined);
    await this.lease.release();
  }

  private async attempt(call: RoutedCall): Promise<Outcome | undefined> {
    let channel = await this.ready(call, { intended: { tool: call.tool.name, input: call.input } });
    const preparing = call.before?.(this.lease);
    if (preparing) channel = await preparing.then(() => this.ready(call));
    // A plugin's tool comes with its own schema.
    const mismatch = call.plugin ? undefined : mismatchOf(this.info, call.tool, Object.keys(call.input));
    if (mismatch !== undefined) throw new ToolHostError("ToolContractMismatch", mismatch);
    throwIfAborted(call.signal);
    return new RemoteCall(this.lease, call).run(channel);
  }

  /** The channel of a lease that is up, after a redial or a renewal if need be. */
  private async ready(
    { signal, progress }: Caller,
    { afterOwner = false, intended }: { afterOwner?: boolean; intended?: IntendedCall } = {},
  ): Promise<AgentChannel> {
    for (let renewed = false; ;) {
      const { lease } = this;
      if (lease.current) return lease.current;
      if (!lease.ending) {
        progress({ kind: "reconnecting", message: "The link is down. Reconnecting." });
        const patienceMs = lease.link.config.get("reconnectSeconds") * 1000;
        await lease.reconnected(Math.min(UNSENT_PATIENCE_MS, patienceMs), signal);
        continue;
      }
      if (renewed || this.released || (this.isDismissed && !afterOwner))
        throw new ToolHostError("LeaseLost", lease.ending.message);
      this.renewing ??= this.renew(intended).finally(() => (this.renewing = undefined));
      await unlessAborted(this.renewing, signal);
      renewed = true;
      if (afterOwner) this.untold = false;
    }
  }

  private async renew(intended: IntendedCall): Promise<void> {
    this.lease = await RemoteLease.acquire(
      this.lease.link,
      this.info.workspaceId,
      this.lease.terms,
      intended,
    );
    this.untold = true;
  }

  private withNews(outcome: Outcome): Outcome {
    if (!this.untold) return outcome;
    this.untold = false;
    if (!outcome.ok)
      return { ok: false, error: { ...outcome.error, message: `${outcome.error.message} ${RENEWED}` } };
    return {
      ...outcome,
      text: `${outcome.text}\n\n${RENEWED}`,
      data: { ...outcome.data, leaseRenewed: true },
    };
  }
}
