import { type Diagnosis, loadDoctor } from "@tool-host/admin";
import { counted } from "@tool-host/core";
import { type Finding, resolveHome } from "@tool-host/platform";
import type { Command } from "commander";
import { dataCommand } from "../declare.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, report, table } from "../terminal/output.ts";

/** A check that missed its deadline may still be at work, and must not keep the command from ending. */
const LINGER_MS = 2_000;

function rowsOf({ level, id, subject, message, fix }: Finding): string[][] {
  const text = subject === undefined || message.includes(subject) ? message : `${subject}: ${message}`;
  return [[level === "problem" ? "PROBLEM" : level, id, text], ...(fix ? [["", "", `Fix: ${fix}`]] : [])];
}

/** A diagnosis for a person, to be given to `print` or `report`. Problems come last, where the eye is. */
export function describeDiagnosis({ versions, roles, findings }: Diagnosis): string[] {
  const at = (level: Finding["level"]) => findings.filter((finding) => finding.level === level);
  const count = (level: Finding["level"]) =>
    at(level).length > 0 ? counted(at(level).length, level) : `no ${level}s`;
  return [
    `tool-host ${versions.toolHost}, protocol ${versions.protocol}, Node ${versions.node}, ${versions.os}`,
    `Roles: ${roles.join(", ") || "none"}`,
    "",
    ...table([...at("ok"), ...at("note"), ...at("problem")].flatMap(rowsOf)),
    "",
    `Found ${count("problem")} and ${count("note")}.`,
  ];
}

async function doctor(flags: JsonFlag): Promise<void> {
  const { runDoctor } = await loadDoctor();
  const diagnosis = await runDoctor(resolveHome(), interruption());
  report(flags, diagnosis, describeDiagnosis(diagnosis));
  process.exitCode = diagnosis.ok ? 0 : 1;
  process.stdout.write("", () => setTimeout(() => process.exit(), LINGER_MS).unref());
}

export function declareDoctor(program: Command): void {
  dataCommand(program, "doctor", "Check this machine, and give each problem with its fix").action(doctor);
}
