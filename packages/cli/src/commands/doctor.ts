import { resolveHome } from "@tool-host/platform";
import type { Command } from "commander";
import { dataCommand } from "../declare.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, report } from "../terminal/output.ts";

/** A check that missed its deadline may still be at work, and must not keep the command from ending. */
const LINGER_MS = 2_000;

async function doctor(flags: JsonFlag): Promise<void> {
  const { describeDiagnosis, runDoctor } = await import("../doctor/index.ts");
  const diagnosis = await runDoctor(resolveHome(), interruption());
  report(flags, diagnosis, describeDiagnosis(diagnosis));
  process.exitCode = diagnosis.ok ? 0 : 1;
  process.stdout.write("", () => setTimeout(() => process.exit(), LINGER_MS).unref());
}

export function declareDoctor(program: Command): void {
  dataCommand(program, "doctor", "Check this machine, and give each problem with its fix", "doctor").action(
    doctor,
  );
}
