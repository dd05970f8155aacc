import type { Words } from "@tool-host/core";
import { MODE_CHANGED, PATH_BLOCKED } from "../../owner/running.ts";

/** By a job's `reason` as the log has it, which is as fixed as a code. */
const STOP_REASONS = new Map<unknown, [en: string, zh: string]>([
  ["the owner ended it", ["You ended it.", "你结束了它。"]],
  ["the agent ended it", ["The assistant ended it.", "助手结束了它。"]],
  [MODE_CHANGED, ["You changed what the assistant may do.", "你更改了助手的权限。"]],
  [PATH_BLOCKED, ["You changed the rules while it ran.", "它运行期间，你更改了规则。"]],
  ["its pairing was revoked", ["The assistant’s access was revoked.", "助手的访问权限已被撤销。"]],
  ["its workspace is no longer shared", ["The folder is no longer shared.", "这个文件夹已不再共享。"]],
  ["the owner restored files from a snapshot", ["You were undoing changes.", "你当时正在撤回改动。"]],
  ["its sandbox was ended", ["Its sandbox was closed.", "它所在的沙盒已关闭。"]],
  [
    "a protected file could not be kept from it",
    ["A protected file could not be kept from it.", "无法阻止它接触一个受保护的文件。"],
  ],
  [
    "the machine restarted, or its supervisor was killed",
    [
      "This computer restarted, or what watched over it was ended.",
      "这台电脑重启了，或看管它的程序被结束了。",
    ],
  ],
]);

/** Why a job was stopped or lost, from the fields of its end. */
export function whyStopped({ reason }: { reason?: unknown } = {}): Words | undefined {
  const words = STOP_REASONS.get(reason);
  return words && { en: words[0], zh: words[1] };
}
