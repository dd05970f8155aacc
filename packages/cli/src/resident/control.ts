// Seeing and stopping the residents of a state folder.
import { hasDied, isElsewhere } from "@tool-host/platform";
import { orUndefined, within } from "@tool-host/protocol";
import { connectTo } from "./client.ts";
import type { ClientWire } from "./relay.ts";
import { type RosterEntry, rosterOf } from "./roster.ts";
import { Wire } from "./wire.ts";

const STOP_MS = 2_000;

function liveEntries(home: string): RosterEntry[] {
  const here = rosterOf(home).filter(({ mark }) => !isElsewhere(mark));
  for (const entry of here) if (hasDied(entry.mark)) entry.remove();
  return here.filter(({ address }) => address !== undefined);
}

export function listResidents(home: string) {
  return liveEntries(home).map(({ pid, idleSince }) => ({
    pid,
    busy: idleSince === undefined,
    ...(idleSince !== undefined && { idleSince: new Date(idleSince).toISOString() }),
  }));
}

async function stopIdle(entry: RosterEntry): Promise<void> {
  const socket = connectTo(entry);
  if (!socket) return;
  const closed = new Promise<true>((done) => socket.once("close", () => done(true)));
  const wire: ClientWire = new Wire(socket, () => undefined);
  wire.send({ type: "stop" });
  // Its socket took the connection, so the id is still its own.
  if (!(await within(STOP_MS, closed))) orUndefined(() => process.kill(entry.pid, "SIGKILL"));
  socket.destroy();
}

/** Ends the idle ones. Each of the others exits when its command has ended. Gives the process ids of both. */
export async function stopResidents(home: string): Promise<{ stopped: number[]; busy: number[] }> {
  const entries = liveEntries(home);
  const idle = entries.filter((entry) => entry.claim());
  await Promise.all(idle.map(stopIdle));
  for (const entry of entries) entry.remove();
  const busy = entries.filter((entry) => !idle.includes(entry));
  return { stopped: idle.map(({ pid }) => pid), busy: busy.map(({ pid }) => pid) };
}
