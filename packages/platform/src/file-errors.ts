import { type ErrorCode, messageOf, systemCode, ToolHostError, type Words } from "@tool-host/protocol";

const NO_PERMISSION: Words = {
  en: "is closed to you by this computer. Check its permissions in your file manager.",
  zh: "无法访问：你没有权限。请在文件管理器里检查它的权限。",
};

/** The code, and what follows the path: in the message, and for an owner. */
const KNOWN: Record<string, [ErrorCode, string, Words]> = {
  ENOENT: [
    "FileNotFound",
    "does not exist. Check the path.",
    { en: "is no longer there. It may have been moved or deleted.", zh: "已不存在，可能被移走或删除了。" },
  ],
  ENOTDIR: [
    "FileNotFound",
    "has a file where the path needs a folder. Check the path.",
    {
      en: "cannot be opened: there is a file where a folder should be.",
      zh: "无法打开：本应是文件夹的地方是一个文件。",
    },
  ],
  EEXIST: [
    "FileExists",
    "already exists. Choose another name.",
    { en: "already exists. Choose another name.", zh: "已经存在，请换一个名称。" },
  ],
  ENOTEMPTY: [
    "FileExists",
    "is a folder that is not empty.",
    { en: "is a folder that is not empty.", zh: "是一个不为空的文件夹。" },
  ],
  EISDIR: [
    "NotAFile",
    "is a folder. Name a file.",
    {
      en: "is a folder, where a file should be. Move that folder away.",
      zh: "本应是文件，却是一个文件夹。请把这个文件夹移走。",
    },
  ],
  ENXIO: ["NotAFile", "is not a regular file.", { en: "is not an ordinary file.", zh: "不是普通文件。" }],
  ELOOP: [
    "LinkRefused",
    "is a link that loops, or became a link while it was being opened.",
    {
      en: "is a link that leads nowhere. Choose the real file or folder.",
      zh: "是一个无法打开的链接。请选择实际的文件或文件夹。",
    },
  ],
  ENAMETOOLONG: [
    "NameRefused",
    "has a name that is too long for this disk. Use a shorter one.",
    { en: "has too long a name. Use a shorter one.", zh: "的名称太长，请用短一些的名称。" },
  ],
  ENOSPC: [
    "DiskFull",
    "could not be written: the disk is full. Free some space and try again.",
    {
      en: "could not be saved, because the disk is full. Free some space, and try again.",
      zh: "无法保存，因为磁盘已满。请腾出一些空间后重试。",
    },
  ],
  EDQUOT: [
    "DiskFull",
    "could not be written: the disk quota is used up. Free some space and try again.",
    {
      en: "could not be saved, because your share of the disk is used up. Free some space, and try again.",
      zh: "无法保存，因为你的磁盘配额已用完。请腾出一些空间后重试。",
    },
  ],
  EBUSY: [
    "FileInUse",
    "is in use by another program. Close it there and try again.",
    {
      en: "is in use by another program. Close it there, and try again.",
      zh: "正被另一个程序使用。请先在那个程序里关闭它，然后重试。",
    },
  ],
  EACCES: ["FileIoError", "is out of reach: the operating system refused permission.", NO_PERMISSION],
  EPERM: ["FileIoError", "is out of reach: the operating system refused permission.", NO_PERMISSION],
  EROFS: [
    "FileIoError",
    "is on a read-only disk.",
    {
      en: "is on a disk that can only be read, so nothing can be saved there.",
      zh: "所在的磁盘是只读的，无法在那里保存任何内容。",
    },
  ],
};

/** Turns an error from the file system into one of ours that names `path`. Ours pass through. */
export function fileError(error: unknown, path: string): ToolHostError {
  if (error instanceof ToolHostError) return error;
  const code = systemCode(error);
  const known = code === undefined ? undefined : KNOWN[code];
  if (known) {
    const [ours, message, { en, zh }] = known;
    return new ToolHostError(ours, `${path} ${message}`).explained({
      en: `“${path}” ${en}`,
      zh: `“${path}”${zh}`,
    });
  }
  return new ToolHostError(
    "FileIoError",
    `${path} could not be read or written (${code ?? messageOf(error)}).`,
  ).explained({
    en: `“${path}” could not be read or written. Check that its disk is connected, and try again.`,
    zh: `无法读取或写入“${path}”。请检查它所在的磁盘是否已连接，然后重试。`,
  });
}

/** Runs `work`, which must be synchronous, and throws its failure as a `fileError`. */
export function withFileErrors<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw fileError(error, path);
  }
}
