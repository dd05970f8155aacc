import { readFileSync } from "node:fs";
import { join } from "node:path";
import { askLocal, hasDied, isElsewhere } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { JobStore } from "@tool-host/system";
import * as z from "zod";
import { namesIn } from "./layout.ts";

const PROBE_MS = 2_000;

/** Whatever serves a socket refuses an empty request or is silent, and either shows that it lives. */
const isServed = (path: string) =>
  askLocal(path, {}, z.unknown(), PROBE_MS).then(
    (answer) => answer !== undefined,
    () => true,
  );

/** The ids of the jobs that run, and how many do not. It changes no job's record. */
export async function jobsIn(home: string): Promise<{ running: string[]; ended: number }> {
  const stored = ["host", "agent"].flatMap((role) =>
    new JobStore(home, join(home, role), () => undefined).stored(),
  );
  const running: string[] = [];
  for (const { id, folder, ending } of stored)
    if (!ending && (await isServed(join(folder, "keeper.sock")))) running.push(id);
  return { running, ended: stored.length - running.length };
}

/** The ids of this machine's live processes that have a queue, a lease's folder or an open conversation. */
function agentProcesses(folder: string): string[] {
  const holderOf = (name: string) => {
    const text = orUndefined(() => readFileSync(join(folder, "history", name), "utf8")) ?? "";
    return /^ {2}"holder": "([\w-]+)"/m.exec(text)?.[1] ?? [];
  };
  const marks = [
    ...["desks", "leases"]
      .flatMap((name) => namesIn(join(folder, name)))
      .filter((name) => !name.includes(".")),
    ...namesIn(join(folder, "history")).flatMap(holderOf),
  ];
  // A mark from before this machine was renamed or cloned would stand for ever.
  const live = marks.filter((mark) => !isElsewhere(mark) && !hasDied(mark));
  return [...new Set(live.flatMap((mark) => mark.split("-")[1] ?? []))];
}

/** A process that runs on would go on with the old keys, and write the old state into the new. */
export async function requireStopped(home: string): Promise<void> {
  const [jobs, agents] = [(await jobsIn(home)).running, agentProcesses(join(home, "agent"))];
  const running = [
    (await isServed(join(home, "host", "control.sock"))) &&
      "the host (end tool-host serve, or quit the tray)",
    (await isServed(join(home, "hub", "control.sock"))) && "the hub (tool-host hub stop)",
    ...jobs.map((id) => `a job (tool-host jobs kill ${id})`),
    ...agents.map((id) => `an agent (end process ${id})`),
  ].filter(Boolean);
  if (running.length > 0)
    throw new ToolHostError(
      "FileInUse",
      `Nothing was imported, since ${home} is in use. First stop ${running.join(", ")}.`,
    );
}
