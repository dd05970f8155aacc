import { existsSync } from "node:fs";
import { mkdir, readdir, rmdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Words } from "@tool-host/core";
import { choosePairing, type HostState, isVast } from "@tool-host/host";
import { expandHome, fileError, openWithDesktop } from "@tool-host/platform";
import { type ErrorCode, systemCode, ToolHostError } from "@tool-host/protocol";
import type { Requests } from "../view.ts";
import type { Folder } from "../view/common.ts";
import type { FolderChoice, FolderListing } from "../view/sharing.ts";

const MAX_FOLDERS = 500;
/** What some system does not take in a folder's name. */
const UNFIT = /[/\\:*?"<>|\p{C}]+|^[. ]+|[. ]+$/gu;

export const refusal = (code: ErrorCode, words: Words) => new ToolHostError(code, words.en).explained(words);

export const folderAt = (raw: string): Folder => ({ name: basename(raw) || raw, raw });

/** Windows has nothing above a disk's root, so the other disks are listed there. */
function otherDisks(path: string): string[] {
  if (process.platform !== "win32" || path !== dirname(path)) return [];
  return Array.from("CDEFGHIJKLMNOPQRSTUVWXYZ", (letter) => `${letter}:\\`).filter(
    (disk) => disk !== path && existsSync(disk),
  );
}

/** The folders in a folder, without the hidden ones. */
export async function browse(given = homedir()): Promise<FolderListing> {
  const path = resolve(expandHome(given));
  const entries = await readdir(path, { withFileTypes: true }).catch((error: unknown) => {
    throw fileError(error, path);
  });
  const inside: string[] = [];
  for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
    const child = join(path, entry.name);
    const found = entry.isSymbolicLink() ? await stat(child).catch(() => undefined) : entry;
    if (found?.isDirectory()) inside.push(child);
  }
  const all = [...otherDisks(path), ...inside.sort(new Intl.Collator(undefined, { numeric: true }).compare)];
  return {
    path,
    raw: path,
    vast: isVast(path),
    parent: path === dirname(path) ? undefined : folderAt(dirname(path)),
    folders: all.slice(0, MAX_FOLDERS).map(folderAt),
    more: Math.max(0, all.length - MAX_FOLDERS),
  };
}

/** A name like `wanted` that nothing in the home folder has. */
export function propose(wanted: string): { name: string; inside: string } {
  const base = wanted.replace(UNFIT, " ").trim();
  let name = base;
  for (let count = 2; existsSync(join(homedir(), name)); count++) name = `${base} ${count}`;
  return { name, inside: homedir() };
}

/** Runs `share` on the chosen folder. A new one is made for it, and taken back if sharing fails. */
export async function withFolder(
  choice: FolderChoice,
  share: (path: string) => Promise<unknown>,
): Promise<unknown> {
  if ("raw" in choice) {
    if (choice.vast === true || !isVast(expandHome(choice.raw))) return share(choice.raw);
    throw new ToolHostError(
      "InvalidInput",
      `${choice.raw} holds a whole disk or your home folder. Choose a smaller folder, or confirm that you mean all of it.`,
    ).explained({
      en: `${choice.raw} holds a whole disk or your home folder. Choose a smaller folder, or tick the box to share all of it.`,
      zh: `${choice.raw} 包含整个磁盘或你的主文件夹。请选择范围更小的文件夹，或勾选确认全部共享。`,
    });
  }
  const name = choice.create.trim();
  if (name === "" || name.search(UNFIT) >= 0)
    throw refusal("NameRefused", {
      en: 'A folder needs a name without / \\ : * ? " < > | or a dot at either end.',
      zh: '文件夹名称不能含有 / \\ : * ? " < > |，开头和结尾也不能是句点。',
    });
  const path = join(homedir(), name);
  // Never recursive: an owner who asked for an empty folder must not share one that is there already.
  await mkdir(path).catch((error: unknown) => {
    throw systemCode(error) === "EEXIST"
      ? refusal("FileExists", {
          en: `${path} exists already. Choose another name.`,
          zh: `${path} 已存在。请换一个名称。`,
        })
      : fileError(error, path);
  });
  try {
    return await share(path);
  } catch (error) {
    await rmdir(path).catch(() => undefined);
    throw error;
  }
}

/** Shows a folder in the file manager. The desktop might run a file that has taken the folder's place. */
export async function openFolder(path: string): Promise<void> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory())
    throw refusal("FileNotFound", {
      en: `That folder is no longer there: ${path} was moved or deleted. Put it back, or share another folder.`,
      zh: `找不到这个文件夹：${path} 已被移动或删除。请把它放回原处，或共享另一个文件夹。`,
    });
  await openWithDesktop(path);
}

/** The window names a workspace, and never a path. */
export async function openShared(state: HostState, request: Requests["openFolder"]): Promise<void> {
  const { workspaces } = choosePairing(state.livePairings(), request.pairing);
  const workspace = workspaces.find(({ id }) => id === request.workspace);
  if (!workspace)
    throw refusal("InvalidInput", { en: "That folder is no longer shared.", zh: "这个文件夹已不再共享。" });
  await openFolder(workspace.path);
}
