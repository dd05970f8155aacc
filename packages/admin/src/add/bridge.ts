// What the agent's machine runs here, through the command that added this one. It never installs or pairs.
import { Socket } from "node:net";
import { join } from "node:path";
import { connectLocal, resolveHome } from "@tool-host/platform";
import { markedFailure, markedLine, ToolHostError } from "@tool-host/protocol";

const loadRequests = () => import("./bridge-requests.ts");

/** Node writes its own stdout in a way that blocks, and the other direction must go on meanwhile. */
function ownStreams(): [input: NodeJS.ReadableStream, output: NodeJS.WritableStream] {
  return [process.stdin, new Socket({ fd: 1, readable: false })];
}

async function link(pairingId: string): Promise<object | undefined> {
  const path = join(resolveHome(), "host/bridge.sock");
  let socket = await connectLocal(path);
  if (!socket) {
    const revocation = await (await loadRequests()).wake(pairingId);
    if (revocation) return { revocation };
    socket = await connectLocal(path);
  }
  if (!socket) throw new ToolHostError("HostOffline", "The host there is starting or stopping. Try again.");
  const [input, output] = ownStreams();
  socket.write(`${pairingId}\n`);
  input.pipe(socket).pipe(output);
  const end = () => process.exit();
  input.on("error", end);
  output.on("error", end).on("finish", end);
  socket.on("close", () => output.end());
  return undefined;
}

export async function runBridge([verb, pairingId = "", signature = ""]: string[]): Promise<void> {
  try {
    const requests = verb === "link" ? undefined : await loadRequests();
    const answer = await (!requests
      ? link(pairingId)
      : verb === "revoke"
        ? requests.revoke(pairingId, signature)
        : requests.removeProgram());
    if (answer) process.stdout.write(markedLine(answer));
  } catch (error) {
    process.stdout.write(markedFailure(error));
  }
}
