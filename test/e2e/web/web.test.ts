import { gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { certificate } from "../../rig/certificate.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { internet, rebinding, redirect, site, textOf } from "../../rig/web.ts";

const served =
  (type, body, headers = {}) =>
  (_, response) =>
    void response.writeHead(200, { "content-type": type, ...headers }).end(body);

const PDF = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 53>>stream
BT /F 12 Tf 20 100 Td (The yearly report, in full) Tj ET
endstream endobj trailer<</Root 1 0 R>>`;

describe("WebFetch", () => {
  const { defer, cleanUp } = sharedByFile();
  let [talk, routes, web] = [];
  beforeAll(async () => {
    web = await site((routes = {}), { defer });
    talk = await (await pair({ mode: "full", defer })).connect();
  });
  afterAll(cleanUp);
  const fetched = (route, more) => (
    (routes["/a/b"] = route),
    talk.call("WebFetch", { url: `${web.url}/a/b`, ...more })
  );

  test("gives a page as Markdown, without what no reader sees", async () => {
    const { text, data } =
      await fetched(`<html><head><title>Guide</title><style>p {}</style></head><body><script>hidden()</script>
      <h1>Set_up</h1><p hidden>Unseen<p>See <a href="../c?d=1">the <b>list</b></a>, <del>old</del> x<sup>2</sup>.<img src="data:,x" alt="A chart"><img src=/i>
      <table><thead><tr><th>Name<th>Size<th>Note<tbody><tr><td>a|b<td><td>c<tr><td colspan=2>Sum<td>3</table><pre><code>if (a) {\n  b;\n}</code></pre>`);
    expect(text).toBe(
      `Title: Guide\n\n# Set_up\n\nSee [the **list**](${web.url}/c?d=1), ~~old~~ x^2.image: A chart\n\n` +
        "| Name | Size | Note |\n| --- | --- | --- |\n| a\\|b |  | c |\n| Sum |  | 3 |\n\n````\nif (a) {\n  b;\n}\n````",
    );
    expect(data).toMatchObject({ title: "Guide", status: 200 });
  });

  test.each([
    ["a header's encoding", served("text/html; charset=gbk", iconv.encode("<p>季度报告", "gbk")), "季度报告"],
    [
      "a page's own",
      served("text/html", iconv.encode("<meta charset=shift_jis><p>日本語", "shift_jis")),
      "日本語",
    ],
    ["Latin-1 as browsers read it", served("text/html; charset=iso-8859-1", Buffer.from([0x80, 0xe9])), "€é"],
    ["lines that are elements", "<pre><span>a</span><br><div>b</div><div>  c</div></pre>", "a\nb\n  c"],
    ["a cell of two rows", "<table><tr><td rowspan=2>a<td>b<tr><td>c</table>", "|  | c |"],
    ["a page that only leads on", '<meta http-equiv=refresh content="0; url=/next">', "/next)"],
    ["none", served("text/html", "<p>Köln"), "Köln"],
    ["UTF-16", served("text/plain", Buffer.from("\ufeffplain", "utf16le")), "plain"],
    [
      "JSON",
      served("application/json", gzipSync('{"a_b": "<p>"}'), { "content-encoding": "gzip" }),
      '{"a_b": "<p>"}',
    ],
    ["a PDF", served("application/octet-stream", PDF), "The yearly report, in full"],
    [
      "a picture",
      served("image/png", Buffer.from("89504e470d0a1a0a0000000d49484452", "hex")),
      "not text, but image/png",
    ],
    [
      "a bomb",
      served("text/plain", gzipSync(Buffer.alloc(64 * 2 ** 20)), { "content-encoding": "gzip" }),
      "larger than 16 MiB",
    ],
    [
      "an error",
      (_, response) => void response.writeHead(404).end("No such page"),
      "answered 404: No such page",
    ],
    ["a loop", redirect("/a/b"), "redirects too often"],
    ["a redirect to a file", redirect("file:///etc/passwd"), "something other than a web page"],
  ])("reads %s", async (_, route, expected) => expect(textOf(await fetched(route))).toContain(expected));

  test("pages through one version of a long page", async () => {
    const lines = Array.from({ length: 5000 }, (_, at) => `第 ${at} 行 😀`).join("\n");
    let [result, whole] = [await fetched(served("text/plain", lines)), ""];
    for (; result.data.nextOffset; result = await fetched("changed", { offset: result.data.nextOffset }))
      whole += result.text.replace(/\n\[[^\n]*\]$/, "");
    expect([whole === "", whole + result.text]).toEqual([false, lines]);
  });
});

test("WebFetch obeys the site rules at each redirect and address, on the machine that it is routed to", async (context) => {
  const tls = certificate(context, "DNS:docs.test");
  const denied = await site({ "*": "" });
  const docs = await site({ "/": "<p>Manual", "/away": redirect(denied.url) }, { tls });
  const { env, asked } = await internet({ "docs.test": docs, "other.test": docs });
  const { connect, host, answer, hub } = await pair({
    env: { ...env, ...rebinding(), NO_PROXY: "127.0.0.1,.inside.test", NODE_EXTRA_CA_CERTS: tls.cert },
  });
  await host.ok("policy", "site", denied.name, "deny");
  await host.ok("policy", "site", "docs.test", "allow", "--use", "browser");
  await host.ok("policy", "site", "*.inside.test", "allow");
  await host.ok("policy", "site", "other.test", "allow");
  const local = [];
  const talk = await connect({ onApproval: ({ summary }) => local.push(summary) > 0 });
  const get = (url, more) => talk.call("WebFetch", { url, ...more });

  const [declined] = await Promise.all([get("docs.test"), answer(false)]);
  expect([codeOf(declined), asked]).toEqual(["ApprovalDeclined", []]);
  expect((await Promise.all([get("docs.test"), answer(true, { choice: "visit" })]))[0].text).toBe("Manual");
  expect(textOf(await get("other.test"))).toMatch(/certificate/);
  const refused = [
    await get("docs.test/away"),
    await get(`http://a.inside.test:${denied.port}`),
    await get(`localhost:${hub.port}`),
  ];
  expect([refused.map(codeOf), denied.connections()]).toEqual([Array(3).fill("PolicyDenied"), 0]);

  for (const url of [denied.url, `${denied.url}/again`])
    expect(codeOf(await get(url, { target: "local" }))).toBe("ok");
  expect(local).toEqual([`Let WebFetch reach ${denied.name} on this machine, until this agent exits`]);
});

test("WebSearch asks SearXNG or Brave, and says what is missing", async (context) => {
  const tls = certificate(context, "DNS:api.search.brave.com");
  const hit = { title: "A &amp; B", url: "https://example.org/" };
  const searxng = await site({
    "/searx/search": ({ url }) =>
      JSON.stringify({ results: [{ ...hit, content: new URL(url, "http://a").searchParams.get("q") }] }),
  });
  const brave = await site(
    {
      "/res/v1/web/search": ({ headers }, response) =>
        headers["x-subscription-token"] === "the-key"
          ? JSON.stringify({ web: { results: [{ ...hit, description: "It&#x27;s" }] } })
          : void response.writeHead(422).end(),
    },
    { tls },
  );
  const agent = new Machine(undefined, {
    ...(await internet({ "api.search.brave.com": brave })).env,
    NODE_EXTRA_CA_CERTS: tls.cert,
  });
  const search = async (env) =>
    JSON.parse((await agent.run(["call", "WebSearch", '{"query": "a&b 中"}', "--json"], { env })).stdout);

  expect(textOf(await search())).toContain("config set webSearch");
  await agent.ok("config", "set", "webSearch", `${searxng.url}/searx/`);
  expect((await search()).data.results).toEqual([{ title: "A & B", url: hit.url, snippet: "a&b 中" }]);
  await agent.ok("config", "set", "webSearch", "Brave");
  expect(textOf(await search())).toContain("BRAVE_API_KEY");
  expect(textOf(await search({ BRAVE_API_KEY: "old-key" }))).toMatch(
    /^Brave answered 422. Check the key in BRAVE_API_KEY.$/,
  );
  expect((await search({ BRAVE_API_KEY: "the-key" })).text).toBe("A & B\nhttps://example.org/\nIt's");
});
