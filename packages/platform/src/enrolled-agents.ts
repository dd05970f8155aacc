import { join } from "node:path";
import { idOf, PublicKeys, sameKeys } from "@tool-host/protocol";
import * as z from "zod";
import { hubFolder } from "./local-hub.ts";
import { StateFile } from "./state-file.ts";

/** Set when the link names the hub by loopback, so that its agent dials nothing else. */
const loopback = z.boolean().optional();

/** The agent that shares the hub's state folder has neither a name nor a time. */
const Agent = PublicKeys.extend({
  name: z.string().optional(),
  enrolledAt: z.iso.datetime().optional(),
  loopback,
});

const Voucher = z.object({
  keys: PublicKeys,
  name: z.string().optional(),
  expiresAt: z.iso.datetime(),
  loopback,
});
type Voucher = z.infer<typeof Voucher>;

const Stored = z.object({
  agents: z.record(z.string(), Agent),
  /** The public keys of the links from `hub enroll` that are unspent. */
  vouchers: z.array(Voucher).optional(),
});

const isLive = ({ expiresAt }: Voucher) => Date.parse(expiresAt) > Date.now();

/** The agents that may use a hub: one that can write to its state folder, and those that were given a link. */
export class EnrolledAgents {
  private readonly file: StateFile<z.infer<typeof Stored>>;

  constructor(home: string) {
    this.file = new StateFile(join(hubFolder(home), "agents.json"), { version: 1, schema: Stored }, () => ({
      agents: {},
    }));
  }

  has(keys: PublicKeys): boolean {
    const known = this.file.read().agents[idOf(keys)];
    return known !== undefined && sameKeys(known, keys);
  }

  list(): { id: string; name: string; enrolledAt?: string }[] {
    return Object.entries(this.file.read().agents).map(([id, { name = "local", enrolledAt }]) => ({
      id,
      name,
      enrolledAt,
    }));
  }

  /** The last time at which an agent may have reason to dial from beyond loopback. It is infinite once one has enrolled. */
  awaitedUntil(): number {
    const { agents, vouchers = [] } = this.file.read();
    if (Object.values(agents).some((agent) => agent.enrolledAt !== undefined && !agent.loopback))
      return Infinity;
    return Math.max(0, ...vouchers.map((voucher) => (voucher.loopback ? 0 : Date.parse(voucher.expiresAt))));
  }

  async add(keys: PublicKeys): Promise<void> {
    if (!this.has(keys)) await this.file.update(({ agents }) => (agents[idOf(keys)] = keys));
  }

  async remove(id: string): Promise<void> {
    await this.file.update(({ agents }) => Reflect.deleteProperty(agents, id));
  }

  async offer(voucher: Voucher): Promise<void> {
    await this.file.update(
      (stored) => (stored.vouchers = [...(stored.vouchers ?? []).filter(isLive), voucher]),
    );
  }

  /** Spends the voucher with the keys `by` on an agent. False if there is none, which costs no write. */
  async redeem(by: PublicKeys, { keys, name }: { keys: PublicKeys; name: string }): Promise<boolean> {
    const find = (vouchers: Voucher[] = []) =>
      vouchers.find((each) => sameKeys(each.keys, by) && isLive(each));
    if (!find(this.file.read().vouchers)) return false;
    return this.file.update((stored) => {
      const voucher = find(stored.vouchers);
      if (!voucher) return false;
      stored.vouchers = stored.vouchers?.filter((other) => other !== voucher);
      stored.agents[idOf(keys)] ??= {
        ...keys,
        name: voucher.name ?? name,
        enrolledAt: new Date().toISOString(),
        loopback: voucher.loopback,
      };
      return true;
    });
  }
}
