import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";

/** A table that changes while it is read can leave a row out. */
const READINGS = 3;
const ESTABLISHED = "01";

/** An address on 127.0.0.1 as the kernel's tables end it, for IPv4 and for IPv4 inside IPv6. */
const onLoopback = (port = 0) => `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;

async function userBehind({ localPort, remotePort }: Socket): Promise<number | undefined> {
  for (const table of ["tcp", "tcp6"]) {
    const rows = await readFile(`/proc/net/${table}`, "latin1").catch(() => "");
    for (const row of rows.split("\n")) {
      const [, from, to, state, , , , user] = row.trim().split(/ +/);
      if (
        state === ESTABLISHED &&
        from?.endsWith(onLoopback(remotePort)) &&
        to?.endsWith(onLoopback(localPort))
      )
        return Number(user);
    }
  }
  return undefined;
}

/**
 * Whether the other end of a loopback connection is this user's, or root's, from whom nothing can be kept. Only Linux
 * can tell, and only there does an address stand on a command line that others can read.
 */
export async function isOwnUser(socket: Socket): Promise<boolean> {
  if (process.platform !== "linux") return true;
  // From any other address, the row that is looked for would be somebody else's.
  if (socket.remoteAddress !== "127.0.0.1") return false;
  for (let reading = 0; reading < READINGS; reading++) {
    const user = await userBehind(socket);
    if (user !== undefined) return user === 0 || user === process.getuid?.();
  }
  return false;
}
