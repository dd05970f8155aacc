import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";
import {
  admissionToken,
  askHub,
  Identity,
  parseInvite,
  randomId,
  sealClaim,
  signRevocation,
} from "@tool-host/protocol";
import { describe, expect, test } from "vitest";
import { createWebSocketStream, WebSocket } from "ws";
import { certificate } from "../../rig/certificate.ts";
import { Machine } from "../../rig/machine.ts";
import { meddler } from "../../rig/meddler.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { readTree, scratch } from "../../rig/scratch.ts";

const stranger = () => new Identity(Identity.newSecret());

describe("the hub is blind", () => {
  test("a relay that records everything sees no path, command or content", async () => {
    const tap = meddler();
    const { connect, dir, agent, hub } = await pair({
      mode: "full",
      via: tap.via,
      files: { "zebra-ledger.txt": "walrus-content" },
    });
    const talk = await connect();
    expect((await talk.call("ReadFile", { path: "zebra-ledger.txt" })).text).toContain("walrus-content");
    expect((await talk.call("Exec", { command: "echo quokka-command" })).text).toContain("quokka-command");
    await talk.call("RemoteToolHost.List");

    const seen =
      Buffer.concat(tap.recorded).toString("latin1") +
      JSON.stringify(readTree(join(agent.home, "hub"))) +
      hub.stderr;
    expect(seen).toContain('"type":"ring"');
    for (const secret of [
      "zebra-ledger",
      "walrus-content",
      "quokka-command",
      "ReadFile",
      dir,
      '"app"',
      "workspaces",
    ]) {
      expect(seen).not.toContain(secret);
    }
  });

  test.each(["toHost", "toHub"])(
    "a bit flipped on the way %s changes nothing, and the call runs once",
    async (way) => {
      const tap = meddler();
      const { connect, dir } = await pair({ mode: "full", via: tap.via });
      const talk = await connect();
      let flips = 0;
      tap[way] = (bytes, binary) => {
        if (!binary || bytes.length < 100 || flips > 0) return bytes;
        flips++;
        return Buffer.from(bytes.map((byte, at) => (at === 60 ? byte ^ 1 : byte)));
      };
      const result = await talk.call("Exec", { command: "echo exactly-this | tee -a ran" });
      expect(flips).toBe(1);
      expect(result.data.output).toBe("exactly-this\n");
      expect(readTree(dir)).toEqual({ ran: "exactly-this\n" });
    },
  );

  test("replaying a call, in its channel or as a whole new one, runs nothing", async () => {
    const tap = meddler();
    const { connect, dir } = await pair({ mode: "full", via: tap.via });
    const sent = [];
    tap.toHost = (bytes, binary) => (binary && sent.push(bytes), bytes);
    const talk = await connect();
    const handshake = sent.length;
    await talk.call("Exec", { command: "echo once >> ran" });
    const [first, recording] = [tap.sockets.at(-1), [...sent]];

    // The next channel gets the recording in place of what the agent says.
    let replayed;
    tap.toHost = (bytes, binary, socket) => {
      if (!binary || socket === first || (replayed && socket !== replayed)) return bytes;
      if (!replayed) for (const each of recording) socket.host.send(each);
      replayed = socket;
      return undefined;
    };
    for (const each of recording.slice(handshake)) first.host.send(each);
    await expect.poll(() => first.host.readyState).toBe(WebSocket.CLOSED);
    await expect.poll(() => replayed?.host.readyState).toBe(WebSocket.CLOSED);
    expect(codeOf(await talk.call("Exec", { command: "true" }))).toBe("ok");
    expect(readTree(dir)).toEqual({ ran: "once\n" });
  });

  test("answering with a certificate that the agent's machine trusts gets no call", async (context) => {
    const [tap, files] = [meddler(), certificate(context)];
    const { agent } = await pair({ mode: "full", via: tap.via });
    let [hellos, learnt] = [0, ""];
    const impostor = tls.createServer({
      cert: readFileSync(files.cert),
      key: readFileSync(files.key),
      ALPNProtocols: ["h2"],
    });
    impostor.on("secureConnection", (socket) =>
      socket.on("error", () => {}).on("data", (data) => (learnt += data)),
    );
    tap.toHost = (bytes, binary, { hub, request }) => {
      if (request?.type !== "answer") return bytes;
      if (binary) hellos++;
      else
        impostor.emit(
          "connection",
          createWebSocketStream(hub).on("error", () => {}),
        );
      return undefined;
    };
    for (const env of [{ NODE_EXTRA_CA_CERTS: files.cert }, { NODE_TLS_REJECT_UNAUTHORIZED: "0" }]) {
      const { stdout } = await agent.run(["call", "Exec", '{"command":"true"}', "--on", "box", "--json"], {
        env,
      });
      expect(codeOf(JSON.parse(stdout))).toBe("AuthenticationFailed");
    }
    expect(hellos).toBeGreaterThanOrEqual(2);
    expect(learnt).toBe("");
  });

  test("a forged revocation ends the pairing on neither side", async () => {
    const tap = meddler();
    const { agent, hub, serving, state, connect } = await pair({ via: tap.via });
    const [{ pairingId }] = state.pairings.read().pairings;
    const forged = signRevocation(stranger(), "agent", pairingId);
    await expect(askHub(hub, { type: "revoke", revocation: forged })).rejects.toMatchObject({
      code: "AuthenticationFailed",
    });

    tap.sockets
      .findLast(({ request }) => request.type === "listen")
      .host.send(JSON.stringify({ type: "revoked", revocation: forged }));
    await serving.says(/did not sign/);
    await serving.says(/Online for/, 2);
    expect(codeOf(await (await connect()).call("ReadFile", { path: "." }))).toBe("ok");

    await hub.stop();
    const [[name, text]] = Object.entries(readTree(join(agent.home, "hub/pairings")));
    const record = { ...JSON.parse(text), revocation: signRevocation(stranger(), "host", pairingId) };
    writeFileSync(join(agent.home, "hub/pairings", name), JSON.stringify(record));
    await agent.startHub([]);
    expect((await agent.json("test", "box")).error.message).toContain("did not sign");
    expect((await agent.json("list")).machines).toHaveLength(1);
    expect(state.pairings.read().pairings).toHaveLength(1);
  });

  test("a hub that rings without end makes a host hold 512 sockets, and a freed one is used again", async () => {
    const tap = meddler();
    await pair({ via: tap.via });
    tap.toHub = (bytes, _binary, { request }) => (request?.type === "answer" ? undefined : bytes);
    const { host } = tap.sockets.findLast(({ request }) => request.type === "listen");
    const ring = (ticket) => host.send(JSON.stringify({ type: "ring", ticket }));
    const answers = () => tap.sockets.filter(({ request }) => request?.type === "answer");
    const answered = () => answers().map(({ request }) => request.ticket);

    const [tickets, later] = [Array.from({ length: 600 }, () => randomId()), randomId()];
    tickets.forEach(ring);
    await expect.poll(() => answers().length).toBeGreaterThanOrEqual(512);
    answers()[0].host.terminate();
    await expect.poll(() => (ring(later), answered().includes(later))).toBe(true);
    expect(new Set(answered())).toEqual(new Set([...tickets.slice(0, 512), later]));
  });

  test("a hub that shows other keys for an invite is found out before anything is stored", async () => {
    const [tap, agent, host] = [meddler(), new Machine(), new Machine()];
    const { url } = await agent.json("invite", "--host", await tap.via((await agent.startHub()).port));
    tap.toHost = (bytes) => {
      const message = JSON.parse(bytes.toString());
      if (message.body?.inviter) message.body.inviter.keys = stranger().keys;
      return JSON.stringify(message);
    };
    expect((await host.json("join", url, "--workspace", scratch())).error.code).toBe("InviteInvalid");
    expect(existsSync(host.home)).toBe(false);
  });

  test("a claim made with only what the hub knows pairs nothing", async () => {
    const agent = new Machine();
    const hub = await agent.startHub();
    const invite = parseInvite((await agent.json("invite")).url);
    const { inviter } = await askHub(hub, { type: "peek", inviteId: invite.id });
    const claim = await sealClaim(stranger(), inviter.keys, "a guess", { name: "box", workspaces: [] });
    await askHub(hub, { type: "claim", inviteId: invite.id, token: admissionToken(invite.secret), claim });
    expect(await agent.json("list")).toEqual({ machines: [] });
  });

  test("the hub lets nobody dial, listen or list with keys that are not theirs", async () => {
    const { hub, state, inviter } = await pair();
    const [{ pairingId }] = state.pairings.read().pairings;
    const refusal = (request, login) =>
      askHub(hub, request, { login }).then(
        () => "accepted",
        (error) => error.code,
      );
    const listen = { type: "listen", pairingId, heartbeatSeconds: 15, status: "" };
    const posing = { keys: (await inviter.state.identity()).keys, sign: (bytes) => stranger().sign(bytes) };
    expect(await refusal({ type: "dial", pairingId })).toBe("AuthenticationFailed");
    expect(await refusal({ type: "dial", pairingId }, { role: "agent", identity: posing })).toBe(
      "AuthenticationFailed",
    );
    expect(await refusal({ type: "sync", inviteIds: [] }, { role: "agent", identity: stranger() })).toBe(
      "AuthenticationFailed",
    );
    expect(await refusal(listen, { role: "host", identity: stranger() })).toBe("HostNotRegistered");
    expect(await refusal(listen, { role: "agent", identity: await inviter.state.identity() })).toBe(
      "AuthenticationFailed",
    );
  });
});
