import { PLUGIN_GROUP } from "@tool-host/capabilities/plugins";
import { misspeltKey, slipFor } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import type { AgentOptions, ConversationOptions } from "./interface.ts";

const AGENT_OPTIONS: (keyof AgentOptions)[] = [
  "home",
  "workspace",
  "onApproval",
  "allowLocalCommands",
  "onNotice",
];
const CONVERSATION_OPTIONS: (keyof ConversationOptions)[] = ["plan", "groups", "route"];

/** The product's own groups that may have no tool yet. */
const LATE_GROUPS = [PLUGIN_GROUP, "mcp", "custom"];

/**
 * Finds names in the library's options that were probably mistyped. Such an option is refused, since it may have been a
 * limit. Of a group the person is only told, once, since it may rightly get its first tool later.
 */
export class TypoWarnings {
  private readonly told = new Set<string>();

  constructor(private readonly notify: (notice: string) => void) {}

  inAgent(options: object): void {
    this.inKeys("createAgent", options, AGENT_OPTIONS);
  }

  inConversation(options: ConversationOptions, tools: readonly { group: string }[]): void {
    this.inKeys("conversation", options, CONVERSATION_OPTIONS);
    const known = [...tools.map(({ group }) => group), ...LATE_GROUPS];
    // A caller without types may leave a group out with `false`.
    for (const group of Array.from(options.groups ?? [], String)) {
      const meant = slipFor(group, known);
      if (meant !== undefined)
        this.tell(`a conversation names the group ${group}, which has no tool. Did you mean ${meant}?`);
    }
  }

  private inKeys(method: string, options: object, keys: readonly string[]): void {
    const slip = misspeltKey(Object.keys(options), keys);
    if (slip) throw new ToolHostError("InvalidInput", `In the options of ${method}(), ${slip.problem}`);
  }

  private tell(problem: string): void {
    if (this.told.has(problem)) return;
    this.told.add(problem);
    this.notify(`Warning: ${problem}`);
  }
}
