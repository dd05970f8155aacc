import { AgentChannel, Changes, Frames, openHub, pairingKey } from "@tool-host/protocol";
import { afterTest } from "./scratch.ts";

/** A paired agent that speaks the wire protocol itself, with none of the library's checks. */
export async function rawClient({ inviter, hub }, defer = afterTest) {
  const [machine, identity] = [await inviter.directory.find("box"), await inviter.state.identity()];
  const { pairingId, keys } = machine;
  const { socket } = await openHub(
    { url: hub.url },
    { type: "dial", pairingId },
    { login: { role: "agent", identity } },
  );
  const key = pairingKey("channel", identity, keys, pairingId);
  const channel = await AgentChannel.connect(socket, { key, heartbeatSeconds: 120 });
  defer(() => channel.close());

  /** `next` gives the next message of one of those types, or undefined at the end. */
  function follow(frames) {
    const [heard, changes] = [[], new Changes()];
    let closed = false;
    frames.listen({
      message: (message) => (heard.push(message), changes.notify()),
      closed: () => ((closed = true), changes.notify()),
    });
    async function next(...types: string[]) {
      for (;;) {
        const message = heard.shift();
        if (message && (types.length === 0 || types.includes(message.type))) return message;
        if (!message && closed) return undefined;
        if (!message) await changes.next();
      }
    }
    return { send: (message: object) => frames.send(message), next, frames };
  }

  /** Opens a stream with `first`. */
  function open(first: object) {
    const opened = follow(channel.open());
    opened.send(first);
    return opened;
  }

  /** Opens a stream that takes any bytes. `announce` writes the header of a frame, by default a message's. */
  function openBare(headers = {}) {
    const stream = channel.session.request({ ":method": "POST", ":path": "/", ...headers });
    const announce = (length: number, lane = 255) => {
      const header = Buffer.of(lane, 0, 0, 0, 0);
      header.writeUInt32BE(length, 1);
      stream.write(header);
    };
    return { ...follow(new Frames(stream)), stream, announce };
  }

  const lease = async () => (await open({ type: "lease", process: "raw" }).next()).lease.leaseId;
  return { channel, open, openBare, lease };
}
