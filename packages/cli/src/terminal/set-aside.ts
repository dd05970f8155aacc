import type { Waiting } from "@tool-host/core";

/** Tells once of each offer to keep what a sandbox has set aside. No call waits for one, so it does not take the prompt. */
export function announceSetAside(say: (line: string) => void): (offers: Waiting[]) => void {
  let told = new Set<string>();
  return (offers) => {
    for (const { id, summary } of offers)
      if (!told.has(id))
        say(`${summary}? To look first: tool-host approvals list. To keep: tool-host approvals allow ${id}`);
    told = new Set(offers.map(({ id }) => id));
  };
}
