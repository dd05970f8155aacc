import { resolveHome } from "@tool-host/platform";
import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { listResidents, stopResidents } from "../resident/control.ts";
import { type JsonFlag, listing, localTime, report } from "../terminal/output.ts";

function list(flags: JsonFlag): void {
  const residents = listResidents(resolveHome());
  const rows = residents.map(({ pid, idleSince }) => [
    String(pid),
    idleSince === undefined ? "running a command" : `idle since ${localTime(idleSince)}`,
  ]);
  report(flags, { residents }, listing(["PROCESS", "STATE"], rows, "No resident process is running."));
}

async function stop(flags: JsonFlag): Promise<void> {
  const { stopped, busy } = await stopResidents(resolveHome());
  report(flags, { stopped, busy }, [
    stopped.length + busy.length === 0 && "No resident process was running.",
    ...stopped.map((pid) => `Process ${pid} has stopped.`),
    ...busy.map((pid) => `Process ${pid} stops when its command has ended.`),
  ]);
}

export function declareResident(program: Command): void {
  const resident = command(
    program,
    "resident",
    "See and end the processes that keep links open between commands",
    "list",
  );
  dataCommand(resident, "list", "Show the resident processes").action(list);
  dataCommand(resident, "stop", "End them, without cutting a command short").action(stop);
}
