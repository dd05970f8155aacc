import { createDecipheriv, createHash, hkdfSync } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { contractOf } from "@tool-host/core";
import * as code from "@tool-host/protocol";
import { expect, test } from "vitest";
import * as z from "zod";
import { pin } from "./pin.ts";

const ROOT = join(import.meta.dirname, "../..");
const source = readFileSync(join(ROOT, "docs/protocol.md"), "utf8");
const page = source.replace(/\s+/g, " ");
const [, hubPart, channelPart] = source.split(/^## (?:The hub|The channel)$/m);

const spansIn = (text) => [...text.matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, " "));
const rowsOf = (text, heading) =>
  text
    .slice(text.indexOf(`| ${heading} |`))
    .split("\n\n")[0]
    .split("\n")
    .slice(2)
    .map((row) => row.split("|").slice(1, -1));

/** `{a, b?: [{c}]}` as `{a: null, "b?": {c: null}}`. */
function fieldsOnPage(notation = "") {
  const bare = notation.replace(/: \[\w+\]|[[\]]/g, "").replace(/^(?!\{).*/, "{$&}");
  return JSON.parse(bare.replace(/([\w?]+)(:?)/g, (_, name, colon) => `"${name}":${colon ? "" : "null"}`));
}

/** The same of a schema, as deep as the page goes. */
function fieldsInCode(schema, onPage) {
  const { properties = {}, required = [] } = schema.items ?? schema;
  const fields = Object.entries(properties).flatMap(([name, field]) => {
    const key = required.includes(name) ? name : `${name}?`;
    return name === "type" ? [] : [[key, onPage[key] ? fieldsInCode(field, onPage[key]) : null]];
  });
  return Object.fromEntries(fields);
}

const jsonOf = (schema) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
const byType = (...families) =>
  Object.fromEntries(families.flatMap(({ options }) => options.map((each) => [each.shape.type.value, each])));

function expectFields(what, notation, schema) {
  const onPage = fieldsOnPage(notation);
  expect.soft(onPage, `docs/protocol.md on ${what}`).toEqual(fieldsInCode(jsonOf(schema), onPage));
}

/** Each message stands in `text` as `type {fields}`, or as `type` if it has none. `others` look like messages. */
function expectMessages(text, messages, others) {
  const spans = spansIn(text);
  const written = spans.flatMap((span) => (/^[a-z]\w* \{/.test(span) ? [span.split(/ (.*)/)] : []));
  for (const [type, notation] of written) {
    if (Object.hasOwn(messages, type)) expectFields(type, notation, messages[type]);
    else expect.soft(others, `docs/protocol.md has ${type}, and the code has not`).toContain(type);
  }
  for (const [type, schema] of Object.entries(messages)) {
    if (written.some(([name]) => name === type)) continue;
    expect.soft(spans.includes(type), `docs/protocol.md lacks ${type}`).toBe(true);
    expectFields(type, "", schema);
  }
}

test("the page has the hub's requests, replies and messages, field for field", () => {
  const [requests, rows] = [byType(code.HubRequest), rowsOf(hubPart, "Request `type`")];
  expect(rows.map(([type]) => spansIn(type)[0]).sort()).toEqual(Object.keys(requests).sort());
  for (const [[type], , [fields], [reply]] of rows.map((row) => row.map(spansIn))) {
    expectFields(type, fields, requests[type]);
    expectFields(`the reply to ${type}`, reply, code.HUB_REPLIES[type]);
  }
  expectMessages(hubPart, byType(code.FromHub, code.ToHub), []);
  expect(page).toContain(`\`${code.SOCKET_PATH}\``);
});

test("the page has the channel's requests and messages, field for field", () => {
  const messages = byType(code.FromAgent, code.FromHost);
  for (const [[type], [fields]] of rowsOf(channelPart, "`type`").map((row) => row.map(spansIn))) {
    expect(Object.keys(messages)).toContain(type);
    expectFields(type, fields, messages[type]);
    delete messages[type];
  }
  expectMessages(channelPart, { ...messages, plugin: code.PluginUse }, ["terminal"]);
  const states = rowsOf(channelPart, "`state`").flatMap(([names]) => spansIn(names));
  expect(states.sort()).toEqual(code.PluginStanding.shape.state.options.toSorted());
});

test("the page has the fields of what messages carry", () => {
  const { request, outcome } = byType(code.ToHub, code.FromHost);
  const parts = {
    "`error` is": code.WireFailure,
    "`claim` |": code.Claim,
    "`revocation` |": code.Revocation,
    "status key of the JSON": code.HostStatus,
    "`login` is": request.shape.login,
    "`lease` is": code.LeaseInfo,
    "`sandbox` is": code.LeaseInfo.shape.sandbox,
    "`tools` is": code.LeaseInfo.shape.tools,
    "`spent` is": outcome.shape.spent,
  };
  for (const [words, schema] of Object.entries(parts))
    expectFields(words, spansIn(page.split(`${words} `)[1] ?? "")[0], schema);
});

/** Reads constants that are products of numbers from the source files that match. Most are not exported. */
function constantsIn(folder, files = /(?<!\.test)\.ts$/) {
  const names = readdirSync(join(ROOT, "packages", folder)).filter((name) => files.test(name));
  const text = names.map((name) => readFileSync(join(ROOT, "packages", folder, name), "utf8")).join();
  return (name) => {
    const found = [...text.matchAll(new RegExp(`const ${name} = ([\\d_. *]+);`, "g"))];
    expect(found, `${name} in ${folder}`).toHaveLength(1);
    return found[0][1].split(" * ").reduce((product, factor) => product * factor.replaceAll("_", ""), 1);
  };
}

test("the page has the code's limits", () => {
  const folders = ["protocol/src", "hub/src", "capabilities/src/shell"];
  const [protocol, hub, terminals] = folders.map((folder) => constantsIn(folder));
  const ledger = constantsIn("tool-host/src/serving", /^ledger\.ts$/);
  const size = (bytes) => (bytes < 2 ** 20 ? `${bytes / 1024} KiB` : `${bytes / 2 ** 20} MiB`);
  const { minimum, maximum } = jsonOf(byType(code.HubRequest).listen.shape.heartbeatSeconds);
  const phrases = [
    `Version ${code.PROTOCOL_VERSION}.`,
    `has 1 to ${protocol("MAX_NAME_LENGTH")} characters`,
    `message is ${size(code.MAX_SOCKET_MESSAGE_BYTES)} at most`,
    `Within ${hub("LOGIN_MS") / 1000} s`,
    `(${minimum} to ${maximum})`,
    `first ${code.HOSTS_RETURN_MS / 1000} s of a hub`,
    `The host has ${(hub("ANSWER_SHARE") * code.LONGEST_SETUP_MS) / 1000} s`,
    `no pong in ${hub("PROOF_MS") / 1000} s`,
    `silent for ${(hub("LONGEST_HEARTBEAT_SECONDS") * protocol("SILENT_BEATS")) / 60} minutes`,
    `${protocol("MAX_STREAMS").toLocaleString("en")} streams`,
    `${size(protocol("STREAM_WINDOW_BYTES"))} stream windows`,
    `Lane ${protocol("JSON_LANE")} is one JSON message of ${size(code.MAX_MESSAGE_BYTES)} at most`,
    `frames of up to ${size(code.MAX_PACKET_BYTES)}`,
    `while ${size(protocol("WINDOW_BYTES"))} are outstanding, counting ${protocol("PACKET_OVERHEAD")} bytes`,
    `of ${jsonOf(byType(code.FromAgent).lease.shape.process).maxLength} characters at most`,
    `Input, ${size(terminals("INPUT_PACKET_BYTES"))} at most`,
    `from 1 to ${terminals("MAX_CELLS").toLocaleString("en")}`,
    `The first grants ${terminals("INPUT_PACKETS")},`,
    `With ${ledger("MAX_CALLS")} calls or ${size(ledger("MAX_HELD_BYTES"))} unsettled`,
  ];
  const lacking = phrases.filter((phrase) => !page.includes(phrase));
  expect(lacking, "docs/protocol.md does not say").toEqual([]);
});

test("the page's definitions give the code's values, which never change", async () => {
  const identityOf = (bytes) => new code.Identity(Buffer.from(bytes).toString("base64url"));
  const [agent, host] = [0, 64].map((from) => identityOf(Array.from({ length: 64 }, (_, at) => from + at)));
  const [secret, leave, inviteId] = ["00112233445566778899aabbccddeeff", "A".repeat(43), "0".repeat(20)];
  const names = {
    ...{ ...agent.keys, "agent.sign": agent.keys.sign, "agent.box": agent.keys.box, agentName: "läptop" },
    ...{ "host.sign": host.keys.sign, "host.box": host.keys.box, secret, leave, by: "host" },
    ...{ hubId: "hub", role: "agent", nonce: "nonce", body: '{"type":"hello"}' },
    ...{ clientAddress: "192.0.2.7", clientPort: "50000", hubPort: "47600" },
  };
  /** The page's own `S(...)` or `H(...)` that begins with these parts, worked out as the page says. */
  function derive(start) {
    const [, hashed, parts] = new RegExp(`\`(?:(H)|S)\\((${start}[^)]*)\\)\``).exec(page);
    const [prefix] = /(?<=JSON array `\[")[^"]+/.exec(page);
    const values = parts.split(", ").map((part) => names[part] ?? JSON.parse(part));
    const bytes = Buffer.from(JSON.stringify([prefix, ...values]));
    return hashed ? createHash("sha256").update(bytes).digest() : bytes;
  }
  const numberIn = (pattern) => Number(pattern.exec(page)[1]);
  const cut = (start) =>
    derive(start).subarray(0, numberIn(new RegExp(`first (\\d+) bytes of \`H\\(${start}`)));
  const keyFor = (use) =>
    Buffer.from(
      hkdfSync(
        "sha256",
        host.sharedSecret(agent.keys),
        names.pairingId,
        derive(use),
        numberIn(/(\d+) bytes of HKDF/),
      ),
    );

  names.token = derive('"admission"').toString("base64url");
  const pairingId = (names.pairingId = derive('"pairing"').toString("hex"));
  const fingerprint = cut('"fingerprint"').toString("hex");
  const digits = pairingId.slice(0, numberIn(/first (\d+) digits of `pairingId`/));
  const voucher = identityOf(
    Buffer.concat(["sign", "box"].map((use) => derive(`"enrolment", leave, "${use}"`))),
  );
  const shape = JSON.stringify(["array", ["string", null, []], []]);
  const contract = createHash("sha256").update(shape).digest("base64url");
  const pairs = {
    id: [cut('"id"').toString("hex"), agent.id],
    fingerprint: [fingerprint, code.fingerprintOf(agent.keys, names.agentName)],
    link: [
      `http://hub/i/${inviteId}#${Buffer.from(secret + fingerprint, "hex").toString("base64url")}`,
      code.inviteLink({ hubUrl: "http://hub", id: inviteId, secret, fingerprint }),
    ],
    token: [names.token, code.admissionToken(secret)],
    tokenHash: [derive('"token"').toString("base64url"), code.hashToken(names.token)],
    pairingId: [pairingId, code.pairingIdOf(secret, agent.keys, host.keys)],
    code: [digits.toUpperCase().match(/.{4}/g).join("-"), code.comparisonCode(pairingId)],
    channelKey: [keyFor('"channel"'), code.pairingKey("channel", agent, host.keys, pairingId)],
    statusKey: [keyFor('"status"'), code.pairingKey("status", agent, host.keys, pairingId)],
    revocation: [host.sign(derive('"revocation"')), code.signRevocation(host, "host", pairingId).signature],
    login: [derive('"login"'), code.loginStatement("hub", "agent", "nonce", names.body)],
    connection: [
      derive('"connection"').toString("base64url"),
      code.connectionMark("nonce", "192.0.2.7", 50000, 47600),
    ],
    voucher: [voucher.id, code.voucherOf({ secret: leave }).id],
    contract: [
      contract.slice(0, numberIn(/first (\d+) base64url characters/)),
      contractOf({ input: z.object({ paths: z.array(z.string()) }) }).paths,
    ],
  };
  for (const [name, [byPage, byCode]] of Object.entries(pairs)) expect.soft(byPage, name).toEqual(byCode);
  pin(
    "vectors",
    Object.entries(pairs).map(([name, [, value]]) => `${name} ${value.toString("hex")}`),
  );

  // These two are sealed under a random nonce, so they are opened as the page says.
  const status = { paused: false, workspaces: [{ id: "app", busy: true }] };
  const sealed = Buffer.from(code.sealStatus(status, keyFor('"status"')), "base64url");
  const tagAt = numberIn(/`status` \| A (\d+)-byte nonce/);
  const textAt = tagAt + numberIn(/the (\d+)-byte tag/);
  const decipher = createDecipheriv("aes-256-gcm", keyFor('"status"'), sealed.subarray(0, tagAt));
  decipher.setAuthTag(sealed.subarray(tagAt, textAt));
  expect(`${decipher.update(sealed.subarray(textAt))}${decipher.final()}`).toBe(
    JSON.stringify(status).padEnd(numberIn(/multiple of (\d+) characters/)),
  );

  const nacl = createRequire(join(ROOT, "packages/protocol/package.json"))("tweetnacl");
  const about = { name: "box", workspaces: ["app"] };
  const box = Buffer.from((await code.sealClaim(host, agent.keys, secret, about)).box, "base64url");
  const boxAt = numberIn(/`box` is a (\d+)-byte nonce/);
  const hostKey = Buffer.from(host.keys.box, "base64url");
  const opened = nacl.box.open(box.subarray(boxAt), box.subarray(0, boxAt), hostKey, agent.boxSecret());
  expect(JSON.parse(Buffer.from(opened))).toEqual({ ...about, secret, keys: host.keys });
});
