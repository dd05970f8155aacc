import { join } from "node:path";
import type { ChosenPlace } from "@tool-host/agent";
import { TRANSFER_TOOL } from "@tool-host/capabilities/transfer";
import { TYPED } from "../roles.ts";
import { fanOut } from "./fan-out.ts";
import type { ManyFlags } from "./flags.ts";

interface Paths {
  direction: "upload" | "download";
  localPath: string;
  remotePath: string;
  names?: string[];
}

/** A host may have named itself, and `..` or `.git` must not choose where its files land. */
const PLAIN_NAME = /^[\p{L}\p{N}](?:[\p{L}\p{N}._ -]*[\p{L}\p{N}])?$/u;

/** Where a pull from `place` goes: in a folder of its own below `localPath`, under the name that it has there. */
export function destinationOf(
  { machine, workspaceId }: ChosenPlace,
  { localPath, remotePath, names }: Paths,
): string {
  const { name = "local", id = name } = machine ?? {};
  // No name holds an @, so this is no other machine's folder.
  const suffix = workspaceId === undefined ? "" : `@${workspaceId.replaceAll(/[/\\]/g, "-")}`;
  const last = remotePath.split(/[/\\]/).findLast(Boolean) ?? "";
  return join(
    localPath,
    (PLAIN_NAME.test(name) ? name : id) + suffix,
    names || /^(\.+|~|\w:)$/.test(last) ? "" : last,
  );
}

/** `push` or `pull` on several places. */
export function transferOnMany(list: string, input: Paths, flags: ManyFlags): Promise<void> {
  return fanOut(list, flags, TYPED, (place, { talk, options }) => {
    const localPath = input.direction === "upload" ? input.localPath : destinationOf(place, input);
    return talk.call(TRANSFER_TOOL, { ...input, localPath, target: place.target }, options);
  });
}
