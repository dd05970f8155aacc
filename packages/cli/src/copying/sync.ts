import { SYNC_TOOL, type SyncResult } from "@tool-host/capabilities/transfer";
import { PipeEnd, ToolHostError } from "@tool-host/protocol";
import { isList } from "../many/flags.ts";
import { TYPED, withAgent } from "../roles.ts";
import { askAtTerminal, reportResult } from "../terminal/calls.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, report } from "../terminal/output.ts";
import { ProgressBar } from "../terminal/progress-bar.ts";
import { type ExcludeFlags, excludesOf, localPathOf, remoteEnd, showProgress } from "./arguments.ts";

export type SyncFlags = JsonFlag &
  ExcludeFlags & {
    watch?: boolean;
    dryRun?: boolean;
    reset?: boolean;
    forgetIgnored?: boolean;
    prefer?: string;
  };

export async function sync(local: string, remote: string, flags: SyncFlags): Promise<void> {
  const end = remoteEnd(remote);
  if (!end || local === "" || isList(end.target))
    throw new ToolHostError(
      "InvalidInput",
      "Name the local folder and then one on one machine, as in: tool-host sync LOCAL MACHINE[/WORKSPACE]:PATH.",
    );
  const { watch, dryRun, reset, forgetIgnored, prefer } = flags;
  const ends = { localPath: localPathOf(local), target: end.target, remotePath: end.path };
  const input = { ...ends, watch, dryRun, reset, forgetIgnored, prefer, exclude: excludesOf(flags) };
  const bar = new ProgressBar();
  const options = { signal: interruption(), onProgress: showProgress(bar), onApproval: askAtTerminal };
  // Only a call with a pipe reaches an unlisted tool.
  const result = await withAgent(
    (agent) => agent.conversation().stream(SYNC_TOOL, input, new PipeEnd(), options),
    TYPED,
  );
  bar.clear();
  if (result.ok && flags.json) report(flags, result.data);
  else reportResult(result, flags);
  if (result.ok) process.exitCode = (result.data.conflicts as SyncResult["conflicts"]).length > 0 ? 1 : 0;
}
