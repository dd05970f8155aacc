import { type CheckResult, type DoctorRun, fault, fine } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import type { Phone, PhoneLinkStatus } from "../state/phone.ts";
import { openNtfy, storedAddress } from "./setup.ts";

const FIX = "Try it with tool-host notify test, or stop using it with tool-host notify remove.";

/** It sends nothing to the phone. The running host's word counts, since a service may have another proxy. */
export function checkPhone(doctor: DoctorRun, state: HostState, phone: Phone, link?: PhoneLinkStatus) {
  return doctor.check(
    { id: "phone", subject: phone.server, fix: FIX },
    async (signal): Promise<CheckResult> => {
      if (link?.problem) return fault(link.problem.en, FIX);
      if (link?.online) return fine("Questions also go to your phone.");
      const ntfy = openNtfy(state, await storedAddress(state, phone));
      signal.addEventListener("abort", () => void ntfy.close());
      return ntfy
        .held()
        .then(
          () => fine("The server for your phone answers."),
          (error: unknown) => fault(messageOf(error), FIX),
        )
        .finally(() => ntfy.close());
    },
  );
}
