import { join } from "node:path";
import { messageOf } from "@tool-host/protocol";
import { Credentials } from "../credentials.ts";
import { type DoctorRun, fault, fine } from "../doctor.ts";

/** The credential store itself waits 30 s, for a person to unlock it. */
const SECONDS = 35;

/** Reads the secrets called `names` of one role. Resolves to those that it has, or to undefined if its store fails. */
export async function checkKeys(
  doctor: DoctorRun,
  role: "agent" | "host",
  names: string[],
): Promise<Map<string, string> | undefined> {
  const [folder, secrets] = [join(doctor.home, role), new Map<string, string>()];
  const credentials = new Credentials(folder);
  const path = join(folder, "credentials.json");
  const stored = doctor.read(path, () => ({ store: credentials.store }));
  if (!stored) return undefined;
  const fix = "Sign in to the desktop or unlock its credential store, and run tool-host doctor there.";
  const works = await doctor.check({ id: "credentials", subject: role, seconds: SECONDS, fix }, async () => {
    try {
      for (const name of names) {
        const secret = await credentials.get(name);
        if (secret === undefined) continue;
        doctor.hide(secret);
        secrets.set(name, secret);
      }
    } catch (error) {
      return fault(messageOf(error), fix);
    }
    if (stored.store === undefined) return undefined;
    return fine(`Keys are kept in ${stored.store === "file" ? path : "the system's credential store"}.`);
  });
  return works ? secrets : undefined;
}
