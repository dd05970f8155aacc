// Simulated hosts in one process. Each has keys of its own, and pairs, logs in, pings and redials with the product's code.
import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const HEARTBEAT_SECONDS = 15;
const STATUS = { paused: false, workspaces: [{ id: "app", busy: false }] };

/** The inner packages are sources, so they are bundled for this run. */
export async function loadInternals(folder) {
  const outfile = join(folder, "internals.cjs");
  const contents = `export * from "@tool-host/protocol"; export { AgentProcess } from "@tool-host/agent";`;
  await build({
    stdin: { contents, resolveDir: fileURLToPath(new URL("../../test", import.meta.url)) },
    outfile,
    bundle: true,
    platform: "node",
    ignoreAnnotations: true, // See requireInitialized in scripts/bundle.mjs.
    mainFields: ["module", "main"],
    external: ["@lydell/*", "@napi-rs/*", "@vscode/ripgrep", "bufferutil", "utf-8-validate"],
    logLevel: "error",
  });
  return (await import(pathToFileURL(outfile))).default;
}

export class Crowd extends EventEmitter {
  online = 0;
  /** Given each socket that an agent has dialled. By default it echoes. */
  serve = (stream) => stream.pipe(stream);
  #stopped = false;
  #sockets = new Set();

  constructor(internals, hub, agent) {
    super();
    Object.assign(this, { internals, hub, agent });
  }

  /** Pairs one more host, by `link` or else by an invite that only the hub will remember. */
  async join(link) {
    const { Identity, admissionToken, askHub, hashToken, newInvite, pairingIdOf, sealClaim } = this.internals;
    const [identity, { keys }] = [new Identity(Identity.newSecret()), this.agent];
    const { id: inviteId, secret } = link
      ? this.internals.parseInvite(link)
      : newInvite(this.hub.url, keys, "a");
    const token = admissionToken(secret);
    if (!link) {
      const invite = { type: "invite", inviteId, tokenHash: hashToken(token), name: "a", seconds: 3600 };
      await askHub(this.hub, invite, { login: { role: "agent", identity: this.agent } });
    }
    // Only the agent opens a claim's box, and sealing one is slow.
    const claim = link
      ? await sealClaim(identity, keys, secret, { name: `host-${inviteId}`, workspaces: ["app"] })
      : {
          pairingId: pairingIdOf(secret, keys, identity.keys),
          keys: identity.keys,
          box: randomBytes(250).toString("base64url"),
        };
    await askHub(this.hub, { type: "claim", inviteId, token, claim });
    void this.#stayOnline(identity, claim.pairingId);
    return claim.pairingId;
  }

  async reaches(count) {
    while (this.online !== count) await once(this, "change");
  }

  stop() {
    this.#stopped = true;
    for (const socket of this.#sockets) socket.close();
  }

  async #stayOnline(identity, pairingId) {
    const { Backoff, pairingKey, sealStatus } = this.internals;
    const status = sealStatus(STATUS, pairingKey("status", identity, this.agent.keys, pairingId));
    const request = { type: "listen", pairingId, heartbeatSeconds: HEARTBEAT_SECONDS, status };
    for (const backoff = new Backoff(); !this.#stopped;) {
      const delayMs = await this.#listen(request, { login: { role: "host", identity } }).then(
        (upMs) => backoff.next(upMs, HEARTBEAT_SECONDS),
        (error) => backoff.after(error),
      );
      await sleep(delayMs, undefined, { ref: false });
    }
  }

  async #listen(request, options) {
    const { keepAlive, openHub } = this.internals;
    const { socket } = await openHub(this.hub, request, options);
    const began = performance.now();
    const stopPinging = keepAlive({
      seconds: HEARTBEAT_SECONDS,
      ping: () => socket.ping(),
      bytesRead: () => socket.bytesRead,
      onDead: () => socket.close(),
    });
    this.#sockets.add(socket);
    this.emit("change", this.online++);
    for (let ring; (ring = await socket.next());) {
      const answer = { type: "answer", pairingId: request.pairingId, ticket: ring.ticket };
      const { socket: answered } = await openHub(this.hub, answer, options);
      this.#sockets.add(answered);
      this.serve(answered.stream.on("error", () => {}));
    }
    stopPinging();
    this.#sockets.delete(socket);
    this.emit("change", this.online--);
    return performance.now() - began;
  }
}
