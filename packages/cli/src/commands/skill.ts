import type { Command } from "commander";
import { command, dataCommand, LOCAL_WORKSPACE_FLAG } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { type JsonFlag, report, warn } from "../terminal/output.ts";

async function list(flags: JsonFlag & { workspace?: string }): Promise<void> {
  const { skills, problems, sources } = await withAgent(
    async (agent) => {
      const { skills, problems } = await agent.skills.find();
      return { skills, problems: [...problems, ...agent.skills.misplaced()], sources: agent.skills.sources };
    },
    { workspace: flags.workspace },
  );
  for (const { path, problem } of problems) warn(`${path} is left out: ${problem}.`);
  const shown = skills.map(({ name, description, path, variants }) => ({
    name,
    description,
    path,
    variants: variants.map((variant) => variant.name),
  }));
  const lines = shown.flatMap(({ name, description, path, variants }) => [
    `${name}  ${path}${variants.length > 0 ? `  (variants: ${variants.join(", ")})` : ""}`,
    `  ${description}`,
  ]);
  const none = [
    "There are no skills. A skill is a folder with a SKILL.md, inside one of these:",
    ...sources.map(({ path }) => `  ${path}`),
  ];
  report(flags, { skills: shown, problems }, skills.length > 0 ? lines : none);
}

export function declareSkill(program: Command): void {
  const skill = command(program, "skill", "See the skills that models are offered", "list");
  dataCommand(skill, "list", "Show each skill, its folder and its variants")
    .option(...LOCAL_WORKSPACE_FLAG)
    .action(list);
}
