import {
  type CallContext,
  defineCard,
  defineEffect,
  defineTool,
  type Fact,
  type Words,
} from "@tool-host/core";
import { abortError, hasCode, ToolHostError } from "@tool-host/protocol";
import { loadLoopback } from "@tool-host/system";
import * as z from "zod";
import { Forwards } from "./forwards.ts";

export const FORWARD_TOOL = "RemoteToolHost.Forward";

export const ForwardInput = z.object({
  remotePort: z.int().min(1).max(65535).describe("The port on the remote machine's loopback"),
  localPort: z
    .int()
    .min(0)
    .max(65535)
    .optional()
    .describe("By default the same number if it is free, else any. 0 is any free port."),
  stop: z.boolean().optional().describe("End the forward of remotePort instead"),
  target: z
    .string()
    .min(1)
    .optional()
    .describe('The remote machine as "MACHINE/WORKSPACE". Leave it out for the connected one.'),
});

export const loadTunnel = () => import("./tunnel.ts");

const OWN_WINDOW = { code: "own-port", en: "it is the owner's window", zh: "它是电脑主人的窗口" };

/** Whether a forward may lead into the agent's sandboxes: `only` there, or there `too`. */
type Sandboxed = "only" | "too" | undefined;

const ON_THE_MACHINE: Words = {
  en: "Until the assistant disconnects, its computer can use the program at this port as if it were you. You will not see what it does there. If you are unsure, decline.",
  zh: "在助手断开连接之前，它的电脑可以像你本人一样使用这个端口上的程序，而你看不到它做了什么。如果拿不准，请拒绝。",
};
const IN_THE_SANDBOX: Words = {
  en: "The assistant started this program, and it stays in the sandbox. None of your own programs can be reached this way.",
  zh: "这个程序由助手启动，并且始终留在沙盒里。通过这种方式访问不到你自己的任何程序。",
};

function describePort(port: number, sandbox: Sandboxed): Fact {
  const fields = { port, ...(sandbox && { sandbox }) };
  if (sandbox === "only") {
    const [en, zh] = [`reach a sandboxed program's port ${port}`, `访问沙盒里的端口 ${port}`];
    return { code: "port", fields, en, zh, caution: IN_THE_SANDBOX };
  }
  const [en, zh] = sandbox ? [" of this computer or of a sandboxed program", "本机或沙盒里的"] : ["", ""];
  return {
    code: "port",
    fields,
    en: `reach port ${port}${en}`,
    zh: `访问${zh}端口 ${port}`,
    caution: ON_THE_MACHINE,
  };
}

function summaryOf(port: number, sandbox: Sandboxed): string {
  const where = { only: "in the sandbox", too: "of localhost or in the sandbox", never: "of localhost" };
  return `Let the agent's machine use whatever listens on port ${port} ${where[sandbox ?? "never"]}, until it disconnects`;
}

const PLACES = {
  only: { en: "In the sandbox", zh: "沙盒里" },
  too: { en: "On this computer, or in the sandbox", zh: "这台电脑上或沙盒里" },
  never: { en: "On this computer", zh: "这台电脑上" },
};

export const portCard = defineCard<{ port: number; sandbox?: Sandboxed }>("port", ({ port, sandbox }) => ({
  action: "connect",
  title: { en: `Use the program at port ${port}`, zh: `使用 ${port} 端口上的程序` },
  wish: {
    en: `wants to use the program at port ${port}, such as a website preview`,
    zh: `想使用 ${port} 端口上的程序，例如网站预览`,
  },
  facts: [
    { name: { en: "Where", zh: "位置" }, value: PLACES[sandbox ?? "never"] },
    {
      name: { en: "How long", zh: "时长" },
      value: { en: "Until the assistant disconnects", zh: "直到助手断开连接" },
    },
  ],
  only: "port",
  shows: ["remotePort"],
}));

/** Connecting to a port of this machine's loopback, or of a sandbox's. */
export const portEffect = defineEffect<{ port: number; sandbox?: Sandboxed }>({
  kind: "port",
  classify: () => ({ changes: true, usually: "needs-approval" }),
  refine: ({ port, sandbox }, ruling, { ownPorts }) =>
    sandbox !== "only" && ownPorts?.has(port) ? { decision: "deny", reason: OWN_WINDOW } : ruling,
  describe: ({ port, sandbox }) => describePort(port, sandbox),
  audit: ({ port, sandbox }) => ({ port, ...(sandbox && { sandbox }) }),
  history({ port, connections }) {
    if (port === undefined) return undefined;
    const note = connections === undefined ? `port ${port}` : `port ${port}, connections: ${connections}`;
    return { subject: `localhost:${port}`, note, lasts: true };
  },
});

/** The host's half of a forward. It is one call, so one approval covers all of its connections. */
export const forwardStream = defineTool({
  name: "ForwardStream",
  actsAs: FORWARD_TOOL,
  title: { en: "Use a program’s port", zh: "使用程序的端口" },
  group: "ports",
  readOnly: false,
  description: "Joins the connections on the call's pipe to one port on this machine's loopback.",
  input: ForwardInput.pick({ remotePort: true }),
  audit: ({ connections }) => ({ connections: Number(connections) }),
  async plan({ remotePort: port }, lease, { pipe, policy }) {
    // The machine's own ports are not looked at yet: the question would tell the agent of them.
    const isSandboxed = (await (await loadLoopback()).Loopback.find(lease, port)) !== undefined;
    const mayBecome = process.platform === "linux" && policy?.().sandbox?.works === true;
    const sandbox = isSandboxed ? "only" : mayBecome ? "too" : undefined;
    const effects = [portEffect.of({ port, sandbox })];

    async function run(context: CallContext) {
      if (!pipe) throw new ToolHostError("InvalidInput", `This needs a pipe. Call ${FORWARD_TOOL} instead.`);
      const [{ Tunnel }, { Destination }] = await Promise.all([loadTunnel(), import("./destination.ts")]);
      const side = ({ only: "sandbox", too: undefined, never: "machine" } as const)[sandbox ?? "never"];
      const destination = new Destination(lease, port, side);
      let told = false;
      const reach = async () => {
        try {
          const socket = await destination.connect();
          told = false;
          return socket;
        } catch (error) {
          const where = destination.side === "sandbox" ? "in the sandbox" : "there";
          const message = `Nothing answers on port ${port} ${where}, at 127.0.0.1 or ::1. The forward stays open.`;
          if (!told) context.progress({ kind: "unanswered", message });
          told = true;
          throw error;
        }
      };
      const listens = await destination.listens();
      const tunnel = new Tunnel(pipe, {
        found: { listens, side: sandbox && destination.side },
        dial() {
          try {
            context.recheck(effects);
          } catch (error) {
            // A pause that began this instant costs one connection. Any other refusal ends the forward.
            if (hasCode(error, "HostPaused")) return Promise.reject(error);
            throw error;
          }
          return reach();
        },
      });
      const serving = lease
        .use(Forwards)
        .whileAllowed(tunnel.run(), () => context.recheck(effects))
        .finally(() => destination.close());
      lease.showRunning(`tool-host forward ${port}`, serving);
      await serving;
      // Being stopped is how a forward ends well.
      return { text: abortError(context.signal).message, data: { connections: tunnel.count } };
    }

    return { summary: summaryOf(port, sandbox), card: portCard.of({ port, sandbox }), effects, run };
  },
});
