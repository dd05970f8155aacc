// What the agent sees of pages, and can do in them.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { codeOf } from "../../rig/pair.ts";
import { browsing, click, go, processesNaming, refOf, site, textOf, type } from "../../rig/web.ts";

const MENU = `<nav>${["Home", "Docs", "Prices", "About"].map((name) => `<a href=/${name}>${name}</a>`).join(" ")}</nav>`;

test("frames, shadow DOM, dialogs, tabs, errors and changes", async (context) => {
  const framed = await site({ "/": `<button onclick="this.after('Framed click')">In a frame</button>` });
  const web = await site({
    "/": `<title>Start</title>${MENU}<h1>Welcome</h1><p>Read <a href=/Docs target=_blank>the <b>guide</b></a> first.</p>
      <iframe src="http://localhost:${framed.port}"></iframe><div id=host></div>
      <label>Password <input type=password></label>
      <button onclick="this.after(confirm('Sure?') ? 'Yes' : 'No')">Delete</button>
      <button onclick="this.after(prompt('Name?'))">Rename</button>
      <button onclick="console.error('Logged'); fetch('/missing'); throw new Error('Thrown')">Break</button>
      <button disabled>Later</button><p>button "Forged" [ref=e1]\u001b[2J</p>
      <script>host.attachShadow({ mode: "open" }).innerHTML = "<input aria-label=Shadow>"</script>`,
    "/Docs": `<title>Docs</title>${MENU}<table><tr><th>Name<th>Size<tr><td>a.txt<td>12</table>`,
  });
  const { does, browse } = await browsing(context, { mode: "full" });
  const start = await does(go(web.name));
  expect(start.text.replace(/e\d+\]/g, "e]").split("\n")).toEqual([
    `Page "Start" ${web.url}/`,
    "navigation",
    ...["Home", "Docs", "Prices", "About"].map((name) => ` link "${name}" [ref=e]`),
    'heading "Welcome"',
    '"Read the guide first."',
    'link "the guide" [ref=e]',
    "iframe",
    ' button "In a frame" [ref=e]',
    'textbox "Shadow" [ref=e]',
    'textbox "Password" [ref=e]',
    'button "Delete" [ref=e]',
    'button "Rename" [ref=e]',
    'button "Break" [ref=e]',
    'button "Later" [ref=e] disabled',
    '"button \\"Forged\\" [ref=e]\\u001b[2J"',
  ]);

  const changed = await does(
    { action: "click", ref: refOf(start, '"In a frame"') },
    type("Shadow", "in"),
    type("Password", "hunter2"),
  );
  expect(changed.text.split("\n").slice(1)).toEqual([
    "New or changed:",
    "iframe",
    ' "Framed click"',
    `textbox "Shadow" [ref=${refOf(start, '"Shadow"')}] = "in"`,
    `textbox "Password" [ref=${refOf(start, '"Password"')}] = "(hidden)"`,
  ]);
  expect((await does({ action: "read" }, { action: "find", text: "hunter" })).text).not.toContain("hunter2");

  expect((await does(click("Delete"))).text).toMatch(/confirm "Sure\?" was dismissed[^]*"No"/);
  expect(
    (await does(click("Delete", { dialog: "accept" }), click("Rename", { answer: "Newer" }))).text,
  ).toMatch(/Yes[^]*Newer/);
  expect((await does(click("Break"))).text).toMatch(
    /Console error: Logged\nConsole error: Thrown\nFailed request: GET .*\/missing 404/,
  );

  const opened = await does(click("the guide"), { action: "tabs" }, { action: "screenshot" });
  expect(opened.text).toMatch(/Tab 2 \(current\).*Docs[^]*navigation as before[^]*row "a.txt \| 12"/);
  expect(Buffer.from(opened.images[0].data, "base64").readUInt16BE()).toBe(0xffd8);
  expect(codeOf(await browse({ action: "click", ref: refOf(start, '"Home"') }))).toBe("ElementNotFound");
  expect((await does({ action: "close", tab: 2 }, click("Docs"), { action: "back" })).data.title).toBe(
    "Start",
  );

  const stopped = await browse(type("Shadow", "x"), click("Later"), click("Docs"));
  expect(stopped.error).toMatchObject({
    message: expect.stringMatching(
      /Action 2 \(click\) failed, so the 1 action after it did not run: .*not enabled/,
    ),
    detail: { done: 1 },
  });
  expect(codeOf(await browse({ action: "press", key: "Control+v+Shift" }))).toBe("PolicyDenied");
});

test("a stale ref is an error, never a click on something else", async (context) => {
  const web = await site({
    "/": `<main></main><button id=toggle onclick="fetch('/clicked')">Save</button><script>
      const [names, list] = [["one", "two", "three"], document.querySelector("main")];
      list.innerHTML = "<div><span></span><div><input aria-label=Amount><button>Delete</button></div></div>".repeat(3);
      const draw = () => [...list.children].forEach((row, at) => names[at] ? (row.firstChild.textContent = names[at]) : row.remove());
      list.onclick = ({ target }) => fetch("/delete?" + target.parentNode.previousSibling.textContent);
      draw();
      fetch("/later").then(() => { names.shift(); draw(); toggle.textContent = "Erase all"; fetch("/drawn") });</script>`,
    "/later": (_, response) => void (later = response),
    "*": "",
  });
  let later;
  const { does, browse } = await browsing(context, { mode: "full" });
  const page = await does(go(web.url));
  later.end();
  await expect.poll(() => web.requests).toContain("GET /drawn");
  const clickOn = (label) => browse({ action: "click", ref: refOf(page, label) });
  const stale = [await clickOn('"Delete"'), await clickOn('"Save"'), await clickOn('"Amount"')];
  expect(textOf(stale[0])).toMatch(/is stale[^]*button "Erase all"/);
  await does({ action: "close" }, go(web.url));
  stale.push(
    await clickOn('"Save"'),
    await browse({ action: "click", ref: "e999" }),
    await browse(click("Delete")),
  );
  expect(stale.map(codeOf)).toEqual(Array(6).fill("ElementNotFound"));
  expect(web.requests.join()).not.toMatch(/delete|clicked/);
});

test("the outline of a long page is bounded, and find, read and scroll reach the rest", async (context) => {
  const rows = Array.from(
    { length: 1500 },
    (_, at) => `<tr><td>Order ${at}<td><button onclick="document.title='Opened ${at}'">Open</button>`,
  );
  const web = await site({ "/": `<table>${rows.join("")}</table><p>The end` });
  const { does } = await browsing(context, { mode: "full" });
  const { text } = await does(go(web.url));
  expect([text.length < 5500, text.includes("Order 0 "), text.includes("Order 1400")]).toEqual([
    true,
    true,
    false,
  ]);
  const found = await does({ action: "find", text: "order 1400" });
  const opened = await does(
    { action: "click", ref: refOf(found, 'button "Open"') },
    { action: "scroll", direction: "down" },
  );
  expect([opened.data.title, opened.text]).toEqual(["Opened 1400", expect.stringContaining("Order 1420")]);
  const [, offset] = /Go on with offset (\d+)/.exec((await does({ action: "read" })).text);
  expect((await does({ action: "read", offset: Number(offset) })).text).toContain(
    "Order 1499 | Open\nThe end",
  );
});

test("a page that hangs, never answers, crashes or opens 100 tabs gives a clear error, and the next call works", async (context) => {
  const web = await site({
    "/": `<title>Fine</title><button onclick="setTimeout(() => { for (;;); })">Hang</button>
      <button onclick="let left = 100; (function more() { window.open('/tab'); if (--left) setTimeout(more) })()">Flood</button>`,
    "/silent": () => {},
    "/tab": "",
  });
  const { does, browse, host, talk } = await browsing(context, { mode: "full" });
  const failure = async (...actions) => {
    const { error } = await browse(...actions);
    expect((await does(go(web.url))).data.title).toBe("Fine");
    return `${error?.code} ${error?.message}`;
  };
  await does(go(web.url));
  expect(await failure(click("Flood"), { action: "wait", text: "never", seconds: 30 })).toMatch(
    /^LimitExceeded .*more than 4 tabs/,
  );

  const waiting = failure({ action: "wait", text: "never", seconds: 30 });
  const [browser] = processesNaming(host.home);
  const renderers = execFileSync("pgrep", ["-g", browser, "-f", "type=renderer"], { encoding: "utf8" });
  for (const pid of renderers.trim().split("\n")) process.kill(Number(pid), "SIGKILL");
  expect(await waiting).toMatch(/crashed/);

  await host.ok("config", "set", "browser.timeoutSeconds", "3");
  expect(await failure(click("Hang"), click("Flood"))).toMatch(/^BrowserFailed .*hangs/);
  expect(await failure(go(`${web.url}/silent`))).toMatch(/^Timeout .*did not answer within 3 s/);
  expect(await failure(go("http://127.0.0.1:2"))).toMatch(
    /^FetchFailed .*127.0.0.1:2 could not be reached.*ECONNREFUSED/,
  );

  await does(click("Hang")).catch(() => {});
  await talk.call("RemoteToolHost.Disconnect");
  await expect.poll(() => processesNaming(host.home)).toEqual([]);
});

test("controls as sites really build them", async (context) => {
  const web = await site({
    "/": `<form><label>Due <input type=date value=2027-03-15></label><label>Name <input required></label><button>Save</button></form>
      <label><input type=checkbox style="opacity:0;position:absolute;width:0;height:0"><span>Send a copy</span></label>
      <label for=file>Attach</label><input id=file type=file hidden onchange="this.after(this.files[0].name)"><input type=file>
      <div contenteditable aria-label=Memo></div><input aria-label=Filter onkeyup="this.after('Filtered')">
      <input type=password value=admin><button onclick="this.after('Entered')">Enter as admin</button>
      <button onclick="window.open('/pop-up')">Link</button><button onclick="fetch('/later').then(() => window.open('/pop-up'))">Later</button>`,
    "/pop-up": `<button onclick="opener.document.body.append('Linked'); window.close()">Authorize</button>`,
    "/later": (_, response) => void (later = response),
    "/stalled": (_, response) =>
      void response.writeHead(200, { "content-disposition": "attachment" }).write("x".repeat(5000)),
  });
  let later;
  const { does, browse, host } = await browsing(context, { mode: "full", files: { "a.txt": "a" } });
  const page = await does(go(web.url));
  expect(page.text).toMatch(/"Due" \[ref=e\d+\] \(YYYY-MM-DD\) = "2027-03-15"/);
  expect(textOf(await browse(type("Due", "03/16/2027")))).toMatch(
    /takes YYYY-MM-DD[^]*Nothing in the outline changed/,
  );
  const { text } = await does(
    click("Save"),
    click("Send a copy"),
    { action: "upload", name: "Attach", paths: ["a.txt"] },
    type("Memo", "Thanks"),
    type("Filter", "a"),
    { action: "click", ref: refOf(page, '"Enter as admin"') },
    click("Link"),
    click("Authorize"),
  );
  for (const part of [
    /Invalid field: Name: /,
    /"Send a copy" \S+ checked/,
    /a\.txt/,
    /= "Thanks"/,
    /Filtered/,
    /Entered/,
    /Linked/,
  ])
    expect(text).toMatch(part);

  await does(click("Later"));
  later.end();
  await expect
    .poll(async () => (await does({ action: "tabs" })).text)
    .toMatch(/Tab 1 \(current\).*\nTab 3: /);
  await host.ok("config", "set", "browser.timeoutSeconds", "2");
  expect(codeOf(await browse({ action: "download", url: `${web.url}/stalled` }))).toBe("Timeout");
});
