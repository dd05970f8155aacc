import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { answerApproval, listApprovals } from "@tool-host/core";
import { historyRow, readAudit } from "@tool-host/host";
import { deferred } from "@tool-host/protocol";
import { beforeEach, expect, test } from "vitest";
import { readUntil, TO_THE_END } from "../../rig/commands.ts";
import { pair } from "../../rig/pair.ts";
import { addPlugin, probePlugin } from "../../rig/plugins.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

beforeEach((context) => ["bwrap", "curl"].forEach((program) => needs(context, program)));

/** A host in sandbox mode, and a server on that machine's own loopback. `/endless` never finishes its answer. */
async function sandboxed({ serve, agentOptions, ...options } = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    if (serve) serve(request, response);
    else if (request.url === "/endless") response.write("begun\n");
    else response.end("served\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => (server.closeAllConnections(), server.close()));
  const { port } = server.address();
  const rig = await pair({ mode: "sandbox", ...options });
  const talk = await rig.connect(agentOptions);
  const call = (...asked) => talk.call(...asked);
  const run = (command, more = {}) => call("Exec", { command, ...TO_THE_END, ...more });
  const answered = async (command, ...how) => (await Promise.all([run(command), rig.answer(...how)]))[0];
  const events = async () =>
    (await readAudit(rig.state.audit)).filter(({ code }) => code?.startsWith("site-"));
  const site = `127.0.0.1:${port}`;
  const questions = () => listApprovals(rig.state.controlPath);
  const get = `curl -fsS http://${site}/`;
  return { ...rig, talk, call, run, answered, events, questions, requests, port, site, get };
}

test("npm install waits for one question, and installs from a registry on the machine's loopback", async () => {
  const source = scratch({ "package/package.json": '{ "name": "tiny", "version": "1.0.0" }' });
  const tarball = execFileSync("tar", ["cz", "-C", source, "package"]);
  const { run, waiting, host, dir, port, requests, events } = await sandboxed({
    files: { "package.json": "{}" },
    config: { "env.set.PATH": process.env.PATH },
    serve({ url, headers }, response) {
      const version = { name: "tiny", version: "1.0.0", dist: { tarball: `http://${headers.host}/t.tgz` } };
      const about = { name: "tiny", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } };
      response.end(url === "/t.tgz" ? tarball : JSON.stringify(url === "/tiny" ? about : {}));
    },
  });
  const command = `npm install tiny --registry http://localhost:${port}`;
  const installing = run(command);
  const [question] = await waiting();
  expect(question).toMatchObject({
    arguments: { site: `localhost:${port}`, command },
    cautions: [{ grave: true, zh: expect.stringContaining("这台电脑") }, {}],
    choices: [{ id: "visit" }, { id: "always" }],
  });
  expect(requests).toEqual([]);
  await host.ok("approvals", "allow", question.id);
  const { data, text } = await installing;
  expect(data, text).toMatchObject({ exitCode: 0, sandbox: { notes: [] } });
  expect(existsSync(join(dir, "node_modules/tiny/package.json"))).toBe(true);
  const [entry, ...others] = await events();
  expect([entry, others]).toMatchObject([{ command, fields: { by: "owner" } }, []]);
  expect(historyRow(entry)).toMatchObject({ title: { zh: "已允许访问网站" } });
});

test("npm test needs no site, and so raises no question", async () => {
  const files = { "package.json": '{ "scripts": { "test": "sleep 1" } }' };
  const { run, events } = await sandboxed({ files, config: { "env.set.PATH": process.env.PATH } });
  expect([(await run("npm test")).data, await events()]).toMatchObject([
    { exitCode: 0, sandbox: { notes: [] } },
    [],
  ]);
});

test("once covers all of one command's connections, also after its call, and no other command's", async () => {
  const { call, run, answered, answer, dir, site, get, requests } = await sandboxed();
  const many = `curl -f --no-progress-meter -Z --parallel-immediate --parallel-max 200 'http://${site}/[1-200]' | wc -l`;
  const command = `${many}; (until [ -e go ]; do sleep 0.05; done; ${get} -p) &`;
  const [first] = await Promise.all([run(command), answer(true)]);
  expect(first.data.output).toBe("200\n");
  // The no holds for its command too, however often that tries.
  const other = await answered(`for i in $(seq 20); do ${get}; done`, false);
  expect(other.text).toMatch(/refused to connect to 127\.0\.0\.1:\d+ \(it was declined/);
  expect(requests).toHaveLength(200);
  writeFileSync(join(dir, "go"), "");
  const readOn = async () => (await call("WriteStdin", { sessionId: first.data.sessionId })).data.output;
  await expect.poll(readOn).toBe("served\n");
  expect(requests).toHaveLength(201);
});

test("a visit ends with its lease; always is a rule for this pairing's sandbox, and its end cuts connections", async () => {
  const { run, answered, answer, connect, talk, host, state, site, get } = await sandboxed();
  expect((await answered(get, true, { choice: "visit" })).data.output).toBe("served\n");
  expect([(await run(get)).data.output, state.rules()]).toEqual(["served\n", []]);

  await talk.agent.close();
  const next = await connect();
  const again = (...asked) => next.call(...asked);
  const open = await again("Exec", { command: `${get}endless -N`, runInBackground: true });
  await answer(true, { choice: "always" });
  await readUntil(again, open, /begun/);
  const [{ pairingId: pairing }] = state.livePairings();
  expect(state.rules()).toEqual([{ kind: "site", match: site, decision: "allow", use: "sandbox", pairing }]);
  await host.ok("policy", "unset", "site", site);
  const cut = await again("WriteStdin", { sessionId: open.data.sessionId, ...TO_THE_END });
  expect(cut.data.exitCode).toBeGreaterThan(0);
});

test("a question outlives a client that retries, is told to the model, and goes with its command", async () => {
  const { call, run, waiting, questions, host, get, events } = await sandboxed();
  const retrying = await run(`until ${get} -m 0.2; do echo again; done`, {
    runInBackground: true,
    yieldTimeMs: 0,
  });
  const [{ id }] = await waiting();
  const read = (more) => call("WriteStdin", { sessionId: retrying.data.sessionId, ...more });
  await read({ yieldTimeMs: 0 });
  await readUntil(call, await read({ yieldTimeMs: 0 }), /again\n[^]*again\n/);
  expect((await read({ yieldTimeMs: 0 })).text).toMatch(
    new RegExp(`waits for approval ${id}.*127\\.0\\.0\\.1`),
  );
  expect(await questions()).toMatchObject([{ id }]);
  await host.ok("approvals", "allow", id);
  expect((await read(TO_THE_END)).data).toMatchObject({ exitCode: 0 });

  const left = await run(get, { runInBackground: true, yieldTimeMs: 0 });
  await waiting();
  const killed = await call("WriteStdin", { sessionId: left.data.sessionId, kill: true });
  expect([killed.text, await questions()]).toEqual([expect.stringContaining("before anyone answered"), []]);
  await expect.poll(async () => (await events()).at(-1).fields.code).toBe("Cancelled");
});

test("a new rule or a pause settles a waiting command; a deny beats the setting; the hub is never reached", async () => {
  const { run, waiting, host, hub, state, site, get, requests } = await sandboxed();
  const after = async (...words) =>
    (await Promise.all([run(get), waiting().then(() => host.ok(...words))]))[0];
  expect((await after("pause")).text).toContain("the machine is paused");
  await host.ok("resume");
  expect((await after("policy", "site", "127.0.0.1", "allow")).data.output).toBe("served\n");
  expect((await run(`curl -fsS http://127.0.0.1:${hub.port}/`)).text).toContain("tool-host's own ports");
  await state.config.set("sandbox.domains", site);
  await host.ok("policy", "site", site.replace("127.0.0.1", "localhost"), "deny");
  expect([(await run(get)).text, requests]).toEqual([expect.stringContaining("policy denies it"), ["/"]]);
});

test("a command that waits for its own server raises no question, even if the machine has one on that port", async () => {
  const { run, port, requests, events } = await sandboxed();
  const unused = await run("curl -sS http://localhost:1/");
  expect([unused.data.exitCode > 0, unused.data.output]).toEqual([true, expect.stringMatching(/^curl: /)]);
  const server = `http.createServer(({ headers }, reply) => reply.end(headers.host)).listen(${port}).unref(); setTimeout(() => {}, 60000)`;
  const own = await run(`node -e '${server}' & curl -sS -H 'Host: own' http://localhost:${port}/; kill $!`);
  expect([own.data.output, requests, await events()]).toEqual(["own", [], []]);
});

test("a command reaches its own server on any address of loopback", async () => {
  const { run } = await sandboxed();
  const server = `http.createServer((_, reply) => reply.end("own")).listen(8000, "127.0.0.2")`;
  const command = `node -e '${server}' & curl -s --retry 20 --retry-all-errors http://127.0.0.2:8000/; kill $!`;
  expect((await run(command)).data.output).toBe("own");
});

test("a plugin raises no question, and reaches a site once that is allowed", async () => {
  const { inviter, call, answer, host, site, get } = await sandboxed();
  const module = `import { spawnSync } from "node:child_process";
    export const tools = { Act: () => spawnSync(${JSON.stringify(get)} + " 2>&1", { shell: true }).stdout.toString() };
    tools.Count = tools.Here = tools.Act;`;
  await addPlugin(inviter, probePlugin({ "index.mjs": module }));
  const [refused] = await Promise.all([call("Act", { act: "get" }), answer(true)]);
  expect(refused.text).toContain("403");
  await host.ok("policy", "site", site, "allow");
  expect((await call("Act", { act: "get" })).text).toBe("served\n");
});

test("the agent's person is no longer asked once the owner has answered", async () => {
  const asked = deferred();
  const onApproval = (_request, { signal }) => (asked.resolve(signal), once(signal, "abort"));
  const { run, answer, get, dir } = await sandboxed({ approver: "agent", agentOptions: { onApproval } });
  const running = run(`${get}; until [ -e go ]; do sleep 0.05; done`);
  const signal = await asked.promise;
  await answer(true);
  await expect.poll(() => signal.aborted).toBe(true);
  writeFileSync(join(dir, "go"), "");
  expect((await running).data.output).toBe("served\n");
});

test("a question inside tool-host shell has the screen to itself, and gives the shell its keys back", async () => {
  const { agent, talk, dir, get } = await sandboxed({ approver: "agent" });
  await talk.agent.close();
  const terminal = atTerminal(agent, "tty; tool-host shell box");
  await terminal.after("\x1b[?2004h");
  const modes = () => execFileSync("stty", ["-F", terminal.shown().split("\r")[0]], { encoding: "utf8" });
  const raw = modes();
  expect(raw).toContain("-icanon");
  terminal.pty.write(`(until [ -e go ]; do sleep 0.05; done; echo dr''awn; touch done) & ${get}\r`);
  await terminal.after("[y/N]");
  writeFileSync(join(dir, "go"), "");
  await expect.poll(() => existsSync(join(dir, "done"))).toBe(true);
  terminal.pty.write("what\r");
  await terminal.after("Type y or n.");
  expect(terminal.shown()).not.toContain("drawn");
  await terminal.after("[y/N]", "y\r");
  await terminal.after("drawn");
  await terminal.after("served");
  expect(modes()).toBe(raw);
});

test("the agent's person can say yes once, also to a later call, and is offered nothing that lasts", async () => {
  const asked = [];
  const onApproval = (request) => (asked.push(request), true);
  const { call, run, dir, state, get } = await sandboxed({ approver: "agent", agentOptions: { onApproval } });
  expect((await run(get)).data.output).toBe("served\n");
  const later = await run(`until [ -e go ]; do sleep 0.05; done; ${get}`, { yieldTimeMs: 0 });
  writeFileSync(join(dir, "go"), "");
  await readUntil(call, later, /served/);
  expect([asked.map(({ choices }) => choices), state.rules()]).toEqual([[undefined, undefined], []]);
});

test("a job asks through the host, and obeys the stored rules and mode while none runs", async () => {
  const { call, run, waiting, serving, host, state, dir, site, get } = await sandboxed();
  const step = (name) =>
    `until [ -e ${name} ]; do sleep 0.05; done; ${get} > ${name}.tmp 2>&1; mv ${name}.tmp ${name}.out`;
  const take = async (name) => {
    writeFileSync(join(dir, name), "");
    await expect.poll(() => existsSync(join(dir, `${name}.out`))).toBe(true);
    return readFileSync(join(dir, `${name}.out`), "utf8");
  };
  const starting = run(["a", "b", "c", "d"].map(step).join("; "), { detach: true, yieldTimeMs: 0 });
  await host.ok("approvals", "allow", (await waiting())[0].id);
  const { jobId } = (await starting).data;
  afterTest(() => host.run(["jobs", "kill", jobId]));
  const first = take("a");
  const [{ id, choices }] = await waiting();
  expect(choices).toMatchObject([{ id: "always" }]);
  const logs = async () => (await call("RemoteToolHost.Jobs", { action: "logs", jobId })).text;
  await expect.poll(logs).toContain(`approvals allow ${id}`);
  await answerApproval(state.controlPath, id, { approved: true, choice: "always" });
  expect(await first).toBe("served\n");
  expect(await logs()).not.toContain("waits");
  await serving.stop();
  expect(await take("b")).toBe("served\n");
  // As by hand, since the command would end the job.
  await state.pairings.update(({ pairings }) => (pairings[0].mode = "read-only"));
  expect(await take("c")).toContain("403");
  await host.ok("policy", "mode", "sandbox");
  await host.ok("policy", "site", site, "deny");
  expect(await take("d")).toContain("403");
});

test("serve's terminal shows the cautions and choices of a site that tool-host exec needs", async () => {
  const { agent, host, serving, talk, state, site, get } = await sandboxed();
  await talk.agent.close();
  await serving.stop();
  const terminal = atTerminal(host, "tool-host serve");
  await terminal.after("Online for");
  const running = agent.run(["exec", "box", "--", get]);
  await terminal.after("Caution: This is a program on this computer");
  await terminal.after("[a] Always allow");
  await terminal.after("Allow once? [y/N/a]", "a\r");
  expect(await running).toMatchObject({
    status: 0,
    stdout: "served\n",
    stderr: expect.stringContaining(site),
  });
  expect(state.rules()).toMatchObject([{ match: site, use: "sandbox" }]);
  await terminal.after(`let a command reach ${site}, approved by the owner`);
});
