// Web sites for the agent's browser and WebFetch.
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { watchApprovals, answerApproval } from "@tool-host/core";
import { WebSocketServer } from "ws";
import { pair } from "./pair.ts";
import { find, needs } from "./programs.ts";
import { afterTest, scratch } from "./scratch.ts";

async function listening(server, defer) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return { port: server.address().port, sockets };
}

/** A route is a page, or a function of the request and the response that may give one. It records all that reaches it. */
export async function site(routes = {}, { defer = afterTest, tls } = {}) {
  const requests = [];
  const serve = async (request, response) => {
    const [path] = request.url.split("?");
    request.body = await buffer(request).catch(() => undefined);
    if (path !== "/favicon.ico") requests.push(`${request.method} ${request.url}`);
    const route = routes[path] ?? routes["*"];
    response
      .setHeader("content-type", "text/html; charset=utf-8")
      .setHeader("access-control-allow-origin", "*");
    if (route === undefined) return response.writeHead(404).end();
    const page = typeof route === "function" ? await route(request, response) : route;
    if (typeof page === "string" || Buffer.isBuffer(page)) response.end(page);
  };
  const server = tls
    ? https.createServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, serve)
    : http.createServer(serve);
  new WebSocketServer({ server }).on(
    "connection",
    (socket, { url }) => (requests.push(`WS ${url}`), socket.send("hello")),
  );
  const { port, sockets } = await listening(server, defer);
  return {
    port,
    name: `127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}`,
    requests,
    connections: () => sockets.size,
  };
}

export const redirect =
  (location, headers = {}) =>
  (_, response) =>
    void response.writeHead(302, { location, ...headers }).end();

/** Stands in for the internet: a company's proxy that leads each name to one of the test's sites, and no other anywhere. */
export async function internet(sites, defer = afterTest) {
  const asked = [];
  const server = http.createServer().on("connect", ({ url }, client) => {
    const [name] = url.split(":");
    asked.push(name);
    if (!sites[name]) return client.end("HTTP/1.1 502 Unknown\r\n\r\n");
    const far = net.connect(sites[name].port, "127.0.0.1").on("error", () => client.destroy());
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client
      .on("close", () => far.destroy())
      .pipe(far)
      .pipe(client);
  });
  const proxy = `http://127.0.0.1:${(await listening(server, defer)).port}`;
  return { asked, env: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "127.0.0.1,localhost" } };
}

/** Makes names under `.inside.test` lead to loopback in a process, as their owner's DNS could. */
export function rebinding() {
  const preload = `const dns = require("node:dns/promises"), { lookup } = dns;
    dns.lookup = (name, options) => lookup(name.endsWith(".inside.test") ? "127.0.0.1" : name, options);`;
  return { NODE_OPTIONS: `--require ${join(scratch({ "dns.cjs": preload }), "dns.cjs")}` };
}

/** The browser, made to take the tests' own certificates. */
export function trustingBrowser(program: string) {
  const path = join(
    scratch({ "headless-shell": `#!/bin/sh\nexec ${program} --ignore-certificate-errors "$@"\n` }),
    "headless-shell",
  );
  chmodSync(path, 0o755);
  return path;
}

/** The running processes whose command line names a folder. */
export const processesNaming = (folder: string) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(folder);
    } catch {
      return false;
    }
  });

export const textOf = (result) => (result.ok ? result.text : result.error.message);

export const refOf = (result, label: string) =>
  new RegExp(`${label} \\[ref=(e\\d+)\\]`).exec(textOf(result))?.[1];

export const go = (url) => ({ action: "navigate", url });
export const click = (name, more = {}) => ({ action: "click", name, ...more });
export const type = (name, text, more = {}) => ({ action: "type", name, text, ...more });

/** A connected pair whose host has a browser, with the sites `allow` allowed. */
export async function browsing(context, { allow = [], ...options } = {}) {
  if (!find("chromium-headless-shell")) needs(context, "chromium");
  const paired = await pair(options);
  await Promise.all(allow.map((each) => paired.host.ok("policy", "site", each.name ?? each, "allow")));
  const talk = await paired.connect();
  const browse = (...actions) => talk.call("Browser", { actions });
  return {
    ...paired,
    talk,
    browse,
    /** As `browse`, for a batch that must work. */
    async does(...actions) {
      const result = await browse(...actions);
      if (!result.ok) throw new Error(`${result.error.code}: ${result.error.message}`);
      return result;
    },
    /** Answers every question from now on as `decide` says, and gives their summaries. */
    answering(decide) {
      const [asked, seen, done] = [[], new Set(), new AbortController()];
      afterTest(() => done.abort());
      const answer = (question) => {
        if (seen.has(question.id)) return;
        seen.add(question.id);
        asked.push(question.summary);
        answerApproval(paired.state.controlPath, question.id, decide(question)).catch(() => {});
      };
      watchApprovals(paired.state.controlPath, (list) => list.forEach(answer), done.signal).catch(() => {});
      return asked;
    },
  };
}

/** A site whose /account needs the password `PASSWORD`. It keeps its login in a cookie, local storage and a database. */
export const PASSWORD = "corr3ct-h0rse-密码";
export async function loginSite(more = {}) {
  const sessions = new Set();
  const DATABASE = `const open = indexedDB.open("app"); open.onupgradeneeded = () => open.result.createObjectStore("kept");`;
  const served = await site({
    "/login": `<title>Sign in</title><form method=post action=/session style="position:fixed;top:0;left:0">
      <input type=password name=password aria-label=Password style="width:400px;height:200px"><button>Sign in</button></form>`,
    "/session"({ body }, response) {
      if (new URLSearchParams(String(body)).get("password") !== PASSWORD) return "Wrong";
      sessions.add(`id=${sessions.size}${Date.now()}`);
      response.setHeader("set-cookie", `${[...sessions].at(-1)}; HttpOnly`);
      return `<script>localStorage.user = "Signed-in user"; ${DATABASE} open.onsuccess = () => {
        open.result.transaction("kept", "readwrite").objectStore("kept").put("Stored token", 1).onsuccess = () => location = "/account" }</script>`;
    },
    "/account": (request, response) =>
      sessions.has(request.headers.cookie)
        ? `<title>Account</title><h1></h1><p></p><script>document.querySelector("h1").append(localStorage.user); ${DATABASE}
          open.onsuccess = () => open.result.transaction("kept").objectStore("kept").get(1).onsuccess = ({ target }) => document.querySelector("p").append(target.result)</script>`
        : redirect("/login")(request, response),
    ...more,
  });
  return { ...served, sessions };
}
