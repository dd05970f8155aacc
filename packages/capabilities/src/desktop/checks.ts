import type { CapabilityCheck } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, hasDesktop, note } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import * as z from "zod";
import { DriverProcess } from "./driver-process.ts";
import { requirePrivateDesktop } from "./needs.ts";
import { Sharing } from "./sharing.ts";

/** These errors end with their cure. */
function faultOf(error: unknown): CheckResult {
  const [, message = "", cure = "Turn the desktop off with tool-host desktop off."] =
    /^(.*?\.)(?: ([A-Z].*))?$/s.exec(messageOf(error)) ?? [];
  return fault(message || messageOf(error), cure);
}

async function checkScreen({ config, scratch }: DoctorRun): Promise<CheckResult> {
  if (!hasDesktop())
    return note(
      "This terminal has no screen, so the shared one cannot be tried from here.",
      "Start the host, and run doctor, from the desktop. With no desktop, use tool-host desktop on --private.",
    );
  const driver = await DriverProcess.onScreen(config, scratch);
  const { hasTree } = await driver
    .ask({ type: "check" }, z.object({ hasTree: z.boolean() }))
    .finally(() => driver.close());
  return hasTree
    ? fine("The screen can be seen and used.")
    : note(
        "The screen can be used, but screenshots have no marks, since programs' controls cannot be read.",
        "Install at-spi2-core, and sign in again.",
      );
}

export const checks: CapabilityCheck[] = [
  {
    id: "desktop",
    seconds: 30,
    async onHost(doctor, _, { state, pairings }) {
      const { file } = new Sharing(state.folder);
      const stored = doctor.read(file.path, () => file.read())?.pairings ?? {};
      const kinds = new Set(pairings.flatMap(({ pairingId }) => stored[pairingId] ?? []));
      const tries = {
        screen: () => checkScreen(doctor),
        private: () =>
          Promise.resolve().then(
            () => (requirePrivateDesktop(doctor.config), fine("A private desktop has what it needs.")),
          ),
      };
      return Promise.all(
        [...kinds].map(async (kind) => ({ ...(await tries[kind]().catch(faultOf)), subject: kind })),
      );
    },
  },
];
