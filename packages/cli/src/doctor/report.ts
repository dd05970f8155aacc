import type { Finding } from "@tool-host/platform";
import { table } from "../terminal/output.ts";
import type { Diagnosis } from "./index.ts";

const counted = (count: number, what: string) => `${count || "no"} ${what}${count === 1 ? "" : "s"}`;

function rowsOf({ level, id, subject, message, fix }: Finding): string[][] {
  const text = subject === undefined || message.includes(subject) ? message : `${subject}: ${message}`;
  return [[level === "problem" ? "PROBLEM" : level, id, text], ...(fix ? [["", "", `Fix: ${fix}`]] : [])];
}

/** A diagnosis for a person, to be given to `print` or `report`. Problems come last, where the eye is. */
export function describeDiagnosis({ versions, roles, findings }: Diagnosis): string[] {
  const at = (level: Finding["level"]) => findings.filter((finding) => finding.level === level);
  return [
    `tool-host ${versions.toolHost}, protocol ${versions.protocol}, Node ${versions.node}, ${versions.os}`,
    `Roles: ${roles.join(", ") || "none"}`,
    "",
    ...table([...at("ok"), ...at("note"), ...at("problem")].flatMap(rowsOf)),
    "",
    `Found ${counted(at("problem").length, "problem")} and ${counted(at("note").length, "note")}.`,
  ];
}
