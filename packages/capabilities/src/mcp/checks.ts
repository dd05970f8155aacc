import { type CapabilityCheck, counted } from "@tool-host/core";
import { fault, fine, note } from "@tool-host/platform";
import { exposureOf } from "./placement.ts";
import { changesOf, secretsOf, ServerStore } from "./store.ts";

export const checks: CapabilityCheck[] = [
  {
    id: "shared-mcp-server",
    before: "provider",

    /** It starts none, since what a start finds would change what agents are offered. */
    onHost(doctor, _, { state }) {
      const store = new ServerStore(state);
      return (doctor.read(store.file.path, () => store.all()) ?? []).map((server) => {
        const { name: subject, pins } = server;
        const kept = state.credentials.names();
        if (!secretsOf(server).every((secret) => kept.includes(secret))) {
          const fix = `Run tool-host mcp-server remove ${subject} --share, and share it again.`;
          return { subject, ...fault("Its settings are gone from the credential store.", fix) };
        }
        const exposure = exposureOf(server, state);
        if (exposure)
          return { subject, ...note(exposure.en, "Move it out of the shared folders, and share it again.") };
        const { length } = changesOf(server);
        const result =
          length > 0
            ? note(
                `It has changed, which withholds ${counted(length, "tool")}.`,
                `tool-host mcp-server accept ${subject}`,
              )
            : fine(`It is shared, with ${counted(pins.length, "tool")}.`);
        return { subject, ...result };
      });
    },
  },
];
