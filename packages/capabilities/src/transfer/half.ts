import { type Pipe, ToolHostError } from "@tool-host/protocol";

/** Which machine a half runs on. The code is the same, but only the host has a size limit. */
export type Side = "host" | "agent";

export const TRANSFER_TOOL = "RemoteToolHost.Transfer";

export const COMMON = {
  description: "One end of a transfer.",
  label: {
    wish: { en: "wants to copy files between the computers", zh: "想在两台电脑之间复制文件" },
    activity: { en: "Copy files", zh: "复制文件" },
    arguments: { path: { en: "File", zh: "文件" } },
  },
  group: "transfer",
  actsAs: TRANSFER_TOOL,
};

export function requirePipe(pipe: Pipe | undefined): Pipe {
  if (pipe) return pipe;
  throw new ToolHostError("InvalidInput", `One end of a transfer cannot run alone. Call ${TRANSFER_TOOL}.`);
}
