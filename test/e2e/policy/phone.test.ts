// Questions on a phone, with a real ntfy server.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import { join } from "node:path";
import { answerApproval, listApprovals } from "@tool-host/core";
import { hostStatus, preferencesOf } from "@tool-host/host";
import { afterAll, describe, expect, test, type TestContext } from "vitest";
import { certificate } from "../../rig/certificate.ts";
import { FaultyProxy, listenOnLoopback } from "../../rig/faulty-proxy.ts";
import { CLI, Machine } from "../../rig/machine.ts";
import { buttonOf, labelsOf, press, startNtfy } from "../../rig/ntfy.ts";
import { codeOf, pair, type PairOptions, sharedByFile } from "../../rig/pair.ts";
import { probePlugin } from "../../rig/plugins.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const BOTH = ["Allow once", "Decline"];

/** A host that is serving, and is then given a phone. */
async function away(context: TestContext, options: PairOptions = {}) {
  const [ntfy, world] = await Promise.all([startNtfy(context, {}, options.defer), pair(options)]);
  const { topic } = await world.host.json("notify", "add", ntfy.url);
  await world.serving.says(/Questions also go to your phone/);
  const stillWaiting = async () => (await listApprovals(world.state.controlPath)).length;
  return { ...world, ntfy, topic, phone: ntfy.phone(topic), stillWaiting };
}

/** Answers arrive in order, so once a later one has had its effect, the host has seen all before it. */
async function settle({ phone }, talk) {
  const marker = `echo marker-${Math.random().toString(36).slice(2, 8)}`;
  const call = talk.call("Exec", { command: marker });
  await press(buttonOf(await phone.question(marker), "Decline"));
  expect(codeOf(await call)).toBe("ApprovalDeclined");
}

describe("a host with a phone", () => {
  const { defer, cleanUp } = sharedByFile();
  afterAll(cleanUp);
  let starting;
  const shared = (context) =>
    (starting ??= away(context, { defer, files: { ".env": "PIN=the-file-itself\n" } }).then(
      async (world) => ({
        ...world,
        talk: await world.connect(),
      }),
    ));

  test("Allow once runs that one call, and history says where the answer came from", async (context) => {
    const { talk, phone, dir, state, topic, waiting } = await shared(context);
    const said = [];
    const onProgress = ({ message }) => said.push(message);
    const call = talk.call("Exec", { command: "echo ran >> log.txt" }, { onProgress });
    const question = await phone.question("$ echo ran >> log.txt");
    expect(labelsOf(question)).toEqual(BOTH);
    expect(question.content_type).toBeUndefined();
    const [{ expiresAt }] = await waiting();
    expect(Date.parse(expiresAt) - Date.now()).toBeGreaterThan(30 * 60_000);
    await press(buttonOf(question, "Allow once"));

    expect(codeOf(await call)).toBe("ok");
    expect(readFileSync(join(dir, "log.txt"), "utf8")).toBe("ran\n");
    expect(said.join()).toContain("phone");
    expect(said.join()).not.toContain("Nobody is watching");
    expect(said.join()).not.toContain(topic);
    expect(state.rules()).toEqual([]);
    expect(readFileSync(state.audit.path, "utf8")).toContain('"approvedBy":"owner (by phone)"');
    await expect.poll(phone.shown).toEqual([]);
  });

  test("a button that is replayed, altered or meant for another question does nothing", async (context) => {
    const world = await shared(context);
    const { talk, phone, stillWaiting, dir } = world;
    const first = talk.call("Exec", { command: "echo once >> replay.txt" });
    const used = buttonOf(await phone.question("replay.txt"), "Allow once");
    await press(used);
    await first;
    await expect.poll(phone.shown).toEqual([]);

    const second = talk.call("Exec", { command: "echo once >> replay.txt" });
    const question = await phone.question("replay.txt");
    const [allow, decline] = BOTH.map((label) => buttonOf(question, label));
    const [{ id }] = await world.waiting();
    const flipped = allow.body.slice(0, -1) + (allow.body.endsWith("0") ? "1" : "0");
    const altered = [
      flipped,
      allow.body.slice(0, -1),
      `${allow.body}0`,
      `allow ${decline.body}`,
      id,
      "allow",
    ];
    await press(used);
    for (const body of altered) await press({ ...allow, body });
    await settle(world, talk);
    expect(await stillWaiting()).toBe(1);

    // All of the Allow button but its token.
    await press({ ...allow, body: decline.body });
    expect(codeOf(await second)).toBe("ApprovalDeclined");
    await press(allow);
    await settle(world, talk);
    expect(readFileSync(join(dir, "replay.txt"), "utf8")).toBe("once\n");
  });

  test("a question that ends elsewhere leaves the phone", async (context) => {
    const { talk, phone, answer } = await shared(context);
    const call = talk.call("Exec", { command: "echo elsewhere" });
    await phone.question("elsewhere");
    await answer(false);
    await call;
    await expect.poll(phone.shown).toEqual([]);
  });

  const TOKEN = `ghp_${"a1B2".repeat(9)}`;
  test.for([
    ["a secret", "Exec", { command: `deploy --token ${TOKEN}` }, TOKEN],
    ["a long line", "Exec", { command: `echo ${"word ".repeat(100)}; echo the-end` }, "the-end"],
    ["many lines", "Exec", { command: `${"true\n".repeat(3000)}echo the-end` }, "the-end"],
    ["more lines than a phone shows", "Exec", { command: "true\n".repeat(12) }, "\ntrue"],
    ["words that wrap badly", "Exec", { command: `echo ${"abcdefghijklnopqrs ".repeat(11)}; true` }, "\nabc"],
    ["very wide symbols", "Exec", { command: `echo ${"\u2e3b".repeat(40)}; true` }, "\n\u2e3b"],
    ["a file's contents", "WriteFile", { path: ".env", content: "PIN=new-text\n" }, "PIN="],
    ["text to search for", "GrepFiles", { path: ".env", pattern: "swordfish" }, "swordfish"],
  ])("a question with %s can only be declined", async ([what, tool, input, unsent], context) => {
    const { talk, phone } = await shared(context);
    const call = talk.call(tool, input);
    const question = await phone.question("only on the computer");
    expect(labelsOf(question)).toEqual(["Decline"]);
    const why = {
      "a secret": "it holds a secret",
      "a file's contents": "it changes files",
      "text to search for": "it searches your files",
    }[what];
    expect(question.message).toContain(`computer: ${why ?? "it is too long"}`);
    expect(question.attachment).toBeUndefined();
    expect(question.message).not.toContain(unsent);
    await press(buttonOf(question, "Decline"));
    expect(codeOf(await call)).toBe("ApprovalDeclined");
    await expect.poll(phone.shown).toEqual([]);
  });

  test.for([
    { command: "git add -A && git commit -m 'Fix the totals of the March report' && git push origin main" },
    {
      command: "python3 -m pip install --upgrade -r requirements.txt && python3 -m pytest -x tests/unit",
      workingDir: ".",
    },
    {
      command: `find . -name '*.log' -mtime +30 -print0 | xargs -0 du -ch | sort -h | tail -n 20\ndf -h .\nls -la "季度报告/2031 年"`,
    },
    { command: "echo $0", shell: "sh" },
  ])("an everyday command can be allowed: $command", async (input, context) => {
    const { talk, phone } = await shared(context);
    const call = talk.call("Exec", input);
    const question = await phone.question(input.command.slice(0, 7));
    expect(labelsOf(question)).toEqual(BOTH);
    await press(buttonOf(question, "Decline"));
    await call;
    await expect.poll(phone.shown).toEqual([]);
  });

  test("a read can be allowed, and what is read stays off the server", async (context) => {
    const { talk, phone } = await shared(context);
    const call = talk.call("ReadFile", { path: ".env" });
    await press(buttonOf(await phone.question(".env"), "Allow once"));
    expect((await call).text).toContain("the-file-itself");
    expect(JSON.stringify(await phone.events())).not.toContain("the-file-itself");
  });

  test("what is typed into a program is neither sent nor allowed there", async (context) => {
    const { talk, phone, answer } = await shared(context);
    const starting = talk.call("Exec", { command: "head -n 1", runInBackground: true });
    // Its input stays open, so its line does not show all that it may do.
    expect(labelsOf(await phone.question("head -n 1"))).toEqual(["Decline"]);
    await answer(true);
    const typing = talk.call("WriteStdin", {
      sessionId: (await starting).data.sessionId,
      input: "typed-text\n",
    });
    const question = await phone.question("type into");
    expect(labelsOf(question)).toEqual(["Decline"]);
    expect(question.message).not.toContain("typed-text");
    await press(buttonOf(question, "Decline"));
    expect(codeOf(await typing)).toBe("ApprovalDeclined");
  });

  test("exec can be allowed only if its caller has no input to give", async (context) => {
    const { agent, phone, dir } = await away(context);
    const piped = agent.run(["exec", "box", "--", "touch", "piped"], { input: "unseen" });
    const question = await phone.question("touch piped");
    expect(labelsOf(question)).toEqual(["Decline"]);
    expect(question.message).toContain("it takes input that you cannot see");
    await press(buttonOf(question, "Decline"));
    await piped;

    for (const [flags, redirect] of [
      ["", "< /dev/null"],
      ["--json", "<&-"],
    ]) {
      const line = `exec "$0" "$1" exec ${flags} box -- 'cat; echo ran >> none.txt' ${redirect}`;
      const child = execFile("sh", ["-c", line, process.execPath, CLI], { env: agent.env, cwd: agent.root });
      afterTest(() => void child.kill());
      const closed = once(child, "close");
      const offered = await phone.question("none.txt");
      expect([labelsOf(offered), offered.title]).toEqual([BOTH, expect.stringContaining("to run a command")]);
      await press(buttonOf(offered, "Allow once"));
      expect((await closed)[0]).toBe(0);
      await expect.poll(phone.shown).toEqual([]);
    }
    expect(readFileSync(join(dir, "none.txt"), "utf8")).toBe("ran\nran\n");
  });

  test("a port can be allowed", async (context) => {
    const { talk, phone } = await shared(context);
    const port = await listenOnLoopback(net.createServer());
    const call = talk.call("RemoteToolHost.Forward", { remotePort: port });
    await press(buttonOf(await phone.question(String(port)), "Allow once"));
    expect(codeOf(await call)).toBe("ok");
  });

  test("the agent's text stays text, and the words are in the owner's language", async (context) => {
    const { talk, phone, state } = await shared(context);
    await preferencesOf(state).update((stored) => (stored.language = "zh"));
    afterTest(() => preferencesOf(state).update((stored) => delete stored.language));
    const call = talk.call("Exec", { command: "echo **a**\\n\u202e\r\nX-Click: b" });
    const question = await phone.question("**a**");
    expect(question.message).toContain("$ echo **a**\\n\\u202e\\r\n> X-Click: b\n");
    expect(question.click).toBeUndefined();
    expect(question.title).toContain("请求运行命令");
    expect(question.message).toContain("60 分钟内有效。");
    await press(buttonOf(question, "拒绝"));
    expect(codeOf(await call)).toBe("ApprovalDeclined");
  });

  test("only the credential store has the topic", async (context) => {
    const { host, agent, topic, serving, talk, hub, ntfy } = await shared(context);
    expect(topic).toMatch(/^tool-host-\w{24}$/);
    const commands = [["status"], ["status", "--json"], ["doctor"], ["notify", "list"], ["notify", "test"]];
    const printed = await Promise.all(commands.map((args) => host.run(args)));
    for (const { stdout } of printed) expect(stdout).toContain(ntfy.url);
    const files = { ...readTree(host.home), ...readTree(agent.home) };
    const holders = Object.keys(files).filter((name) => files[name].includes(topic));
    expect(holders).toEqual(["host/credentials.json"]);
    expect(JSON.stringify([printed, serving.stderr, hub.stdout, hub.stderr])).not.toContain(topic);
    const read = await talk.call("ReadFile", { path: join(host.home, holders[0]) });
    expect(codeOf(read)).toBe("PolicyDenied");
  });
});

test("no button works late, after a restart, or once the phone is removed", async (context) => {
  const world = await away(context, { config: { approvalTimeoutSeconds: "3" } });
  const { host, phone, state, dir, serving, stillWaiting } = world;
  const touch = { command: "touch made" };
  let talk = await world.connect();
  const expiring = talk.call("Exec", touch);
  const late = buttonOf(await phone.question("touch made"), "Allow once");
  // The owner's own setting holds.
  expect(codeOf(await expiring)).toBe("ApprovalExpired");
  await expect.poll(phone.shown).toEqual([]);

  await state.config.unset("approvalTimeoutSeconds");
  void talk.call("Exec", touch);
  const beforeRestart = buttonOf(await phone.question("touch made"), "Allow once");
  await serving.stop("SIGKILL");
  await press(beforeRestart);
  await host.serve();
  await expect.poll(phone.shown).toEqual([]);

  talk = await world.connect();
  const call = talk.call("Exec", touch);
  const beforeRemoval = buttonOf(await phone.question("touch made"), "Allow once");
  for (const button of [late, beforeRestart]) await press(button);
  await settle(world, talk);
  expect(await stillWaiting()).toBe(1);

  await host.ok("notify", "remove");
  await press(beforeRemoval);
  await expect.poll(phone.shown).toEqual([]);
  await world.answer(false);
  expect(codeOf(await call)).toBe("ApprovalDeclined");
  expect(existsSync(join(dir, "made"))).toBe(false);
  expect(JSON.stringify(readTree(host.home))).not.toContain(world.topic);
  const codes = readFileSync(state.audit.path, "utf8").match(/(?<="code":")phone-\w+/g);
  expect(codes).toEqual(["phone-added", "phone-removed"]);

  void talk.call("Exec", touch);
  const [{ expiresAt }] = await world.waiting();
  expect(Date.parse(expiresAt) - Date.now()).toBeLessThanOrEqual(300_000);
});

test("a plugin, whose yes would last, can only be declined", async (context) => {
  const plugin = probePlugin();
  const { agent, inviter, phone } = await away(context);
  await agent.ok("plugin", "add", plugin);
  const call = inviter.conversation({ route: "box" }).call("Count", {});
  const question = await phone.question("probe");
  expect(labelsOf(question)).toEqual(["Decline"]);
  await press(buttonOf(question, "Decline"));
  expect((await call).ok).toBe(false);
});

test("in the sandbox, a site can be allowed, and so can leaving it", async (context) => {
  for (const program of ["bwrap", "curl"]) needs(context, program);
  const { connect, phone, state, topic } = await away(context, { mode: "sandbox" });
  const port = await listenOnLoopback(http.createServer((_, response) => response.end("reached")));
  const command = `curl -fsS http://localhost:${port}/`;
  const talk = await connect();
  const call = talk.call("Exec", { command, yieldTimeMs: 60_000 });
  await press(buttonOf(await phone.question(`localhost:${port}`), "Allow once"));
  expect((await call).data.output).toBe("reached");
  expect(state.rules()).toEqual([]);

  const inside = await talk.call("Exec", { command: `env; cat ${state.folder}/credentials.json` });
  expect(inside.data.output).toContain("credentials.json");
  expect(inside.data.output).not.toContain(topic);
  const leaving = talk.call("Exec", {
    command: "echo 'sudo apt-get install --yes imagemagick poppler-utils'",
    unsandboxed: true,
  });
  await press(buttonOf(await phone.question("outside the sandbox\n$ echo"), "Allow once"));
  expect(codeOf(await leaving)).toBe("ok");

  void talk.call("Exec", { command: `${command} -u ann:s3cret-word` });
  expect(labelsOf(await phone.question("ann:[hidden]"))).toEqual(["Decline"]);
});

test("a flood of questions rings the phone only so often", async (context) => {
  const { connect, phone, waiting, state } = await away(context);
  const talk = await connect();
  for (let count = 0; count < 20; count++) void talk.call("Exec", { command: `echo flood-${count}.` });
  const asked = await waiting(20);
  const decline = async (questions) => {
    for (const { id } of questions) await answerApproval(state.controlPath, id, { approved: false });
  };
  const rings = async () => (await phone.events()).filter(({ actions }) => actions).length;
  await expect.poll(rings).toBe(5);
  await decline(asked.slice(0, 5));
  await expect.poll(rings).toBe(10);
  await decline(asked.slice(5, 9));
  // Notifications are withdrawn after all that may be sent has been.
  await expect.poll(phone.shown).toHaveLength(1);
  expect(await rings()).toBe(10);
  // An owner who answers gets the next one at once.
  await press(buttonOf((await phone.shown())[0], "Decline"));
  await expect.poll(rings).toBe(11);
});

test("a server that is down changes nothing else, the owner is told, and questions follow", async (context) => {
  const { ntfy, connect, phone, serving, host, answer, waiting, topic } = await away(context);
  const talk = await connect();
  const before = talk.call("Exec", { command: "echo before" });
  await phone.question("echo before");
  await ntfy.stop();
  await serving.says(/Questions are not reaching your phone. The server .* cannot be reached/);
  const commands = [["status"], ["doctor"], ["notify", "list"], ["notify", "test"]];
  for (const { stdout, stderr } of await Promise.all(commands.map((args) => host.run(args)))) {
    expect(stdout + stderr).toContain("cannot be reached");
    expect(stdout + stderr).not.toContain(topic);
  }
  const said = [];
  const onProgress = ({ message }) => said.push(message);
  const meanwhile = talk.call("Exec", { command: "echo meanwhile" }, { onProgress });
  await waiting(2);
  await expect.poll(() => said.join()).toContain("Waiting for");
  expect(said.join()).not.toContain("phone");

  // It comes back with no memory of the first question.
  await ntfy.start();
  await press(buttonOf(await phone.question("echo meanwhile"), "Allow once"));
  expect(codeOf(await meanwhile)).toBe("ok");
  await phone.question("echo before");
  await serving.says(/Questions also go to your phone/, 2);
  await ntfy.stop();
  await answer(true);
  expect(codeOf(await before)).toBe("ok");
});

test("an answer that is given while the host is cut off is not lost", async (context) => {
  const [ntfy, { host, connect, serving }] = await Promise.all([startNtfy(context), pair()]);
  const proxy = new FaultyProxy();
  const { topic } = await host.json("notify", "add", `http://${await proxy.open(ntfy.port)}`);
  const call = (await connect()).call("Exec", { command: "echo cut-off" });
  const allow = buttonOf(await ntfy.phone(topic).question("cut-off"), "Allow once");
  proxy.arrivals = "close";
  proxy.cut();
  await serving.says(/not reaching your phone/);
  await press({ ...allow, url: ntfy.url + new URL(allow.url).pathname });
  proxy.arrivals = "pass";
  expect(codeOf(await call)).toBe("ok");
});

test("a server that is silent, endless or no ntfy at all is named as that, and holds nothing up", async (context) => {
  const [ntfy, world] = await Promise.all([
    startNtfy(context),
    pair({ config: { heartbeatSeconds: "0.5" } }),
  ]);
  const { host, state, connect, answer, serving } = world;
  const { topic } = await host.json("notify", "add", ntfy.url);
  await ntfy.stop();
  let behave;
  const server = http.createServer((request, response) => behave(response, request.url));
  afterTest(() => (server.close(), server.closeAllConnections()));
  const endless = (text) => (response) => {
    const write = () => response.write(text.repeat(1000), (error) => error ?? setImmediate(write));
    write();
  };
  const behaviours = [
    ["does not answer as an ntfy", endless("no end of line ")],
    ["a fault of its own", (response, url) => response.writeHead(500).end(`cannot serve ${topic} at ${url}`)],
    ["does not answer as an ntfy", endless('{"id":"a","event":"message","message":"b"}\n')],
    ["does not answer in time", () => {}],
  ];
  behave = behaviours[0][1];
  await once(server.listen(ntfy.port, "127.0.0.1"), "listening");
  for (const [words, behaviour] of behaviours) {
    behave = behaviour;
    await expect.poll(async () => (await hostStatus(state)).phone.problem?.en).toContain(words);
  }
  const call = (await connect()).call("Exec", { command: "echo at-the-desk" });
  await answer(true);
  expect(codeOf(await call)).toBe("ok");
  expect(await serving.stop()).toBe(0);
  expect(serving.stderr).not.toContain(topic);
});

describe("setting up", () => {
  test("what is unsafe or no address is refused, unrepeated, and nothing is stored or sent", async () => {
    const host = new Machine();
    const requests = [];
    const server = http.createServer(({ url }, response) => {
      requests.push(url);
      response.writeHead(302, { location: "/elsewhere" }).end();
    });
    const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
    const add = (input) => host.run(["notify", "add", "-"], { input });
    const guessable = await add(`${url}/my-laptop\n`);
    expect(guessable).toMatchObject({ status: 2, stderr: expect.stringContaining("could be guessed") });
    expect(guessable.stderr).not.toContain("my-laptop");
    expect(requests).toEqual([]);

    const { stderr } = await add(Buffer.from(`\ufeff${url}\r\n`, "utf16le"));
    expect(stderr).toContain("that server included, can answer");
    expect(stderr).toContain("does not answer as an ntfy server");
    expect(requests).toEqual(["/v1/health"]);
    expect(await host.json("notify", "list")).toEqual({ phones: [] });
  });

  test("a terminal shows the code, and nothing else does", async (context) => {
    const [ntfy, host] = [await startNtfy(context), new Machine()];
    const terminal = atTerminal(host, `tool-host notify add ${ntfy.url}`);
    await terminal.after("scan this code");
    await terminal.after("█▀");
    expect(await host.ok("notify", "add", ntfy.url)).not.toContain("█");
  });

  test("a server with logins: a plain topic will do, and no button carries the password", async (context) => {
    const settings = { "auth-file": join(scratch(), "users.db"), "auth-default-access": "deny-all" };
    const [ntfy, { host, connect }] = await Promise.all([startNtfy(context, settings), pair()]);
    ntfy.manage(["user", "add", "--role=admin", "ann"], { NTFY_PASSWORD: "open/sesame" });
    const [token] = /tk_\w+/.exec(ntfy.manage(["token", "add", "ann"]).toString());
    const add = (login) =>
      host.run(["notify", "add", "-"], { input: `http://${login}127.0.0.1:${ntfy.port}/questions` });
    expect((await add("ann:wrong@")).stderr).toContain("refuses access");
    expect((await add("ann:open%2Fsesame@")).stderr).toContain("let everyone write");
    ntfy.manage(["access", "everyone", "tool-host-answers-*", "write-only"]);
    const added = await add(`${token}@`);
    expect(added.status).toBe(0);

    const call = (await connect()).call("Exec", { command: "echo private" });
    const question = await ntfy.phone("questions", { authorization: `Bearer ${token}` }).question("private");
    expect(buttonOf(question, "Allow once").headers).toBeUndefined();
    expect(JSON.stringify([question, added])).not.toContain(token);
    await press(buttonOf(question, "Allow once"));
    expect(codeOf(await call)).toBe("ok");

    ntfy.manage(["access", "everyone", "questions", "read-only"]);
    expect((await add(`${token}@`)).stderr).toContain("could be guessed");
  });

  test("a host behind a proxy reaches the server through it, and checks its certificate", async (context) => {
    const { cert, key } = certificate(context, "DNS:phone.invalid");
    const holder = net.createServer();
    const port = await listenOnLoopback(holder);
    await once(holder.close(), "close");
    await startNtfy(context, { "listen-https": `127.0.0.1:${port}`, "cert-file": cert, "key-file": key });
    const asked = new Set();
    const proxy = http.createServer().on("connect", ({ url }, socket) => {
      asked.add(url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(net.connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
    });
    const host = new Machine(afterTest, { HTTPS_PROXY: `http://127.0.0.1:${await listenOnLoopback(proxy)}` });
    const add = (env) => host.run(["notify", "add", "phone.invalid"], { env });
    expect((await add({})).stderr).toContain("does not trust");
    expect((await add({ NODE_EXTRA_CA_CERTS: cert })).stdout).toContain("https://phone.invalid/tool-host-");
    expect([...asked]).toEqual(["phone.invalid:443"]);
  });

  test("a second topic takes the place of the first, and an export takes it along", async (context) => {
    const { host, ntfy, topic, connect, phone } = await away(context);
    const call = (await connect()).call("Exec", { command: "echo moved" });
    await phone.question("moved");
    const second = await host.json("notify", "add", ntfy.url);
    expect(second.replaced).toBe(ntfy.url);
    await press(buttonOf(await ntfy.phone(second.topic).question("moved"), "Allow once"));
    expect(codeOf(await call)).toBe("ok");
    await expect.poll(phone.shown).toEqual([]);
    expect(JSON.stringify(readTree(host.home))).not.toContain(topic);

    const [other, file] = [new Machine(), join(scratch(), "state.export")];
    const env = { TOOL_HOST_PASSPHRASE: "several words are safer" };
    expect(await host.run(["export", file], { env })).toMatchObject({ status: 0 });
    expect(await other.run(["import", file], { env })).toMatchObject({ status: 0 });
    await other.ok("notify", "test");
    const tests = (await ntfy.phone(second.topic).events()).filter(({ title }) => title?.includes("A test"));
    expect(tests).toHaveLength(2);
  });

  test("a damaged file stops only the phone, is named, and can be removed", async () => {
    const { host, connect, answer } = await pair();
    writeFileSync(join(host.home, "host/phone.json"), "{");
    expect(await host.ok("status")).toContain("phone.json");
    const call = (await connect()).call("Exec", { command: "true" });
    await answer(true);
    expect(codeOf(await call)).toBe("ok");
    expect(await host.json("notify", "remove")).toEqual({ removed: true });
    expect(await host.json("notify", "list")).toEqual({ phones: [] });
  });
});
