// A forwarded port. The interface only opens it, so the columns differ in the process that carries the bytes.
import { equal, ok } from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { CLI, PLACE } from "../paired.mjs";
import { firstMatch, stop } from "./interfaces.mjs";

const ECHO = `const server = require("node:net").createServer({ noDelay: true }, (socket) => socket.on("error", () => {}).pipe(socket));
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

const dial = (port) => net.connect({ port, host: "127.0.0.1", noDelay: true });

async function echoed(socket, bytes) {
  socket.write(bytes);
  let at = 0;
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    ok(chunk.equals(bytes.subarray(at, (at += chunk.length))));
    if (at === bytes.length) break;
  }
  return at;
}

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return once(server.close(), "close").then(() => port);
}

export async function* forward(stage, interfaces) {
  const remotePort = Number(await firstMatch(stage.onHost(["-e", ECHO]).stdout, /(\d+)\n/));
  const ports = { peer: await freePort() };
  await stage.ssh("-O", "forward", "-L", `127.0.0.1:${ports.peer}:127.0.0.1:${remotePort}`, "master");
  const command = interfaces.cli && stage.onAgent([CLI, "forward", PLACE, `0:${remotePort}`, "--json"]);
  for (const [name, { call }] of Object.entries(interfaces))
    ports[name] =
      name === "cli"
        ? Number(await firstMatch(command.stdout, /"localPort": ?(\d+)\D/))
        : (await call("RemoteToolHost.Forward", { remotePort, localPort: 0 })).data.localPort;
  const held = Object.fromEntries(Object.entries(ports).map(([name, port]) => [name, dial(port)]));

  function row(work, pace, bytes, isNew) {
    const side = (name) => ({
      async run() {
        const socket = isNew ? dial(ports[name]) : held[name];
        return echoed(socket, bytes).finally(() => isNew && socket.end().resume());
      },
      check: (length) => equal(length, bytes.length),
    });
    return { work, against: "ssh -L", pace, peer: side("peer"), ours: (_, name) => side(name) };
  }
  try {
    yield row("Forward, a byte there and back", "many", randomBytes(1), false);
    yield row("Forward, that on a new connection", "many", randomBytes(1), true);
    yield row("Forward, 32 MiB there and back", "slow", randomBytes(32 << 20), false);
  } finally {
    for (const socket of Object.values(held)) socket.destroy();
    if (command) await stop(command);
  }
}
