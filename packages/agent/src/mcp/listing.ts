import type { Tool } from "@modelcontextprotocol/server";
import { modelName } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import type { ToolInfo } from "../interface.ts";

// What a client is told before it makes a call.

export function toMcpTool({ name, description, group, inputSchema, readOnly }: ToolInfo): Tool {
  return {
    name: modelName(name),
    description,
    inputSchema: { ...inputSchema, type: "object" },
    annotations: {
      title: name,
      readOnlyHint: readOnly,
      destructiveHint: !readOnly,
      idempotentHint: readOnly,
      // File and routing tools reach only paired machines. A command, or a tool of unknown make, may reach anything.
      openWorldHint: !["read", "write", "remote", "skills"].includes(group),
    },
  };
}

export function instructionsFor(route: string | null): string {
  return [
    "These tools read, edit and search files and run commands on other machines that are paired with this one.",
    "Your own built-in file and shell tools stay on the local machine, whatever is connected here: for anything on a paired machine, use this server's tools.",
    route === null
      ? "Begin with RemoteToolHost_List and RemoteToolHost_Connect. Until then a call without `target` answers NotConnected."
      : `Calls go to ${visible(route)} from the start. RemoteToolHost_Connect tells you a machine's system, shell and path, or moves to another.`,
    'A call with `target` ("local" or "MACHINE/WORKSPACE") runs there, that once. Paths are relative to that side\'s workspace. Each result ends with its target.',
    "A call that takes long answers Pending and goes on: get its result with RemoteToolHost_Wait, and do not make it again.",
    "Some calls need a person's approval. Tell the user who must answer and how. Never answer an approval yourself, by any tool, and do not work around a refusal.",
  ].join("\n");
}
