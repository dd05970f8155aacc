import { loadGroups } from "@tool-host/agent";
import { transferTool as tool } from "@tool-host/capabilities/transfer";
import { TYPED } from "../roles.ts";
import { fanOut } from "./fan-out.ts";
import type { ManyFlags } from "./flags.ts";

/** `push` or `pull` on several places. */
export async function transferOnMany(list: string, input: object, flags: ManyFlags): Promise<void> {
  const { inputAt } = await loadGroups();
  return fanOut(list, { ...flags, tool }, TYPED, (place, { talk, options }) =>
    talk.call(tool.name, inputAt(place, tool, input), options),
  );
}
