import type { AgentChannel, Frames, FromAgent } from "@tool-host/protocol";

// Opening and closing an HTTP/2 stream takes both ends as long as a small call's own work, so calls pass theirs on.

/** As many calls as a model tends to make at once. */
const MAX_IDLE = 8;

const idle = new WeakMap<AgentChannel, Frames<FromAgent>[]>();

/** A stream that nothing else uses. The caller listens to it in this tick. */
export const streamForCall = (channel: AgentChannel) => idle.get(channel)?.pop() ?? channel.open();

/** For a stream that is open, and on which the host has said that it takes another request. */
export function keepStream(channel: AgentChannel, frames: Frames<FromAgent>): void {
  const streams = idle.get(channel) ?? [];
  if (streams.length >= MAX_IDLE) return frames.end();
  idle.set(channel, streams);
  streams.push(frames);
  frames.listen({ message: () => undefined, closed: () => streams.splice(streams.indexOf(frames), 1) });
}
