import { type CallContext, defineTool, type Effect } from "@tool-host/core";
import { abortError, hasCode, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";

export type { LoopbackListener } from "./loopback.ts";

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

/** The host's half of a forward. It is one call, so one approval covers all of its connections. */
export const forwardStream = defineTool({
  name: "ForwardStream",
  actsAs: FORWARD_TOOL,
  group: "ports",
  readOnly: false,
  description: "Joins the connections on the call's pipe to one port on this machine's loopback.",
  input: ForwardInput.pick({ remotePort: true }),
  plan({ remotePort: port }, lease, { pipe }) {
    const effects: Effect[] = [{ kind: "port", port }];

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
      summary: `Let the agent's machine use whatever listens on port ${port} of localhost, until it disconnects`,
      effects,
      run,
    };
  },
});
