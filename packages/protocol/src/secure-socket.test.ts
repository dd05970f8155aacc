import { randomBytes } from "node:crypto";
import { Duplex } from "node:stream";
import { expect, test } from "vitest";
import { acceptSecurely, connectSecurely } from "./secure-socket.ts";
import { LONGEST_SETUP_MS } from "./link-timing.ts";

/** Two joined streams. `alter` may change each chunk that the first one writes. */
function wire(alter = (chunk) => chunk) {
  const end = (other, change) =>
    new Duplex({
      read() {},
      write: (chunk, _encoding, done) => setImmediate(() => (other().push(change(chunk)), done())),
      destroy: (_error, done) => setImmediate(() => (other().destroy(), done(null))),
    });
  const [agent, host] = [
    end(() => host, alter),
    end(
      () => agent,
      (chunk) => chunk,
    ),
  ];
  return [agent, host];
}

async function shake(agentKey, hostKey, alter?) {
  const [agent, host] = wire(alter);
  const [client, server] = await Promise.allSettled([
    connectSecurely(agent, agentKey, LONGEST_SETUP_MS),
    acceptSecurely(host, hostKey, LONGEST_SETUP_MS),
  ]);
  const facts = client.value && [
    client.value.getProtocol(),
    client.value.alpnProtocol,
    client.value.getEphemeralKeyInfo().name,
  ];
  agent.destroy();
  return { client, server, facts };
}

const key = randomBytes(32);

test("ends with one key agree on TLS 1.3, HTTP/2 and X25519", async () => {
  expect(await shake(key, key)).toMatchObject({
    server: { status: "fulfilled" },
    facts: ["TLSv1.3", "h2", "X25519"],
  });
});

test("ends with different keys both refuse", async () => {
  expect(await shake(key, randomBytes(32))).toMatchObject({
    client: { status: "rejected" },
    server: { reason: { code: "AuthenticationFailed" } },
  });
});

test("no byte of the agent's hello can be changed", async () => {
  let length = 0;
  await shake(key, key, (chunk) => ((length ||= chunk.length), chunk));
  expect(length).toBeGreaterThan(100);
  // The first nine bytes only frame the hello: a longer frame makes the host wait for more.
  for (let at = 9; at < length; at++) {
    let first = true;
    const flip = (chunk) =>
      first ? ((first = false), chunk.map((byte, index) => (index === at ? byte ^ 1 : byte))) : chunk;
    expect([at, (await shake(key, key, flip)).server.status]).toEqual([at, "rejected"]);
  }
});
