// What the audit log records of shared servers. Each export is one kind of event.
import { defineEvent, type Words } from "@tool-host/core";

const aboutTools = (category: string, code: string, verb: string, title: Words) =>
  defineEvent<{ server: string; tools: string[] }>(category, code, {
    en: ({ server, tools }) => `${verb} the MCP server ${server}: ${tools.join(", ")}`,
    row: ({ server, tools }) => ({
      title,
      subject: server,
      lists: [{ name: { en: "Tools", zh: "工具" }, items: tools }],
    }),
  });

export const shared = aboutTools("policy", "mcp-shared", "shared the tools of", {
  en: "Program shared",
  zh: "已共享程序",
});

export const withheld = aboutTools("mcp", "mcp-withheld", "withheld changed tools of", {
  en: "A shared program's tools changed, and are withheld",
  zh: "共享程序的工具有变动，已暂停提供",
});

export const accepted = aboutTools("policy", "mcp-accepted", "accepted changed tools of", {
  en: "Changed tools accepted",
  zh: "已接受工具的变动",
});

export const removed = defineEvent<{ server: string }>("policy", "mcp-removed", {
  en: ({ server }) => `stopped sharing the MCP server ${server}`,
  row: ({ server }) => ({ title: { en: "Program no longer shared", zh: "已停止共享程序" }, subject: server }),
});
