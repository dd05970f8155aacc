import { join } from "node:path";
import { entriesIn, isWithin, realPath } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import type { AgentState } from "../machines/agent-state.ts";

/** A folder of skills. */
export interface SkillSource {
  path: string;
  /** Set when the folder came with a workspace. It may be a stranger's, so nothing in it may lead out of there. */
  workspace?: string;
}

/** A folder that holds a SKILL.md. */
export interface SkillFolder {
  /** As it is called in its source. */
  entry: string;
  /** Real. */
  path: string;
  file: string;
}

/** No folder has a longer name. */
export const MAX_NAME_CHARACTERS = 256;

const IN_WORKSPACE = [".agents/skills", ".claude/skills"];
/** Windows hides the ending that Notepad adds. */
const SKILL_FILE = /^skill\.md(\.txt)?$/i;

/** What is not there, or is no folder, holds nothing. */
const namesIn = (folder: string) =>
  entriesIn(folder)
    .map(({ name }) => name)
    .sort();

const ownSkillFolder = (state: AgentState) => join(state.folder, "skills");

/** In order of precedence. The person's own come first, so that a cloned project cannot replace one. */
export function sourcesOf(state: AgentState, workspace?: string): SkillSource[] {
  const own = [ownSkillFolder(state), ...state.config.get("skillFolders").map(expandHome)];
  return [
    ...own.map((path) => ({ path })),
    ...(workspace === undefined ? [] : IN_WORKSPACE.map((at) => ({ path: join(workspace, at), workspace }))),
  ];
}

export function skillFoldersIn(source: string): SkillFolder[] {
  return namesIn(source).flatMap((entry) => {
    const names = entry.startsWith(".") ? [] : namesIn(join(source, entry));
    const file = names.find((name) => SKILL_FILE.test(name));
    if (file === undefined) return [];
    const path = realPath(join(source, entry));
    return [{ entry, path, file: join(path, file) }];
  });
}

/** What was probably meant as a skill, but lies where none is looked for. */
export function misplacedIn(source: string): { path: string; problem: string }[] {
  return namesIn(source).flatMap((entry) => {
    const path = join(source, entry);
    if (entry.startsWith(".") || namesIn(path).some((name) => SKILL_FILE.test(name))) return [];
    if (/^(?!readme).*\.md$/i.test(entry))
      return [{ path, problem: `a skill is a folder, such as ${join(source, "NAME", "SKILL.md")}` }];
    return skillFoldersIn(path).map((deep) => ({ path: deep.file, problem: "it is one folder too deep" }));
  });
}

/** Whether a real path is part of the state folder that no skill may open up. */
export function isPrivateState(state: AgentState, real: string): boolean {
  return isWithin(state.home, real) && !isWithin(ownSkillFolder(state), real);
}

/** A test for the files of the person's own skills. It looks at the disk once, when it is first used. */
export function skillFileTest(state: AgentState): (real: string) => boolean {
  let folders: string[] | undefined;
  return (real) => {
    folders ??= sourcesOf(state).flatMap((source) => skillFoldersIn(source.path).map(({ path }) => path));
    return !isPrivateState(state, real) && folders.some((folder) => isWithin(folder, real));
  };
}
