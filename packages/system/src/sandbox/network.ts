import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, Server } from "node:net";
import type { LeaseContext } from "@tool-host/core";
import { orUndefined, ToolHostError, within } from "@tool-host/protocol";
import { coverForMasters } from "../processes/pty-masters.ts";
import { AS_ROOT, nsenter } from "./bubblewrap-line.ts";
import { Loopback, TCP_TABLES } from "./loopback.ts";

const START_MS = 20_000;
const SPARE_MS = 60_000;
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

/** A user namespace with a network. No process stays behind: descriptors keep them alive. */
interface Namespaces {
  server: Server;
  through: string[];
  /** Paths of the network's tables of TCP sockets. */
  tables: string[];
  /** Whether nothing was ever sent in it. Then no port is taken, and no connection waits. */
  isUnused(): boolean;
  close(): void;
}

async function makeNamespaces(bubblewrap: string): Promise<Namespaces> {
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
    // What is open in /proc outlives the process that it was opened through.
    const fds: number[] = [];
    const keep = (name: string) => {
      const fd = openSync(`/proc/${Number(pid)}/${name}`, "r");
      fds.push(fd);
      return `/proc/${process.pid}/fd/${fd}`;
    };
    const traffic = keep("net/dev");
    return {
      server: server.on("error", () => undefined),
      through: [...nsenter(), `--user=${keep("ns/user")}`, `--net=${keep("ns/net")}`],
      // A machine without IPv6 has only one.
      tables: TCP_TABLES.flatMap((name) => orUndefined(() => keep(name)) ?? []),
      isUnused: () => /^ *lo: +0 /m.test(readFileSync(traffic, "latin1")),
      close() {
        server.close();
        for (const fd of fds) closeSync(fd);
      },
    };
  } finally {
    if (child.connected) child.disconnect();
  }
}

/**
 * Making a network takes a start of Node, and each `exec` is a lease of its own. So the last such lease's is kept a
 * while, for the same holder in the same workspace.
 */
let spare: { user: string; spaces: Namespaces; timer: NodeJS.Timeout } | undefined;

function takeSpare(user?: string): Namespaces | undefined {
  const taken = spare;
  spare = undefined;
  clearTimeout(taken?.timer);
  if (taken && taken.user === user && taken.spaces.isUnused()) return taken.spaces;
  taken?.spaces.close();
  return undefined;
}

export async function openNetwork(bubblewrap: string, lease: LeaseContext): Promise<Network> {
  const user =
    lease.oneCall && lease.holder ? JSON.stringify([lease.holder, lease.root, bubblewrap]) : undefined;
  const spaces = takeSpare(user) ?? (await makeNamespaces(bubblewrap));
  const { server, through, tables } = spaces;
  const proxyPort = (server.address() as AddressInfo).port;
  const { loopback, withdraw } = Loopback.publish(lease, { through, tables, proxyPort });
  const close = () => {
    withdraw();
    if (user === undefined) return spaces.close();
    takeSpare();
    server.unref();
    spare = { user, spaces, timer: setTimeout(takeSpare, SPARE_MS).unref() };
  };
  return { server, through, loopback, close };
}
