import { defineEffect, type Fact } from "@tool-host/core";

const GRANTED: Fact = { code: "granted", en: "it was allowed for this lease", zh: "本次连接中已获允许" };

const STAYS_ON = {
  en: "The program may run files in the folder. It stays allowed until the assistant disconnects.",
  zh: "这个程序可能会运行文件夹中的文件。在助手断开连接之前，它一直被允许运行。",
};

/** Using the language server that `command` runs. `granted`: this lease has been allowed to start it before. */
export const serverEffect = defineEffect<{ command: string; starts: boolean; granted: boolean }>({
  kind: "language-server",
  classify: ({ starts }) => ({
    changes: true,
    usually: "needs-approval",
    program: starts ? "starts" : "runs",
  }),
  refine: ({ granted }, ruling) =>
    granted && ruling.decision === "needs-approval" ? { decision: "allow", reason: GRANTED } : ruling,
  describe: ({ command, starts }) => ({
    code: "language-server",
    fields: { command, starts },
    en: `${starts ? "start" : "use"} the language server ${command}`,
    zh: `${starts ? "启动" : "使用"}代码分析程序 ${command}`,
    caution: starts ? STAYS_ON : undefined,
  }),
  audit: ({ command, starts }) => (starts ? { languageServer: command } : {}),
});

export const runningServer = (command: string): Fact => ({
  code: "run-language-server",
  fields: { command },
  en: `Run the language server ${command} until the lease ends`,
  zh: `运行代码分析程序 ${command}，直到断开连接`,
});
