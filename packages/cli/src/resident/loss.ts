import { hasDied } from "@tool-host/platform";
import { orUndefined, ToolHostError, within } from "@tool-host/protocol";
import { OWN_FAILURE } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { explain, outliveReaders } from "../run.ts";
import type { Loss } from "./relay.ts";
import { pidOf, rosterOf } from "./roster.ts";

const RELEASE_MS = 5_000;

/** What a client does when its resident is lost in the middle of a command: it says so, and ends what that had begun. */
export async function reportLoss({ mark, machineIds }: Loss): Promise<never> {
  const [command = "", ...args] = process.argv.slice(2);
  const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const message =
    "The resident process that ran this command has ended or does not answer, so the command may or may not have run. Look at what it did before running it again.";
  // One that hangs must not wake up later and go on with the command.
  if (!hasDied(mark)) orUndefined(() => process.kill(pidOf(mark), "SIGKILL"));
  outliveReaders();
  explain(new ToolHostError("RemoteOutcomeUnknown", message), { json: flags.includes("--json") });
  const releasing = withAgent(
    async ({ state, remotes }) => {
      for (const entry of rosterOf(state.home)) if (entry.mark === mark) entry.remove();
      const machines = state.paired.filter(({ id }) => machineIds.includes(id));
      await Promise.allSettled(machines.map((machine) => remotes.releaseDead(machine, mark)));
    },
    { oneCall: true },
  );
  // If this fails, the next command on that machine does it.
  await within(RELEASE_MS, releasing).catch(() => undefined);
  process.exit(["exec", "shell"].includes(command) ? OWN_FAILURE : process.exitCode);
}
