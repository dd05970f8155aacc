import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { CapabilityCheck } from "@tool-host/core";
import { fault, fine, REINSTALL } from "@tool-host/platform";
import { ripgrep } from "@tool-host/system";

export const checks: CapabilityCheck[] = [
  {
    id: "ripgrep",
    before: "attributes",
    fix: REINSTALL,
    async run({ scratch }, signal) {
      const stdin = Readable.from(["hay\nneedle\n"]);
      const found = await text(ripgrep(["--", "ne+dle", "-"], { cwd: scratch, signal, stdin }));
      return found.trim() === "needle"
        ? fine("ripgrep searches.")
        : fault("ripgrep finds nothing.", REINSTALL);
    },
  },
];
