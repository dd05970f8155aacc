import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { EnrolledAgents, Log } from "@tool-host/platform";
import { messageOf, systemCode, ToolHostError } from "@tool-host/protocol";
import pLimit from "p-limit";
import type { Pairings } from "./pairings.ts";

/** Stands for both 127.0.0.1 and ::1. */
const LOOPBACK = "localhost";

/** The hub's TCP port. It can move to other addresses, and the connections that it has accepted stay open. */
export class Port {
  address: AddressInfo = { address: "", family: "", port: 0 };
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();

  constructor(
    port: number,
    private readonly accept: (socket: Socket) => void,
    /** As Node's HTTP server has it, and its HTTPS server does not. */
    private readonly allowHalfOpen: boolean,
  ) {
    this.address.port = port;
  }

  /**
   * Undefined means every address. The old ones go first, since Linux lets no two listeners overlap, so after a failure
   * it listens nowhere.
   */
  async listenOn(addresses: string | undefined): Promise<void> {
    this.stopListening();
    try {
      if (addresses === LOOPBACK) await this.bind("127.0.0.1").then(() => this.bindIpv6("::1"));
      else if (addresses !== undefined) await this.bind(addresses);
      else if (!(await this.bindIpv6("::"))) await this.bind("0.0.0.0");
    } catch (error) {
      this.stopListening();
      const problem =
        systemCode(error) === "EADDRINUSE" ? "another program uses that port" : messageOf(error);
      throw new ToolHostError(
        "HubUnavailable",
        `The hub cannot listen on port ${this.address.port}: ${problem}. Start it with tool-host hub --port PORT or --listen ADDRESS.`,
      );
    }
  }

  stopListening(): void {
    for (const server of this.servers.splice(0)) server.close();
  }

  dropConnections(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** False on a machine that has no IPv6. */
  private async bindIpv6(host: string): Promise<boolean> {
    try {
      await this.bind(host);
      return true;
    } catch (error) {
      if (["EADDRINUSE", "EACCES"].includes(systemCode(error) ?? "")) throw error;
      return false;
    }
  }

  private async bind(host: string): Promise<void> {
    const server = createServer({ allowHalfOpen: this.allowHalfOpen, noDelay: true }, (socket) => {
      this.sockets.add(socket.once("close", () => this.sockets.delete(socket)));
      this.accept(socket);
    });
    await once(server.listen({ host, port: this.address.port }), "listening");
    if (this.servers.push(server) === 1) this.address = server.address() as AddressInfo;
  }
}

/** Timers stand still while the machine sleeps, and invites expire all the same. */
const LOOK_MS = 60_000;

/** Keeps a hub that has no `--listen` on loopback, except while another machine has a reason to dial it. */
export class Exposure {
  private port: Port | undefined;
  /** Undefined while the port listens nowhere. */
  private isWide: boolean | undefined;
  private readonly serially = pLimit(1);
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly pairings: Pairings,
    private readonly agents: EnrolledAgents,
    private readonly log: Log,
    private readonly now: () => number,
  ) {}

  /** Opens `port`, and chooses its addresses from then on. */
  govern(port: Port): Promise<void> {
    this.port = port;
    return this.adjust();
  }

  /** Resolves once the port is open as far as is needed now. If that fails, loopback is kept. */
  adjust(): Promise<void> {
    return this.serially(() => this.move());
  }

  /** As `adjust`, for a change that nobody waits for. */
  review(): void {
    this.adjust().catch((error: unknown) =>
      this.log.warn({ cause: messageOf(error) }, "the hub kept its addresses"),
    );
  }

  async close(): Promise<void> {
    this.port = undefined;
    await this.serially(() => clearTimeout(this.timer));
  }

  private async move(): Promise<void> {
    const { port } = this;
    if (!port) return;
    const lookIn = (ms: number) => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.review(), ms).unref();
    };
    lookIn(LOOK_MS);
    const leftMs = Math.max(this.agents.awaitedUntil(), this.pairings.awaitedUntil()) - this.now();
    const isNeeded = leftMs > 0;
    if (isNeeded && leftMs < LOOK_MS) lookIn(leftMs);
    if (isNeeded === this.isWide) return;
    // Closing a listener resets the connections that it has not accepted yet, so they get their turn first.
    await new Promise((resolve) => setTimeout(resolve));
    this.isWide = undefined;
    try {
      await port.listenOn(isNeeded ? undefined : LOOPBACK);
      this.isWide = isNeeded;
    } catch (error) {
      await port.listenOn(LOOPBACK);
      this.isWide = false;
      throw error;
    }
  }
}
