import { once } from "node:events";
import { startHub } from "@tool-host/hub";
import { EnrolledAgents } from "@tool-host/platform";
import {
  askHub,
  FromHub,
  HubRequest,
  Identity,
  loginStatement,
  PROTOCOL_VERSION,
  SOCKET_PATH,
  ToHub,
} from "@tool-host/protocol";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { propertyWith } from "../rig/property.ts";
import { scratch } from "../rig/scratch.ts";
import { bytes, spoiled, validFor } from "./inputs.ts";

/** To revoke a pairing that the hub does not have is done already. */
const OPEN_TO_ALL = ["hello", "revoke"];

test("a real hub answers or hangs up on anything, grants a stranger nothing, and goes on serving", async () => {
  const [home, agent, stranger] = [scratch(), ...[1, 2].map(() => new Identity(Identity.newSecret()))];
  await new EnrolledAgents(home).add(agent.keys);
  let now = Date.now();
  const hub = await startHub({ home, settings: { listen: "127.0.0.1", port: 0 }, now: () => now });
  onTestFinished(() => hub.close());

  /** The hub's first word after its challenge, or undefined if it hangs up. */
  async function say(compose: (challenge) => string | Buffer, ...more: string[]) {
    now += 3_600_000; // The hub holds wrong guesses against an address for a while.
    const socket = new WebSocket(hub.about.url + SOCKET_PATH);
    const [challenge] = await once(socket, "message");
    for (const message of [compose(JSON.parse(challenge)), ...more]) socket.send(message);
    const answer = await new Promise((resolve) => {
      socket.once("message", (text) => resolve(FromHub.parse(JSON.parse(text))));
      socket.once("close", () => resolve(undefined));
    });
    socket.terminate();
    expect(answer?.error?.code).not.toBe("Internal");
    return answer;
  }

  const requests = fc.oneof(validFor(HubRequest), spoiled(validFor(HubRequest)));
  const logins = fc.constantFrom("nobody", "stranger", "forger", "agent");
  let replies = 0;
  await fc.assert(
    fc.asyncProperty(requests, logins, fc.constantFrom("agent", "host"), async (request, who, role) => {
      const body = JSON.stringify(request);
      const answer = await say(({ hubId, nonce }) => {
        const signature = (who === "agent" ? agent : stranger).sign(loginStatement(hubId, role, nonce, body));
        const login = { role, keys: (who === "stranger" ? stranger : agent).keys, signature };
        return JSON.stringify({
          type: "request",
          protocol: PROTOCOL_VERSION,
          body,
          ...(who !== "nobody" && { login }),
        });
      });
      if (answer?.type !== "reply") return;
      replies++;
      if (who !== "agent") expect(OPEN_TO_ALL).toContain(request.type);
    }),
    propertyWith(120),
  );
  expect(replies).toBeGreaterThan(0);

  const envelopes = spoiled(validFor(ToHub)).map((message) => JSON.stringify(message));
  await fc.assert(
    fc.asyncProperty(fc.oneof(bytes(40), fc.string(), envelopes), async (message) => {
      // A message of an unknown type is passed over, so one follows that is no JSON.
      const answer = await say(() => message, "{");
      expect(answer?.type).not.toBe("reply");
    }),
    propertyWith(40),
  );

  const login = { role: "agent", identity: agent };
  now += 3_600_000;
  expect(await askHub(hub.about, { type: "sync", inviteIds: [] }, { login })).toMatchObject({ claims: [] });
});
