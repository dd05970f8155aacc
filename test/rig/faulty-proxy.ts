import { once } from "node:events";
import net from "node:net";
import { ALPN, connectionMark } from "@tool-host/protocol";
import { afterTest, type Defer } from "./scratch.ts";

/** Listens on a free loopback port until the test ends, and gives the port. */
export async function listenOnLoopback(server: net.Server, defer: Defer = afterTest): Promise<number> {
  const sockets = new Set<net.Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
  });
  defer(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

const OPENING_BYTES = 4096;

/** One connection through the proxy. Unless it is flowing, neither end learns that the other has closed. */
class Passage {
  state: "flowing" | "stalled" | "swallowed" | "cut" = "stalled";
  readonly directions;
  /** The first bytes each way. A client's WebSocket mask is zero, so its request and a ClientHello can be read in them. */
  opening = "";

  constructor(
    readonly client: net.Socket,
    readonly hub: net.Socket,
  ) {
    this.directions = [
      [client, hub],
      [hub, client],
    ];
    for (const [from, to] of this.directions)
      from.on("error", () => {}).on("close", () => this.state === "flowing" && to.destroySoon());
    this.flow();
    for (const [from] of this.directions) {
      const note = (bytes: Buffer) => {
        this.opening += bytes.toString("latin1", 0, OPENING_BYTES);
        if (from.bytesRead > OPENING_BYTES) from.off("data", note);
      };
      from.on("data", note);
    }
  }

  /** Whether its relayed bytes go without WebSocket frames. */
  get isBare() {
    return this.opening.includes('"bare":true');
  }

  get isBulk() {
    return this.opening.includes(ALPN.bulk);
  }

  get isChannel() {
    return /"type\\":\\"(dial|answer)/.test(this.opening) && !this.isBulk;
  }

  get bytesCarried() {
    return this.client.bytesRead + this.hub.bytesRead;
  }

  /** Puts the client's own view of the connection in the hub's challenge, so that the proxy is as unseen as a router. */
  hide() {
    const { remoteAddress, remotePort, localPort } = this.client;
    const rewrite = (bytes: Buffer) => {
      const found = /"nonce":"(\w+)","connection":"/.exec(bytes.toString("latin1"));
      if (!found) return;
      bytes.write(
        connectionMark(found[1], remoteAddress, remotePort, localPort),
        found.index + found[0].length,
      );
      this.hub.off("data", rewrite);
    };
    this.hub.prependListener("data", rewrite);
  }

  get isLive() {
    return (
      this.state === "flowing" && this.hub.bytesRead > 0 && !this.client.destroyed && !this.hub.destroyed
    );
  }

  flow() {
    if (this.state !== "stalled") return;
    this.state = "flowing";
    for (const [from, to] of this.directions) {
      if (from.destroyed) to.resume().destroySoon();
      else from.pipe(to);
    }
  }

  stall() {
    this.state = "stalled";
    // Undoing a pipe that waits to drain sets it flowing again.
    for (const [from, to] of this.directions) from.unpipe(to).pause();
  }

  swallow() {
    this.stall();
    this.state = "swallowed";
    for (const [from] of this.directions) from.resume();
  }

  /** From now on the client gets what the hub sends at this rate, so a queue builds up. */
  throttle(bytesPerSecond: number) {
    let queue = Buffer.alloc(0);
    this.hub.unpipe(this.client);
    this.hub.on("data", (bytes) => (queue = Buffer.concat([queue, bytes]))).resume();
    const timer = setInterval(() => {
      this.client.write(queue.subarray(0, bytesPerSecond / 20));
      queue = queue.subarray(bytesPerSecond / 20);
    }, 50);
    this.client.once("close", () => clearInterval(timer));
  }

  cut() {
    this.state = "cut";
    for (const [from] of this.directions) from.destroy();
  }
}

/** A TCP proxy in front of a hub, which fails as networks do. Unless told which, a fault hits all connections that flow now. */
export class FaultyProxy {
  /** What happens to new connections. */
  arrivals: "pass" | "close" | "swallow" = "pass";
  /** Whether the ends of a new connection take it for a direct one. */
  isHidden = false;
  /** How many bytes a second reach the client of a new connection. */
  rate: number | undefined;
  /** How many bytes a new connection carries in one direction before it is cut. */
  quota = Infinity;
  /** Told after each read, for a fault that must land on a certain connection. */
  onTraffic: ((passage: Passage) => void) | undefined;
  /** When each connection arrived. */
  readonly arrived: number[] = [];
  address = "";
  private readonly passages = new Set<Passage>();

  async open(hubPort: number, defer: Defer = afterTest) {
    const server = net.createServer({ noDelay: true }, (client) => {
      this.arrived.push(performance.now());
      if (this.arrivals === "close") return void client.destroy();
      if (this.arrivals === "swallow") return void client.resume();
      const passage = new Passage(client, net.connect({ port: hubPort, host: "127.0.0.1", noDelay: true }));
      if (this.isHidden) passage.hide();
      if (this.rate) passage.throttle(this.rate);
      const { quota } = this;
      for (const [from] of passage.directions)
        from.prependListener("data", () => from.bytesRead > quota && passage.cut());
      for (const [from] of passage.directions)
        from.on("data", () => passage.state === "flowing" && this.onTraffic?.(passage));
      this.passages.add(passage);
    });
    defer(() => this.passages.forEach((passage) => passage.cut()));
    return (this.address = `127.0.0.1:${await listenOnLoopback(server, defer)}`);
  }

  /** The connections on which the hub has spoken, and that nothing hinders. */
  get live() {
    return this.flowing().filter((passage) => passage.isLive);
  }

  cut(hit = this.flowing()) {
    for (const passage of hit) passage.cut();
  }

  /** Holds every byte back. Returns a function that lets them through, late. */
  stall(hit = this.flowing()) {
    for (const passage of hit) passage.stall();
    return () => hit.forEach((passage) => passage.flow());
  }

  /** Drops every byte for good, and tells neither end. */
  blackhole(hit = this.flowing()) {
    for (const passage of hit) passage.swallow();
  }

  private flowing() {
    for (const passage of this.passages)
      if (passage.client.destroyed && passage.hub.destroyed) this.passages.delete(passage);
    return [...this.passages].filter(({ state }) => state === "flowing");
  }
}
