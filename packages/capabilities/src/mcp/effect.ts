import {
  byMode,
  byRule,
  type Choice,
  defineCard,
  defineEffect,
  type Fact,
  headlines,
  type HostEnvironment,
  isLive,
  SHARED_GROUP,
  sliceWhole,
  type Words,
} from "@tool-host/core";
import { MCP_SERVER_NAME, mcpToolName } from "@tool-host/system";
import { exposureOf } from "./placement.ts";
import type { Pin, StoredServer } from "./store.ts";

interface ToolUse {
  server: string;
  /** The server's own name for it. */
  tool: string;
  /** Differs for a later server of the same name. */
  serverId: string;
  /** The server's claim, as the owner accepted it. */
  readOnly: boolean;
  /** Set if an agent can change the server's code. */
  exposure: Words | undefined;
}

/** `SERVER` or `SERVER/TOOL`. A tool's name may have slashes of its own. */
export function splitMatch(match: string): { server: string; tool?: string } {
  const at = match.indexOf("/");
  return at < 0 ? { server: match } : { server: match.slice(0, at), tool: match.slice(at + 1) };
}

const FOR_VISIT: Fact = {
  code: "visit",
  en: "the owner allowed it for this visit",
  zh: "电脑主人已允许在本次来访期间使用",
};

const EXPOSED: Fact = {
  code: "mcp-exposed",
  en: "its code is in a shared folder, so no rule can allow it",
  zh: "它的代码在共享文件夹里，所以规则不能直接允许它",
};

const visitKey = ({ serverId, tool }: ToolUse) => `mcp ${serverId} ${tool}`;

const forVisit = (use: ToolUse): Choice => ({
  id: "visit",
  label: { en: "Allow for this visit", zh: "本次来访期间允许" },
  covers: {
    en: `For this visit: this assistant may use ${use.tool} of ${use.server}, with any input, until it disconnects.`,
    zh: `本次来访期间：在断开连接之前，这个助手可以用任何内容调用 ${use.server} 的 ${use.tool}。`,
  },
  grants: { visit: visitKey(use) },
});

const always = ({ server, tool }: ToolUse): Choice => ({
  id: "always",
  label: { en: "Always allow", zh: "始终允许" },
  covers: {
    en: `Always: adds a rule that allows ${tool} of ${server}, with any input, only for this assistant. You can remove it.`,
    zh: `始终：添加一条规则，允许用任何内容调用 ${server} 的 ${tool}，只适用于这个助手。你可以随时移除它。`,
  },
  grants: { rule: { kind: "mcp", match: `${server}/${tool}`, decision: "allow" } },
});

/** Using a tool of a shared server. Its claim to only read counts for one thing: a rule can allow it in read-only mode. */
export const mcpEffect = defineEffect<ToolUse>({
  kind: "mcp",
  classify: ({ readOnly }) => ({ changes: !readOnly, usually: "needs-approval" }),
  refine(use, given, { mode, rules, now, granted }) {
    // A rule that allows a whole server must not hide one that asks about a tool by its full name.
    const asking = rules.find(
      (rule) =>
        rule.kind === "tool" &&
        rule.decision === "needs-approval" &&
        rule.match === mcpToolName(use.server, use.tool) &&
        isLive(rule, now),
    );
    const ruling = asking ? { decision: asking.decision, reason: byRule(asking) } : given;
    // A rule would let an agent that may only edit files run any code, unasked.
    const isExposed = use.exposure !== undefined && mode !== "full";
    if (ruling.decision === "allow" && !isExposed) return ruling;
    if (mode === "read-only" && ruling.decision !== "allow")
      return { decision: "deny", reason: byMode(mode) };
    if (granted?.has(visitKey(use))) return { decision: "allow", reason: FOR_VISIT };
    if (isExposed) return { decision: "needs-approval", reason: EXPOSED, choices: [forVisit(use)] };
    // A rule that asks would win over one that allows.
    return { ...ruling, choices: [forVisit(use), ...(ruling.reason.code === "mode" ? [always(use)] : [])] };
  },
  rules: {
    about: "Set the rule for a shared MCP server, or for one of its tools",
    placeholder: "server[/tool]",
    label: { en: "The shared program or its tool", zh: "共享的程序或它的工具" },
    example: "notes/search",
    problem(match) {
      const { server, tool } = splitMatch(match);
      const isSound = MCP_SERVER_NAME.test(server) && tool !== "";
      return isSound
        ? undefined
        : "Give a server's name, or SERVER/TOOL, as tool-host mcp-server show gives them.";
    },
    matches(match, use) {
      const { server, tool = use.tool } = splitMatch(match);
      return server.toLowerCase() === use.server.toLowerCase() && tool === use.tool;
    },
  },
  describe: ({ server, tool, exposure }) => ({
    code: "mcp",
    fields: { server, tool },
    en: `use ${tool} of the shared program ${server}`,
    zh: `使用共享程序 ${server} 的 ${tool}`,
    caution: {
      ...(exposure && { grave: true }),
      en: `This program runs as you, outside any sandbox. It can reach files that you have blocked or not shared.${exposure ? ` ${exposure.en}` : ""}`,
      zh: `这个程序以你的身份在沙盒之外运行，能接触你已阻止或没有共享的文件。${exposure?.zh ?? ""}`,
    },
  }),
  audit: ({ server, tool }) => ({ mcpServer: server, mcpTool: tool }),
  history: ({ mcpServer, mcpTool }) =>
    mcpServer === undefined ? undefined : { subject: `${mcpServer}/${mcpTool}`, lasts: true },
});

export const effectOf = (stored: StoredServer, { name: tool, readOnly }: Pin, host: HostEnvironment) =>
  mcpEffect.of({
    server: stored.name,
    serverId: stored.id,
    tool,
    readOnly,
    exposure: exposureOf(stored, host),
  });

/** It is never `readOnly`: plan mode, undo and an MCP client's own approvals do not take a server's word. */
export const subjectFor = (server: StoredServer, pin: Pin) => ({
  name: mcpToolName(server.name, pin.name),
  group: SHARED_GROUP,
  readOnly: false,
});

const SHOWN_CHARACTERS = 300;
const SHOWN_ARGUMENTS = 10;

const cut = (text: string) =>
  text.length > SHOWN_CHARACTERS ? `${sliceWhole(text, 0, SHOWN_CHARACTERS)}…` : text;

const WITH = { en: "With", zh: "传入的内容" };

/** Only the server knows what its `input` means, or whether that holds a secret. */
export const mcpCallCard = defineCard<{ server: string; tool: string; description?: string; input?: object }>(
  "mcp-call",
  ({ server, tool, description, input = {} }) => {
    const given = Object.entries(input).map(([name, value]) => ({
      name,
      line: `${name}: ${JSON.stringify(value)}`,
    }));
    const shown = given.slice(0, SHOWN_ARGUMENTS);
    const whole = shown.filter(({ line }) => line.length <= SHOWN_CHARACTERS);
    const says = description && cut(description.replace(/\s+/g, " "));
    const rest = {
      name: { en: "Note", zh: "注意" },
      value: {
        en: "That is not all that it is given. The technical details have more.",
        zh: "这不是传入的全部内容，更多请看技术细节。",
      },
    };
    return {
      action: "run",
      ...headlines({
        en: `use ${tool}, from your program ${server}`,
        zh: `使用你的程序 ${server} 的 ${tool}`,
      }),
      facts: [
        ...(says ? [{ name: { en: "The program says", zh: "程序自己的说明" }, value: says }] : []),
        ...shown.map(({ line }) => ({
          name: WITH,
          value: cut(line),
          isSensitive: true,
        })),
        ...(whole.length < given.length ? [rest] : []),
      ],
      shows: whole.map(({ name }) => name),
      undo: "unknown",
    };
  },
  ["description", "input"],
);
