// The owner's say over where the browser goes.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { certificate } from "../../rig/certificate.ts";
import { codeOf } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import {
  browsing,
  click,
  go,
  internet,
  processesNaming,
  rebinding,
  redirect,
  site,
  textOf,
  trustingBrowser,
} from "../../rig/web.ts";

const [YES, NO] = [{ approved: true }, { approved: false }];

/** Every way in which a page reaches `url`. It sets its title once each that can end has ended. */
const reaching = (
  url,
  udpPort,
) => `<link rel=preconnect href=${url}><link rel=prefetch href=${url}/prefetch><link rel=stylesheet href=${url}/css>
  <img src=${url}/img><img src=/away><script src=${url}/js></script><iframe src=${url}/frame></iframe><video src=${url}/video></video>
  <object data=${url}/object></object><script type=speculationrules>{"prefetch": [{"urls": ["${url}/rule"]}]}</script>
  <a href=${url}/link>Link</a><a href=${url}/popup target=_blank ping=${url}/ping>Pop-up</a><form method=post action=${url}/form><button>Post</button></form>
  <script>
    const ends = (target) => new Promise((done) => (target.onerror = target.onmessage = done));
    const socket = "new WebSocket('${url.replace("http", "ws")}/ws')";
    const worker = (code) => ends(new Worker(URL.createObjectURL(new Blob([code]))));
    navigator.sendBeacon("${url}/beacon");
    const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${udpPort}" }] });
    peer.createDataChannel("");
    Promise.allSettled([
      fetch("${url}/fetch", { method: "PUT" }), fetch("/away"), ends(eval(socket)), ends(new EventSource("${url}/events")),
      worker("fetch('${url}/worker').finally(() => postMessage(1))"), worker(socket + ".onerror = () => postMessage(1)"),
      new Promise((done) => { peer.onicecandidate = ({ candidate }) => candidate || done(); peer.setLocalDescription() }),
    ]).then(() => document.body.append("All tried"));
  </script>`;

test.for(["chromium-headless-shell", "chromium"])(
  "a denied server gets nothing from %s, by any way",
  async (program, context) => {
    const udp = createSocket("udp4").bind(0, "127.0.0.1");
    await once(udp, "listening");
    onTestFinished(() => void udp.close());
    const datagrams = [];
    udp.on("message", (message) => datagrams.push(message));
    const denied = await site({ "*": "" });
    const web = await site({
      "/": reaching(denied.url, udp.address().port),
      "/away": redirect(`${denied.url}/redirected`),
      "/refresh": `<meta http-equiv=refresh content="0;url=${denied.url}/refreshed">`,
    });
    const outside = await internet({});
    const { does, browse, host } = await browsing(context, {
      mode: "full",
      env: outside.env,
      config: { "browser.program": needs(context, program) },
    });
    await host.ok("policy", "site", denied.name, "deny");

    expect((await does(go(web.url), { action: "wait", text: "All tried" })).text).toContain(
      `Refused: ${denied.name} may not be reached`,
    );
    await browse(click("Pop-up"));
    const attempts = [
      [click("Link")],
      [click("Post")],
      [go(`${web.url}/away`)],
      [go(`localhost:${denied.port}`)],
      [{ action: "download", url: `${web.url}/away` }],
    ];
    for (const actions of attempts)
      expect(codeOf(await browse({ action: "tabs", tab: 1 }, ...actions)), JSON.stringify(actions)).toBe(
        "PolicyDenied",
      );
    await browse(go(`${web.url}/refresh`));
    // Nor does the browser's maker hear from it, even in full mode.
    expect([denied.connections(), datagrams, outside.asked]).toEqual([0, [], []]);

    await host.ok("policy", "site", denied.name, "allow");
    await does(go(web.url));
    await expect
      .poll(() => denied.requests)
      .toEqual(expect.arrayContaining(["GET /img", "GET /frame", "WS /ws", "GET /worker", "POST /beacon"]));
  },
);

test("a page's pictures and scripts raise no question, its requests to strangers are withheld, and a script ends that", async (context) => {
  const tls = certificate(context);
  const cdn = await site({ "/lib.js": "document.title = 'Loaded'", "*": "" }, { tls });
  const [api, ads] = [await site({ "*": "" }, { tls }), await site({ "*": "" })];
  const page = `<script src=https://cdn.test/lib.js></script><img src=https://cdn.test/a.png><img src=http://ads.test/a.png><body><script>
    Promise.allSettled([fetch("https://cdn.test/data"), fetch("https://api.news.test/data"),
      ...["cdn.test", "api.news.test"].map((name) => new Promise((done) => Object.assign(new WebSocket("wss://" + name + "/ws"), { onerror: done, onmessage: done }))),
    ]).then(() => document.body.append("Ready"))</script>`;
  const { env } = await internet({
    "news.test": await site({ "/": page }, { tls }),
    "cdn.test": cdn,
    "api.news.test": api,
    "ads.test": ads,
  });
  const config = { "browser.program": trustingBrowser(needs(context, "chromium-headless-shell")) };
  const { does, host, answering } = await browsing(context, { env, config });
  await host.ok("policy", "site", "ads.test", "deny");
  const asked = answering(({ summary }) => (summary.includes("script") ? YES : { ...YES, choice: "visit" }));

  const loaded = await does(go("news.test"), { action: "wait", text: "Ready" });
  expect([loaded.data.title, asked]).toEqual([
    "Loaded",
    ["Let Browser reach news.test", "Let Browser reach api.news.test"],
  ]);
  expect(loaded.text).toContain("Not allowed yet (use ask if the page needs it): cdn.test");
  expect([cdn.requests.sort(), api.requests.sort(), ads.connections()]).toEqual([
    ["GET /a.png", "GET /lib.js"],
    ["GET /data", "WS /ws"],
    0,
  ]);

  const script =
    "new Promise((done) => Object.assign(new Image(), { onerror: () => done(6 * 7), src: 'https://cdn.test/leak' }))";
  expect((await does({ action: "evaluate", script })).text).toContain("The script gave: 42");
  expect([asked[2], cdn.requests.length]).toEqual(["Run a script on news.test", 2]);
  await does({ action: "ask", url: "cdn.test" }, go("news.test"), { action: "wait", text: "Ready" });
  expect(cdn.requests).toContain("WS /ws");
  const log = readFileSync(join(host.home, "host/audit.jsonl"), "utf8");
  expect(log).toMatch(/let the browser reach cdn.test/);
  expect(log).toMatch(/kept the browser from reaching ads.test/);
  expect(log).not.toContain("onerror");
});

test("a plain yes lasts one call, a nearby address needs its own, and no rule about the tool opens a site", async (context) => {
  const [web, other] = [await site({ "/": "<h1>Inside</h1>" }), await site({ "*": "" })];
  const { browse, host, answering, hub } = await browsing(context, { env: rebinding(), allow: ["*"] });
  await host.ok("policy", "set", "Browser", "allow");
  let answer = NO;
  const asked = answering(() => answer);
  const named = go(`http://app.inside.test:${web.port}`);
  expect([codeOf(await browse(named)), web.connections()]).toEqual(["ApprovalDeclined", 0]);
  expect(asked).toEqual([`Let Browser reach ${web.name} on this machine (where app.inside.test leads)`]);

  answer = YES;
  expect(textOf(await browse(go(web.url)))).toContain("Inside");
  answer = NO;
  const refused = [
    await browse({ action: "outline" }),
    await browse({ action: "screenshot" }),
    await browse(go(other.url)),
  ];
  expect(refused.map(codeOf)).toEqual(Array(3).fill("ApprovalDeclined"));
  expect([refused.map(textOf).join().includes("Inside"), asked.length, other.connections()]).toEqual([
    false,
    5,
    0,
  ]);

  await host.ok("policy", "site", web.name, "allow");
  expect(codeOf(await browse({ action: "evaluate", script: "1" }))).toBe("ApprovalDeclined");
  await host.ok("policy", "mode", "full", "--yes");
  for (const url of [`localhost:${hub.port}`, `http://hub.inside.test:${hub.port}`])
    expect(textOf(await browse(go(url)))).toContain("one of tool-host's own ports");
  for (const url of [
    "file:///etc/passwd",
    "chrome://version",
    "view-source:http://a.test",
    "javascript:alert(1)",
    "data:text/html,a",
    "/etc/passwd",
  ])
    expect(codeOf(await browse(go(url))), url).toBe("InvalidInput");

  await host.ok("policy", "mode", "read-only", "--yes");
  await expect.poll(() => processesNaming(host.home)).toEqual([]);
  expect(codeOf(await browse(go(web.url)))).toBe("PolicyDenied");
});

test("an upload is a read and a download is a write, and a site cannot choose where that goes", async (context) => {
  const web = await site({
    "/": "<input type=file onchange=\"fetch('/sent')\"><a href=/file>Get</a>",
    "/file": (_, response) => (
      response.setHeader("content-disposition", 'attachment; filename="../.bashrc"'),
      "data"
    ),
  });
  const { does, browse, host, dir, answering } = await browsing(context, {
    allow: [web],
    files: { ".env": "KEY=1", "private/a.txt": "a" },
  });
  await host.ok("policy", "path", "private", "deny");
  symlinkSync(join(dir, "private/a.txt"), join(dir, "link.txt"));
  answering(() => NO);
  await does(go(web.url));
  const upload = async (path) => codeOf(await browse({ action: "upload", paths: [path] }));
  expect([
    await upload(".env"),
    await upload("link.txt"),
    await upload(join(host.home, "host/pairings.json")),
    await upload("none.txt"),
  ]).toEqual(["ApprovalDeclined", "PolicyDenied", "PolicyDenied", "FileNotFound"]);
  expect(web.requests).not.toContain("GET /sent");

  expect((await does(click("Get"))).text).toContain("Download waiting");
  expect(codeOf(await browse({ action: "download", path: "private/b.txt" }))).toBe("PolicyDenied");
  const { path } = (await does({ action: "download" })).data.downloads[0];
  expect([
    /^[^./]/.test(path),
    readFileSync(join(dir, path), "utf8"),
    existsSync(join(dir, "private/b.txt")),
  ]).toEqual([true, "data", false]);
});

test("in sandbox mode it reaches the sandbox's dev server unasked, whose pages reach only what is allowed", async (context) => {
  needs(context, "bwrap");
  const cdn = await site({ "*": "" });
  const server = `require("http").createServer((_, response) => response.end("<h1>Dev server</h1><img src=http://cdn.test/leak>")).listen(5173, () => console.log("up"))`;
  const { does, browse, talk, answering } = await browsing(context, {
    mode: "sandbox",
    env: (await internet({ "cdn.test": cdn })).env,
    files: { "server.cjs": server },
  });
  const asked = answering(() => NO);
  expect(textOf(await browse(go("localhost:5173")))).toContain("Nothing listens on port 5173");
  await talk.call("Exec", { command: "node server.cjs > log & until grep -q up log; do sleep 0.05; done" });
  expect((await does(go("localhost:5173"))).text).toMatch(/Not allowed yet.*cdn.test[^]*Dev server/);
  expect((await talk.call("WebFetch", { url: "localhost:5173" })).text).toContain("# Dev server");
  expect([asked, cdn.connections()]).toEqual([[], 0]);
});
