import { type ErrorCode, messageOf, systemCode, ToolHostError } from "@tool-host/protocol";

const KNOWN: Record<string, [ErrorCode, string]> = {
  ENOENT: ["FileNotFound", "does not exist. Check the path."],
  ENOTDIR: ["FileNotFound", "has a file where the path needs a folder. Check the path."],
  EEXIST: ["FileExists", "already exists. Choose another name."],
  ENOTEMPTY: ["FileExists", "is a folder that is not empty."],
  EISDIR: ["NotAFile", "is a folder. Name a file."],
  ENXIO: ["NotAFile", "is not a regular file."],
  ELOOP: ["LinkRefused", "is a link that loops, or became a link while it was being opened."],
  ENAMETOOLONG: ["NameRefused", "has a name that is too long for this disk. Use a shorter one."],
  ENOSPC: ["DiskFull", "could not be written: the disk is full. Free some space and try again."],
  EDQUOT: ["DiskFull", "could not be written: the disk quota is used up. Free some space and try again."],
  EBUSY: ["FileInUse", "is in use by another program. Close it there and try again."],
  EACCES: ["FileIoError", "is out of reach: the operating system refused permission."],
  EPERM: ["FileIoError", "is out of reach: the operating system refused permission."],
  EROFS: ["FileIoError", "is on a read-only disk."],
};

/** Turns an error from the file system into one of ours that names `path`. Ours pass through. */
export function fileError(error: unknown, path: string): ToolHostError {
  if (error instanceof ToolHostError) return error;
  const code = systemCode(error);
  const known = code === undefined ? undefined : KNOWN[code];
  if (known) return new ToolHostError(known[0], `${path} ${known[1]}`);
  return new ToolHostError(
    "FileIoError",
    `${path} could not be read or written (${code ?? messageOf(error)}).`,
  );
}

/** Runs `work`, which must be synchronous, and throws its failure as a `fileError`. */
export function withFileErrors<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw fileError(error, path);
  }
}
