// A whole piece of work, in real Chromium and through a hub.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { browsing, click, go, loginSite, PASSWORD, processesNaming, refOf, type } from "../../rig/web.ts";

const APP = `import { useState } from "react";
import { createRoot } from "react-dom/client";
function App() {
  const [form, setForm] = useState({ name: "", email: "", city: "", plan: "Free", agreed: false });
  const [sent, setSent] = useState();
  const bind = (key, part = "value") => ({ [part]: form[key], onChange: ({ target }) => setForm({ ...form, [key]: target[part] }) });
  const send = async (path, body) => setSent(await (await fetch(path, { method: "POST", body })).text());
  return <form onSubmit={(event) => (event.preventDefault(), send("/order", JSON.stringify(form)))}>
    <label>Name <input {...bind("name")} /></label><label>Email <input {...bind("email")} /></label>
    <label>City <input {...bind("city")} /></label>
    <select aria-label="Plan" {...bind("plan")}><option>Free</option><option>Team</option></select>
    <label><input type="checkbox" {...bind("agreed", "checked")} /> I agree</label><button>Order</button>
    <label style={{ cursor: "pointer" }}>Attach<input type="file" hidden onChange={({ target }) => send("/upload", target.files[0])} /></label>
    <a href="/invoice">Invoice</a>{sent && <p role="status">{sent}</p>}
  </form>;
}
createRoot(document.querySelector("div")).render(<App />);`;

test("a person signs in by handover; after a restart the agent fills a React form, uploads and downloads, and that is undone", async (context) => {
  const stdin = { contents: APP, loader: "jsx", resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, write: false, jsx: "automatic", minify: true });
  const received = [];
  const keep =
    (answer) =>
    ({ body }) => (received.push(String(body)), answer);
  const shop = await loginSite({
    "/app": "<title>Shop</title><div></div><script src=/app.js></script>",
    "/app.js": outputFiles[0].text,
    "/order": keep("Ordered"),
    "/upload": keep("Uploaded"),
    "/invoice": (_, response) => (
      response.setHeader("content-disposition", 'attachment; filename="invoice.csv"'),
      "total,12\n"
    ),
  });
  const { does, host, agent, dir, serving, connect, waiting } = await browsing(context, {
    allow: [shop],
    files: { "notes.txt": "第一行\n", "invoice.csv": "the owner's" },
  });

  const handing = does(go(`${shop.url}/account`), { action: "handover", reason: "Please sign in" });
  const [question] = await waiting();
  expect(question.summary).toContain("tool-host browser view");
  const viewing = agent.start(["browser", "view", "box"]);
  const [[link], person] = await Promise.all([viewing.says(/http:\S+/), openPage(context)]);
  expect((await fetch(new URL("/", link))).status).toBe(404);
  await person.goto(link);
  await person.getByText(shop.url).waitFor();
  await person.getByRole("img").click({ position: { x: 100, y: 100 } });
  await person.keyboard.type(PASSWORD);
  await person.keyboard.press("Enter");
  await expect.poll(() => shop.requests.filter((each) => each === "GET /account")).toHaveLength(2);
  await person.getByRole("button", { name: "Done, hand it back" }).click();
  expect((await handing).text).toContain('heading "Signed-in user"');
  expect(await viewing.exited).toBe(0);

  await serving.stop("SIGKILL");
  await expect.poll(() => processesNaming(host.home)).toEqual([]);
  await host.serve();
  const talk = await connect();
  const browse = (...actions) => talk.call("Browser", { actions });
  expect((await browse(go(`${shop.url}/account`), { action: "wait", text: "Stored token" })).text).toContain(
    "Signed-in user",
  );

  const form = await browse(go(`${shop.url}/app`));
  const filled = await browse(
    { action: "type", ref: refOf(form, 'textbox "Name"'), text: "张 三" },
    { action: "type", ref: refOf(form, 'textbox "Email"'), text: "a@example.org" },
    type("City", "Köln"),
    { action: "select", ref: refOf(form, 'combobox "Plan"'), values: ["Team"] },
    click("I agree"),
    { action: "click", ref: refOf(form, 'button "Order"') },
  );
  expect(filled).toMatchObject({
    text: expect.stringContaining('status "Ordered"'),
    data: { url: `${shop.url}/app`, title: "Shop", done: 6 },
  });
  expect(JSON.parse(received[0])).toEqual({
    name: "张 三",
    email: "a@example.org",
    city: "Köln",
    plan: "Team",
    agreed: true,
  });

  const moved = await browse(
    { action: "upload", name: "Attach", paths: ["notes.txt"] },
    { action: "download", name: "Invoice" },
    { action: "download", url: `${shop.url}/invoice`, path: "invoice.csv" },
  );
  expect(moved.data).toMatchObject({
    downloads: [{ path: "invoice (1).csv", bytes: 9 }, { path: "invoice.csv" }],
  });
  expect([received[1], readFileSync(join(dir, "invoice.csv"), "utf8")]).toEqual(["第一行\n", "total,12\n"]);

  await talk.agent.close();
  await expect.poll(() => processesNaming(host.home)).toEqual([]);
  await host.ok("undo", "--yes");
  expect([existsSync(join(dir, "invoice (1).csv")), readFileSync(join(dir, "invoice.csv"), "utf8")]).toEqual([
    false,
    "the owner's",
  ]);
  const log = readFileSync(join(host.home, "host/audit.jsonl"), "utf8");
  expect(log).toContain(shop.name);
  expect(log).not.toMatch(/corr3ct|Köln/);
});
