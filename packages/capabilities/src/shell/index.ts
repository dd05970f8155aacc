import { defineCapability } from "@tool-host/core";
import type { LeaseInfo } from "@tool-host/protocol";
import { commandCard, terminalCard } from "./cards.ts";
import { detachEffect, shellEffect, terminalEffect, typingEffect, unsandboxedEffect } from "./effects.ts";
import { execStream } from "./exec-stream.ts";
import { exec } from "./exec.ts";
import { writeStdin } from "./write-stdin.ts";

export * from "./exec-stream.ts";
export * from "./stream-lanes.ts";

function describeSandbox({ problem, domains }: NonNullable<LeaseInfo["sandbox"]>): string {
  if (problem !== undefined)
    return `The sandbox does not work there (${problem}), so each command needs approval.`;
  const others = domains.length > 0 ? ` other than ${domains.join(", ")}` : "";
  return (
    "Commands run unasked in a sandbox. They can write only in the workspace and a temporary folder, and " +
    `see no secret files or home folder. One that needs a site${others} may wait while the owner is asked. ` +
    "For more, Exec's unsandboxed asks for approval."
  );
}

export const shell = defineCapability({
  id: "shell",
  tools: [exec, writeStdin, execStream],
  agentService: () => ({
    onConnect: ({ info: { sandbox } }) => ({ lines: sandbox ? [describeSandbox(sandbox)] : [] }),
  }),
  effects: [shellEffect, detachEffect, unsandboxedEffect, terminalEffect, typingEffect],
  cards: [commandCard, terminalCard],
  checks: () => import("./checks.ts"),
});
