import { FORWARD_TOOL, ForwardInput, forwardStream } from "@tool-host/capabilities/ports";
import { ToolHostError } from "@tool-host/protocol";
import { defineAgentTool } from "../tools/agent-tool.ts";
import type { Forward } from "./forward.ts";

/** `forwards` holds those of this process that are open. */
export const forwardTool = (forwards: Set<Forward>) =>
  defineAgentTool({
    name: FORWARD_TOOL,
    description:
      "Make a TCP port on the remote machine's loopback, such as a dev server's, reachable on the local machine's. " +
      "It returns the local port at once, and stays open until Disconnect or stop. The server may start later. " +
      "Calling it again gives the same forward.",
    group: forwardStream.group,
    input: ForwardInput,
    readOnly: false,
    admitsItself: true,

    async run({ remotePort, localPort, stop, target = "remote" }, context) {
      if (target === "local")
        throw new ToolHostError("InvalidInput", "A forward leads to another machine. Name a paired one.");
      context.directory.reach.requireLocal("The port that a forward opens");
      const place = await context.route.resolve(target, context.signal);
      await context.admit(place);
      const there = `port ${remotePort} of ${place.label}`;
      const same = [...forwards].filter(
        (each) =>
          each.place === place &&
          each.remotePort === remotePort &&
          (!localPort || each.localPort === localPort),
      );
      if (stop) {
        await Promise.all(same.map((each) => each.stop()));
        const text = same.length > 0 ? `Stopped forwarding ${there}.` : `There was no forward of ${there}.`;
        return { target: place.target, text, data: { remotePort, stopped: same.length } };
      }

      const forward = same[0] ?? new (await import("./forward.ts")).Forward(place, remotePort);
      if (same.length === 0) {
        await forward.open(localPort, context);
        forwards.add(forward);
        void forward.ended.then(() => forwards.delete(forward));
      }
      const url = `http://localhost:${forward.localPort}`;
      return {
        target: place.target,
        text: `Port ${forward.localPort} on this machine now leads to ${there}. For a web server, open ${url}`,
        data: { localPort: forward.localPort, remotePort, url },
      };
    },
  });
