import type { Socket } from "node:net";
import type { LeaseContext } from "@tool-host/core";
import { loadLoopback, type Loopback } from "@tool-host/system";
import { connectToLoopback } from "./tunnel.ts";
import type { Side } from "./wire.ts";

/**
 * What a forward leads to on the host. The machine and a sandbox can each have a server on one port, so it keeps to the
 * side on which it first finds one: while a server restarts, no other takes its place. On that side it looks anew each time.
 */
export class Destination {
  private loopback: Loopback | undefined;
  private isClosed = false;

  /** Without `side`, the question has named both, and a sandbox comes first. */
  constructor(
    private readonly lease: LeaseContext,
    private readonly port: number,
    public side: Side | undefined,
  ) {}

  /** Whether a server is there now, where that can be told without connecting to it. */
  async listens(): Promise<boolean | undefined> {
    if (await this.findSandbox()) return true;
    if (this.side === "sandbox") return false;
    const listens = await (await loadLoopback()).listensOutside(this.port);
    if (listens) this.side ??= "machine";
    return listens;
  }

  async connect(): Promise<Socket> {
    const loopback = await this.findSandbox();
    if (loopback) return loopback.connect(this.port);
    if (this.side === "sandbox") throw new Error("No sandboxed server has the port.");
    const socket = await connectToLoopback(this.port);
    if ((this.side ??= "machine") === "machine") return socket;
    socket.destroy(); // Another connection has found a sandbox meanwhile.
    return this.connect();
  }

  close(): void {
    this.isClosed = true;
    this.loopback?.close();
  }

  private async findSandbox(): Promise<Loopback | undefined> {
    const isWanted = () => this.side !== "machine" && !this.isClosed;
    const found = isWanted() && (await (await loadLoopback()).Loopback.find(this.lease, this.port));
    if (!found || !isWanted()) return undefined;
    this.side = "sandbox";
    if (found.leaseFolder !== this.loopback?.leaseFolder) {
      this.loopback?.close();
      this.loopback = found;
    }
    return this.loopback;
  }
}
