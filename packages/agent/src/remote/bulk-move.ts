import type { AgentChannel, BulkSocket, FromAgent, PipeEnd } from "@tool-host/protocol";
import type { Link } from "./link.ts";

/** Below this, a dial takes more processor time than it saves. */
const LEAST_BYTES = 8 * 1024 * 1024;
/** A move stalls the call for some round trips, and a new connection starts slowly, so a far host must have sent more. */
const BYTES_PER_ROUND_TRIP_MS = 2 * 1024 * 1024;

/** Gets a piped call a socket of its own, once it has proved to carry bulk. The call goes on while that is dialled. */
export class BulkMove {
  /** Set when the call may move. */
  socket: BulkSocket<FromAgent> | undefined;

  private readonly crossedBefore: number;
  private state: "watching" | "dialled" | "closed" = "watching";

  constructor(
    private readonly link: Link,
    private readonly channel: AgentChannel,
    private readonly pipe: PipeEnd,
  ) {
    this.crossedBefore = pipe.crossedBytes;
  }

  /** Dials if it is time to, and only once. `leave` is called when the socket is ready. */
  consider(leave: () => void): void {
    const due = Math.max(LEAST_BYTES, BYTES_PER_ROUND_TRIP_MS * (this.channel.roundTripMs ?? 0));
    if (this.state !== "watching" || this.pipe.crossedBytes - this.crossedBefore < due) return;
    this.state = "dialled";
    void this.link.dialBulk(this.channel).then((socket) => {
      if (this.state === "closed") return socket?.close();
      this.socket = socket;
      if (socket) leave();
    });
  }

  close(): void {
    this.state = "closed";
    this.socket?.close();
  }
}
