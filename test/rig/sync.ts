import { scratch } from "./scratch.ts";

/** Two folders, and the commands that sync them over a pairing. */
export function syncing({ agent }, local = scratch(), remote = scratch(), typed = remote) {
  const words = ["sync", local, `box:${typed}`];
  return {
    local,
    remote,
    words,
    sync: (...flags: string[]) => agent.json(...words, ...flags),
    async watch(...flags: string[]) {
      const running = agent.start([...words, "--watch", ...flags]);
      await running.says(/Watching for changes/);
      return running;
    },
  };
}

export const QUIET = { toRemote: 0, toLocal: 0, deleted: 0, conflicts: [], skipped: [] };
