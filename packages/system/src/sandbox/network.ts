import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { type AddressInfo, Server } from "node:net";
import type { LeaseContext } from "@tool-host/core";
import { ToolHostError, within } from "@tool-host/protocol";
import { coverForMasters } from "../processes/pty-masters.ts";
import { AS_ROOT, nsenter } from "./bubblewrap-line.ts";
import { Loopback } from "./loopback.ts";

const START_MS = 20_000;
/** Runs in the new network, hands out a socket that listens there, and ends when it is let go. */
const LISTENER = `const server = require("node:net").createServer().listen(0, "127.0.0.1", () => process.send(process.pid, server));
process.on("disconnect", () => process.exit());`;

/** A network with nothing but a loopback of its own. The commands of one lease share it, and so reach each other. */
export interface Network {
  /** Listens inside, though this process is outside. It is the only way out. */
  server: Server;
  /** The words that run a program inside, as the root of its user namespace. */
  through: string[];
  /** Connects to the servers that commands have started. */
  loopback: Loopback;
  close(): void;
}

/** No process stays behind: two descriptors keep it alive. */
export async function openNetwork(bubblewrap: string, lease: LeaseContext): Promise<Network> {
  const args = [...AS_ROOT, "--unshare-net", "--dev-bind", "/", "/", process.execPath, "-e", LISTENER];
  const child = spawn(bubblewrap, args, {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "ignore", ...coverForMasters(), "ipc"],
  });
  try {
    const ended = once(child, "exit").then(() => []);
    const told: Promise<unknown[]> = Promise.race([once(child, "message"), ended]);
    const [pid, server] = (await within(START_MS, told)) ?? [];
    if (!(server instanceof Server))
      throw new ToolHostError(
        "SandboxUnavailable",
        "The sandbox's network could not be made. The machine's owner can run tool-host doctor.",
      );
    const kinds = ["user", "net"];
    const held = kinds.map((kind) => ({ kind, fd: openSync(`/proc/${Number(pid)}/ns/${kind}`, "r") }));
    const spaces = held.map(({ kind, fd }) => `--${kind}=/proc/${process.pid}/fd/${fd}`);
    const through = [...nsenter(), ...spaces];
    const proxyPort = (server.address() as AddressInfo).port;
    const { loopback, withdraw } = Loopback.publish(lease, Number(pid), { through, proxyPort });
    const close = () => {
      withdraw();
      server.close();
      for (const { fd } of held) closeSync(fd);
    };
    return { server, through, loopback, close };
  } finally {
    if (child.connected) child.disconnect();
  }
}
