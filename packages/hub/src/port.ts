import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { messageOf, systemCode, ToolHostError } from "@tool-host/protocol";

/** Stands for both 127.0.0.1 and ::1. */
export const LOOPBACK = "localhost";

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
