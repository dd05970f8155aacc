import { basename } from "node:path";
import type { Words } from "@tool-host/core";
import { type FolderFault, folderFault, type Pairing } from "@tool-host/host";
import { systemCode } from "@tool-host/protocol";
import { type FoundProblem, TO_SHARING } from "./problem.ts";

function wordsFor(fault: FolderFault, name: string): { title: Words; advice: Words } {
  if (fault.kind === "leads-elsewhere")
    return {
      title: { en: `The shared folder “${name}” has become a link`, zh: `共享文件夹“${name}”变成了一个链接` },
      advice: {
        en: `It now leads to “${fault.real}”, which you have not shared. If the folder has moved there, stop sharing this one and share that.`,
        zh: `它现在指向“${fault.real}”，而你没有共享那个位置。如果文件夹已移到那里，请停止共享这一个，再共享新的位置。`,
      },
    };
  const code = fault.kind === "not-a-folder" ? "ENOTDIR" : systemCode(fault.error);
  if (code === "ENOENT" || code === "ENOTDIR")
    return {
      title: { en: `The shared folder “${name}” is missing`, zh: `找不到共享文件夹“${name}”` },
      advice: {
        en: "No work can be done in it. Put it back, or connect its disk. If it has moved or has a new name, stop sharing this one and share it again.",
        zh: "助手无法在其中工作。请把它放回原处，或接上它所在的磁盘。如果它被移动或改了名，请停止共享这一个，再重新共享。",
      },
    };
  const title = { en: `The shared folder “${name}” cannot be used`, zh: `共享文件夹“${name}”无法使用` };
  if (code === "EROFS")
    return {
      title,
      advice: {
        en: "Its disk can only be read, so every change fails. Unlock the disk, or choose “Look only”.",
        zh: "它所在的磁盘是只读的，任何修改都会失败。请解除磁盘的写保护，或改用“只能查看”。",
      },
    };
  if (code === "EACCES" || code === "EPERM")
    return {
      title,
      advice: {
        en: "This computer does not let you read or change it. Give yourself that permission in your file manager, or share another folder.",
        zh: "你没有读取或修改它的权限。请在文件管理器里为自己加上权限，或改为共享别的文件夹。",
      },
    };
  return {
    title,
    advice: {
      en: "Its disk reports a fault. Disconnect the disk, and connect it again.",
      zh: "它所在的磁盘报告了故障。请断开磁盘后重新连接。",
    },
  };
}

/** One for each folder, however many assistants it is shared with. */
export function folderProblems(pairings: Pairing[]): FoundProblem[] {
  const found = new Map<string, FoundProblem>();
  for (const { agent, mode, workspaces } of pairings)
    for (const { id, path } of workspaces) {
      const fault = found.has(path) ? undefined : folderFault(path, mode);
      if (!fault) continue;
      const words = wordsFor(fault, basename(path) || path);
      found.set(path, {
        id: `folder ${agent.id} ${id}`,
        ...words,
        subject: path,
        grave: true,
        cure: TO_SHARING,
      });
    }
  return [...found.values()];
}
