import { Changes, orUndefined, type Pipe, ToolHostError, unlessAborted } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";

export const pausedError = () =>
  new ToolHostError("HostPaused", "The owner has paused this machine. Try again after they resume it.");

/** Whether the owner has paused the host: on disk, or in this process alone when the disk could not be written. */
export class Pause {
  /** Paused in this process, whatever the disk says. */
  held = false;
  private readonly changes = new Changes();

  constructor(private readonly state: HostState) {}

  get isOn(): boolean {
    // A file that cannot be read may have said so.
    return this.held || (orUndefined(() => this.state.machine.read().paused) ?? true);
  }

  /** Wakes whatever waits, to look again. */
  recheck(): void {
    this.changes.notify();
  }

  refuseIfOn(): void {
    if (this.held || this.state.machine.read().paused) throw pausedError();
  }

  /** `pipe`, standing still in both directions while the host is paused. */
  guard(pipe: Pipe, signal: AbortSignal, onWait?: () => void): Pipe {
    const wait = async () => {
      if (this.isOn) onWait?.();
      while (this.isOn) await unlessAborted(this.changes.next(), signal);
    };
    return {
      send: (lane, bytes) => wait().then(() => pipe.send(lane, bytes)),
      keep: (bytes) => pipe.keep?.(bytes),
      async receive() {
        const packet = await pipe.receive();
        return (
          packet &&
          wait()
            .then(() => packet)
            .catch(() => undefined)
        );
      },
    };
  }
}
