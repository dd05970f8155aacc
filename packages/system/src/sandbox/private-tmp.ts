import { homedir } from "node:os";
import { isWithin, type LeaseContext, type PrivateTmp } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { Processes } from "../processes/processes.ts";
import { topInTmp, trace } from "./layers.ts";

/** Whether a path in /tmp is the real one in a sandbox too, as is the way to all that a sandbox shows there. */
function isReal(path: string, { root, folder, config }: LeaseContext): boolean {
  const top = topInTmp(path);
  const isBeside = (place: string) => top !== undefined && isWithin(top, place);
  // No sandbox shows the state folder, but results name files in it.
  if ([root, folder, homedir(), process.execPath].some(isBeside)) return true;
  const added = [...config.get("sandbox.read"), ...config.get("sandbox.write")]
    .flatMap((each) => trace(expandHome(each), [root]) ?? [])
    .flatMap(({ real, links }) => [real, ...links.map((link) => link.path)]);
  return [root, ...added].some((place) => place === "/tmp" || isBeside(place));
}

/** A lease's temporary folder as its sandboxed commands see it, so that its file tools see the same. */
export function privateTmpOf(lease: LeaseContext): PrivateTmp {
  const folder = lease.temporaryFolder;
  if (process.platform !== "linux") return { folder, seenAt: folder, onDisk: (path) => path };
  return {
    folder,
    seenAt: "/tmp",
    onDisk(path) {
      if (!isWithin("/tmp", path) || isReal(path, lease)) return path;
      return lease.use(Processes).temporaryFolder() + path.slice("/tmp".length);
    },
  };
}
