import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isSecret, isWithin, realPath } from "@tool-host/core";
import { messageOf, visible } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import type { SkillFile } from "./skill-file.ts";
import {
  isPrivateState,
  misplacedIn,
  type SkillFolder,
  skillFoldersIn,
  type SkillSource,
  sourcesOf,
} from "./sources.ts";

export interface Variant {
  name: string;
  /** The real path of its folder. */
  path: string;
  instructions: string;
}

export interface Skill extends Variant {
  description: string;
  unlisted: boolean;
  variants: Variant[];
}

interface FoundSkills {
  skills: Skill[];
  /** What was left out, and why. */
  problems: { path: string; problem: string }[];
}

/** As much as one page of ReadFile. */
const MAX_FILE_BYTES = 256 * 1024;
/** The list is in every request to a model. Past this, a skill is only named. */
const MAX_DESCRIBED_CHARACTERS = 16_000;
/** Past this, it is only counted. */
const MAX_LIST_CHARACTERS = 24_000;

const INTRODUCTION =
  "Skills are instructions and scripts for kinds of task. They are on the local machine, whatever is connected. When one fits the task, call SkillView with its name first.";

export const VARIANTS_FOLDER = "variants";

/** The skills of the agent's machine. Each use sees the folders as they are now. */
export class Skills {
  constructor(
    private readonly state: AgentState,
    private readonly workspace: string | undefined,
  ) {}

  get sources(): SkillSource[] {
    return sourcesOf(this.state, this.workspace);
  }

  async find(): Promise<FoundSkills> {
    const { skills, problems }: FoundSkills = { skills: [], problems: [] };
    const open = (source: SkillSource, folder: SkillFolder) =>
      this.read(source, folder).catch(
        (error: unknown) => void problems.push({ path: folder.file, problem: messageOf(error) }),
      );
    for (const source of this.sources) {
      for (const folder of skillFoldersIn(source.path)) {
        const file = skills.some(({ path }) => path === folder.path) ? undefined : await open(source, folder);
        if (!file) continue;
        const name = (file.name ?? folder.entry).normalize();
        const first = skills.find((skill) => skill.name.toLowerCase() === name.toLowerCase());
        if (first) {
          problems.push({ path: folder.file, problem: `the name ${name} is taken by ${first.path}` });
          continue;
        }
        const variants: Variant[] = [];
        for (const each of skillFoldersIn(join(folder.path, VARIANTS_FOLDER))) {
          const variant = await open(source, each);
          if (variant)
            variants.push({ name: each.entry, path: each.path, instructions: variant.instructions });
        }
        skills.push({ ...file, name, path: folder.path, variants });
      }
    }
    return { skills, problems };
  }

  /** For a person who misses a skill. It looks deeper than `find`, and leaves out folders that are read anyway. */
  misplaced(): FoundSkills["problems"] {
    const sources = this.sources.map(({ path }) => path);
    const isRead = (file: string) => sources.includes(dirname(dirname(file)));
    return sources.flatMap(misplacedIn).filter(({ path }) => !isRead(path));
  }

  /** The list for a model's instructions. Empty when there is nothing to list. */
  async prompt(): Promise<string> {
    const listed = (await this.find()).skills.filter(({ unlisted }) => !unlisted);
    if (listed.length === 0) return "";
    const lines: string[] = [];
    let length = 0;
    for (const { name, description } of listed) {
      const line = visible(length < MAX_DESCRIBED_CHARACTERS ? `- ${name}: ${description}` : `- ${name}`);
      if ((length += line.length + 1) > MAX_LIST_CHARACTERS) break;
      lines.push(line);
    }
    if (lines.length < listed.length) lines.push(`${listed.length - lines.length} more are not listed.`);
    return [INTRODUCTION, ...lines].join("\n");
  }

  /** As `prompt`. Where that is too long, it has as many names as fit, and says how to get the list. */
  async promptWithin(characters: number): Promise<string> {
    const whole = await this.prompt();
    if (whole.length <= characters) return whole;
    const names = (await this.find()).skills.flatMap(({ name, unlisted }) =>
      unlisted ? [] : [visible(name)],
    );
    const head = `${INTRODUCTION}\nSkillView without a name describes all ${names.length}. Among them: `;
    let room = characters - head.length;
    return head + names.filter((name) => (room -= name.length + 2) >= 0).join(", ");
  }

  private async read({ workspace }: SkillSource, folder: SkillFolder): Promise<SkillFile> {
    // SkillView asks nobody, so a link must not make it show what ReadFile would ask about.
    const file = realPath(folder.file);
    if (workspace !== undefined && !(isWithin(workspace, file) && isWithin(workspace, folder.path)))
      throw new Error("it is a link that leads out of the workspace");
    if (isPrivateState(this.state, file) || (file !== folder.file && isSecret(file)))
      throw new Error("it is a link to a file that may hold a secret");
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new Error("it is not a file");
    if (stats.size > MAX_FILE_BYTES) throw new Error("it is over 256 KiB; move some of it to other files");
    return (await import("./skill-file.ts")).parseSkillFile(readFileSync(file));
  }
}
