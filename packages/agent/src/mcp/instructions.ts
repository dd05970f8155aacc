import { clipped } from "@tool-host/core";
import { orUndefined, visible } from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import { placeName } from "../result-text.ts";
import type { Router } from "../router.ts";

/** Claude Code cuts a server's instructions here. */
const MAX_CHARACTERS = 2048;
const MAX_NAMES_CHARACTERS = 160;

const shown = (names: string) => clipped(visible(names), MAX_NAMES_CHARACTERS);

function pairedNames({ state, directory: { reach } }: AgentProcess): string {
  // A damaged list of machines is for a call to report.
  const paired = orUndefined(() => state.paired) ?? [];
  const names = reach.terms.anyMachine ? paired.map(({ name }) => name) : reach.describe(paired);
  return names.filter((name) => name !== "local").join(", ");
}

/** Codex shows a model only this sentence at first, so it must do by itself. */
function firstSentence(machines: string): string {
  return `Use these tools for all files and commands on ${machines}, because any of your own built-in file and shell tools stay on the local machine and cannot reach it.`;
}

function routeLines(agent: AgentProcess, route: string | null): string[] {
  const target =
    'A call with `target` ("local" or "MACHINE/WORKSPACE") runs there, that once. Paths are relative to that side\'s workspace. Each result ends with its target.';
  if (route === null || route === "local") {
    const names = pairedNames(agent);
    return [
      firstSentence(names === "" ? "a paired machine" : `a paired machine (${shown(names)})`),
      `Begin with RemoteToolHost_List and RemoteToolHost_Connect. Until then a call without \`target\` ${route === null ? "answers NotConnected" : "runs locally"}.`,
      target,
    ];
  }
  return [
    firstSentence(`the remote machine ${shown(placeName(agent.state, route))}`),
    "Calls go there from the start. RemoteToolHost_Connect tells you its system, shell and path, and gives its AGENTS.md, which holds there in place of a local one.",
    agent.directory.reach.only === undefined
      ? target
      : "No call can run anywhere else. Paths are relative to its workspace.",
  ];
}

/** The server's instructions. They ask no machine anything, so none can hold up the start. */
export async function instructionsFor(agent: AgentProcess, router: Router): Promise<string> {
  const own = [
    ...routeLines(agent, router.route),
    "A call that takes long answers Pending and goes on: get its result with RemoteToolHost_Wait, and do not make it again.",
    "Some calls need a person's approval. Tell the user who must answer and how. Never answer an approval yourself, by any tool, and do not work around a refusal.",
  ].join("\n");
  const hasSkills = router.tools().some(({ group }) => group === "skills");
  // Damaged settings are for a call to report. They must not keep the server from starting.
  const skills = hasSkills
    ? await agent.skills.promptWithin(MAX_CHARACTERS - own.length - 2).catch(() => "")
    : "";
  return `${own}\n\n${skills}`.trimEnd();
}
