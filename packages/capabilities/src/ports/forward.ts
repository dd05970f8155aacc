import { type CallContext, defineEffect, defineTool } from "@tool-host/core";
import { abortError, hasCode, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";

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

/** Connecting to a port of this machine's loopback. */
export const portEffect = defineEffect<{ port: number }>({
  kind: "port",
  classify: () => ({ changes: true, usually: "needs-approval" }),
  refine: ({ port }, ruling, { ownPorts }) =>
    ownPorts?.has(port) ? { decision: "deny", reason: OWN_WINDOW } : ruling,
  describe: ({ port }) => ({
    code: "port",
    fields: { port },
    en: `reach port ${port}`,
    zh: `访问端口 ${port}`,
    caution: {
      en: "Until the assistant disconnects, its computer can use the program at this port as if it were you. You will not see what it does there. If you are unsure, decline.",
      zh: "在助手断开连接之前，它的电脑可以像你本人一样使用这个端口上的程序，而你看不到它做了什么。如果拿不准，请拒绝。",
    },
  }),
  audit: ({ port }) => ({ port }),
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
  label: {
    wish: {
      en: "wants to use a program on this computer, such as a website preview",
      zh: "想使用这台电脑上的一个程序，例如网站预览",
    },
    activity: { en: "Use a program’s port", zh: "使用程序的端口" },
    arguments: { remotePort: { en: "The program’s port number", zh: "程序的端口号" } },
    omitsSummary: true,
  },
  group: "ports",
  readOnly: false,
  description: "Joins the connections on the call's pipe to one port on this machine's loopback.",
  input: ForwardInput.pick({ remotePort: true }),
  audit: ({ connections }) => ({ connections: Number(connections) }),
  plan({ remotePort: port }, lease, { pipe }) {
    const effects = [portEffect.of({ port })];

    async function run(context: CallContext) {
      if (!pipe) throw new ToolHostError("InvalidInput", `This needs a pipe. Call ${FORWARD_TOOL} instead.`);
      const { connectToLoopback, Tunnel } = await loadTunnel();
      let told = false;
      const reach = async () => {
        try {
          const socket = await connectToLoopback(port);
          told = false;
          return socket;
        } catch (error) {
          const message = `Nothing answers on port ${port} there, at 127.0.0.1 or ::1. The forward stays open.`;
          if (!told) context.progress({ kind: "unanswered", message });
          told = true;
          throw error;
        }
      };
      const tunnel = new Tunnel(pipe, {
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
      const serving = tunnel.run();
      lease.showRunning(`tool-host forward ${port}`, serving);
      await serving;
      // Being stopped is how a forward ends well.
      return { text: abortError(context.signal).message, data: { connections: tunnel.count } };
    }

    return {
      summary: {
        code: "forward-port",
        fields: { port },
        en: `Let the agent's machine use whatever listens on port ${port} of localhost, until it disconnects`,
        zh: `让助手的电脑使用本机 ${port} 端口上的程序，直到它断开连接`,
      },
      effects,
      run,
    };
  },
});
