// What the agent's machine runs here, through the command that added this one. It never installs or pairs.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";
import { connectLocal, resolveHome } from "@tool-host/platform";
import { markedFailure, markedLine, ToolHostError } from "@tool-host/protocol";

const loadRequests = () => import("./bridge-requests.ts");

/** `cat` copies with a fraction of the processor time that Node would take. The link ends when either direction does. */
function carry(socket: Socket): void {
  const copiers = [spawn("cat", { stdio: [0, socket, 2] }), spawn("cat", { stdio: [socket, 1, 2] })];
  const end = () => copiers.forEach((each) => each.kill());
  for (const each of copiers) each.once("exit", end).once("error", end);
  for (const name of ["SIGHUP", "SIGTERM"]) process.on(name, end);
  socket.destroy();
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
  socket.write(`${pairingId}\n`);
  carry(socket);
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
