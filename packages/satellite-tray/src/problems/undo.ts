import { statfsSync } from "node:fs";
import { basename } from "node:path";
import { explain, sentences, type Words } from "@tool-host/core";
import type { Host, HostState, Pairing } from "@tool-host/host";
import { isDamaged, isNearlyFull } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { loadSnapshots, SnapshotDirectory, type StoreFault, storeFault } from "@tool-host/snapshots";
import { type FoundProblem, TRY_NOW } from "./problem.ts";

const NO_CHANGES = {
  en: "Until then, the assistant cannot change anything.",
  zh: "在此之前，助手无法做任何修改。",
};
const NO_UNDO = {
  en: "Until then, what the assistant changes cannot be undone.",
  zh: "在此之前，助手所做的修改无法撤回。",
};

const OFF: FoundProblem = {
  id: "undo-off",
  title: { en: "Changes cannot be undone", zh: "改动无法撤回" },
  advice: {
    en: "The settings say to keep no copies, so what an assistant changes or deletes is gone for good.",
    zh: "按照当前设置，不会保存任何副本，因此助手修改或删除的内容无法找回。",
  },
  mayBeMeant: true,
};

const diskFull = (meanwhile: Words): FoundProblem => ({
  id: "undo-disk",
  title: { en: "The disk is too full to keep copies for undoing", zh: "磁盘太满，无法保存用于撤回的副本" },
  advice: sentences(
    {
      en: "Free some space: empty the trash, or delete files that you do not need.",
      zh: "请腾出一些空间，比如清空回收站，或删除不需要的文件。",
    },
    meanwhile,
  ),
  grave: true,
});

const uncovered = (name: string, count: number) => ({
  title: { en: `Some of “${name}” has no copy for undoing`, zh: `“${name}”中有些内容没有用于撤回的副本` },
  advice: {
    en: `Too large for the room that copies may take, or unreadable: ${count} of its files and folders. If a command changes those, that cannot be undone. Move them out of the folder, or keep a backup of your own.`,
    zh: `其中有 ${count} 个文件或文件夹超出了副本可用的空间，或者无法读取。如果命令改动了它们，将无法撤回。请把它们移出这个文件夹，或自己另做备份。`,
  },
  mayBeMeant: true,
});

const copyNow = async (state: HostState, root: string) =>
  (await loadSnapshots()).createSnapshot(state, { root });

const damagedTitle = (name: string) => ({
  en: `The copies for undoing changes in “${name}” are damaged`,
  zh: `用于撤回“${name}”中改动的副本已损坏`,
});

/** A new snapshot stores again whatever the folder still has, and keeps every copy that is whole. */
const repairable = (state: HostState, root: string, name: string) => ({
  title: damagedTitle(name),
  advice: {
    en: "Some of them are gone. Repairing copies again what is still in the folder, and deletes nothing.",
    zh: "有一部分副本不见了。修复会重新保存文件夹里现有的内容，不会删除任何东西。",
  },
  grave: true,
  cure: { label: { en: "Repair", zh: "修复" }, run: () => copyNow(state, root) },
});

function damaged(state: HostState, root: string, name: string) {
  async function run(): Promise<void> {
    await (await loadSnapshots()).deleteSnapshots(state, { root }, "all");
    await copyNow(state, root);
  }
  const warning = {
    en: "All the old copies of this folder are deleted, so nothing that was changed until now can be undone. The folder itself is not touched.",
    zh: "这个文件夹的所有旧副本都会被删除，到目前为止的改动将全部无法撤回。文件夹本身不受影响。",
  };
  return {
    title: damagedTitle(name),
    cure: { label: { en: "Start with fresh copies", zh: "重新建立副本" }, warning, run },
  };
}

const LIST_LOST = {
  advice: {
    en: "Their list cannot be read, so no earlier change can be undone.",
    zh: "副本的清单无法读取，因此之前的改动都无法撤回。",
  },
  grave: true,
};

/** The other copies are whole, so the owner need not give them up to be rid of this. */
const SOME_LOST = {
  advice: {
    en: "Some earlier changes cannot be undone in full, and undo names each file that it cannot bring back. The other copies still work, so you can leave it as it is.",
    zh: "之前的一些改动无法完整撤回，撤回时会列出找不回来的文件。其余副本仍然可用，你可以保持现状。",
  },
  mayBeMeant: true,
};

function folderProblem(
  state: HostState,
  host: Host,
  root: string,
  meanwhile: Words,
): FoundProblem | undefined {
  const [directory, name] = [new SnapshotDirectory(state.snapshotsFolder, root), basename(root) || root];
  const about = (what: string) => ({ id: `undo-${what} ${directory.key}`, subject: root });
  let fault: StoreFault | undefined;
  let failure = host.snapshotFailure(root);
  try {
    fault = storeFault(directory);
  } catch (error) {
    if (isDamaged(error))
      return { ...about("damaged"), ...damaged(state, root, name), ...LIST_LOST, report: messageOf(error) };
    failure = error;
  }
  const run = () => copyNow(state, root);
  if (failure !== undefined)
    return {
      ...about("failed"),
      title: { en: `No copy of “${name}” can be kept for undoing`, zh: `无法为“${name}”保存用于撤回的副本` },
      advice: sentences(explain(failure), meanwhile),
      grave: true,
      report: messageOf(failure),
      cure: { label: TRY_NOW, run },
    };
  if (!fault) return undefined;
  if (fault.kind === "pack-missing") return { ...about("missing"), ...repairable(state, root, name) };
  if (fault.kind === "contents-lost")
    return { ...about("lost"), ...damaged(state, root, name), ...SOME_LOST };
  const cure = { label: { en: "Check again", zh: "重新检查" }, run };
  return { ...about("uncovered"), ...uncovered(name, fault.count), cure };
}

/** Only folders that an assistant may change need copies. Those in `unusable` have a problem of their own. */
export function undoProblems(
  state: HostState,
  host: Host,
  pairings: Pairing[],
  unusable: string[],
): FoundProblem[] {
  const changeable = pairings.filter(({ mode }) => mode !== "read-only");
  const roots = new Set(changeable.flatMap(({ workspaces }) => workspaces.map(({ path }) => path)));
  if (roots.size === 0) return [];
  const setting = state.config.get("snapshots");
  if (setting === "off")
    return [
      {
        ...OFF,
        cure: { label: { en: "Keep copies", zh: "保存副本" }, run: () => state.config.unset("snapshots") },
      },
    ];
  const meanwhile = setting === "optional" ? NO_UNDO : NO_CHANGES;
  if (isNearlyFull(statfsSync(state.folder))) return [diskFull(meanwhile)];
  return [...roots].flatMap((root) =>
    unusable.includes(root) ? [] : (folderProblem(state, host, root, meanwhile) ?? []),
  );
}
