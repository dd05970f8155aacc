import type { LeaseContext, Resource } from "@tool-host/core";
import { Loopback } from "../sandbox/loopback.ts";
import { type Gate, Refusal } from "./gate.ts";

/** The servers that a lease's holder runs in sandboxes, for a client outside them, such as the browser. */
export class SandboxServers implements Resource {
  private readonly known = new Map<string, Loopback>();

  constructor(private readonly lease: LeaseContext) {}

  /** They need no yes, but a rule that denies their port holds. */
  behind(gate: Gate): Pick<Loopback, "listens" | "connect"> {
    return {
      listens: async (port) => {
        const standing = await gate.standing({ host: "localhost", port });
        const isDenied = standing instanceof Refusal && !standing.isAnswer;
        return !isDenied && (await Loopback.find(this.lease, port)) !== undefined;
      },
      connect: (port, address) => this.connect(port, address),
    };
  }

  close(): Promise<void> {
    for (const loopback of this.known.values()) loopback.close();
    return Promise.resolve();
  }

  private async connect(port: number, address?: string) {
    const found = await Loopback.find(this.lease, port);
    if (!found) throw new Error(`Nothing listens on port ${port}.`);
    // Each starts a process when it first connects.
    const loopback = this.known.get(found.leaseFolder) ?? found;
    this.known.set(found.leaseFolder, loopback);
    return loopback.connect(port, address);
  }
}
