import { Config } from "@tool-host/platform";

export interface Finding {
  /** Stays the same from release to release. */
  id: string;
  level: "ok" | "note" | "problem";
  /** The file, machine, workspace or other thing that it is about, where there may be several. */
  subject?: string;
  message: string;
  fix?: string;
}

/** All text in it is safe to paste. */
export interface Diagnosis {
  /** No finding is a problem. */
  ok: boolean;
  findings: Finding[];
}

/** Checks the roles that the state folder `home` has. It changes nothing, prints nothing and does not reject. */
export function runDoctor(home: string): Promise<Diagnosis> {
  const message = new Config(home).problem();
  const findings: Finding[] = message === undefined ? [] : [{ id: "state.file", level: "problem", message }];
  return Promise.resolve({ ok: findings.length === 0, findings });
}

/** A diagnosis for a person, to be given to `print` or `report`. */
export function describeDiagnosis({ findings }: Diagnosis): string[] {
  return findings.map(({ level, message }) => `${level}  ${message}`);
}
