// make-samples.py wrote the samples.
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { strToU8, unzipSync, zipSync } from "fflate";
import sharp from "sharp";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { writeFiles } from "../../rig/scratch.ts";

const SAMPLES = fileURLToPath(new URL("samples", import.meta.url));
const sample = (name) => fs.readFileSync(join(SAMPLES, name));

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let rig, talk;
beforeAll(async () => {
  const files = Object.fromEntries(fs.readdirSync(SAMPLES).map((name) => [`samples/${name}`, sample(name)]));
  rig = await pair({ files, defer });
  talk = await rig.connect();
});

const read = (path, more = {}) => talk.call("ReadFile", { path, ...more });
const grep = (pattern, more = {}) => talk.call("GrepFiles", { pattern, ...more });
async function linesOf(path, more = {}) {
  const { data, error } = await read(path, more);
  expect(error).toBeUndefined();
  return data.content.split("\n").filter(Boolean);
}

/** A sample with some of its parts rewritten. */
function changed(name, changes) {
  const parts = unzipSync(sample(name));
  for (const [part, change] of Object.entries(changes))
    parts[part] = strToU8(change(Buffer.from(parts[part] ?? "").toString()));
  return Buffer.from(zipSync(parts));
}
const withRows = (rows) =>
  changed("python.xlsx", {
    "xl/worksheets/sheet2.xml": () =>
      `<x:worksheet xmlns:x="x"><x:sheetData>${rows}</x:sheetData></x:worksheet>`,
  });

describe("sheets", () => {
  test.for([
    [
      "python.xlsx",
      [
        "(=B2*2, no stored value)",
        "(=B3*2, no stored value)",
        "(=1/0, no stored value)",
        "TRUE",
        " by Reviewer",
      ],
    ],
    ["libre.xlsx", ["2469.13578024 (=B2*2)", "0.31 (=B3*2)", "#DIV/0! (=1/0)", "TRUE (=TRUE())", ""]],
    ["libre.xls", ["2469.13578024 (=B2*2)", "0.31 (=B3*2)", "#DIV/0! (=1/0)", "TRUE (=TRUE)", ""]],
  ])("every value of %s is right", async ([name, [d2, d3, d4, d5, author]]) => {
    expect(await linesOf(`samples/${name}`)).toEqual([
      "## Sheet: Orders",
      "A1: Item | B1: Price | C1: Due | D1: Total",
      `A2: Widget 😀 | B2: 1234.56789012 | C2: 2031-03-04 | D2: ${d2}`,
      `A3: 螺丝 & <螺母> | B3: 0.155 (shown as 16%) | C3: 2031-12-31 23:59:58 | D3: ${d3}`,
      `[hidden row] A4: Withdrawn | B4: -5 | C4: 08:30:00 | D4: ${d4}`,
      `A5: "007" | B5: 501 (shown as 00501) | C5: 30:00:00 (1.25 days) | D5: ${d5} | E5 [hidden column]: internal`,
      'A6: "two\\nlines | here"',
      "Merged cells: A6:B6",
      `> Comment on A2${author}: 请核对 this`,
      "## Sheet: 工资 [hidden sheet]",
      "AB100: 合计",
    ]);
  });

  test("a placeholder is not given as a result, and an xls file says what it lacks", async () => {
    expect(await linesOf("samples/placeholders.xlsx")).toEqual([
      "## Sheet: Sheet1",
      "A1: 2031-03-04 | B1: (=SUM(1,2), no stored value but 0, which may be a placeholder) | C1: 1 ({=ROW(1:2)} over C1:C2) | D1: half bold | E1: site",
      "A2 [struck out]: 999 | C2: 0",
      "Link at E1: http://127.0.0.1:9/never",
      "Text box: In a box",
    ]);
    expect((await linesOf("samples/python.xls")).slice(1)).toEqual([
      "A1: 螺丝 | B1: 1234.56789012",
      '[hidden row] A2: 2031-03-04 | B2: (=B1*2, no stored value but "", which may be a placeholder) | C2: 2031-03-04',
    ]);
    expect((await read("samples/python.xls")).text).toContain("are not shown");
  });

  test("formulas that were filled down, cells with no address, and other producers' ways", async () => {
    const rows = `<x:row><x:c><x:f t="shared" si="0" ref="A1:B2">$C$1+C2&amp;"C2"+'a b'!D$4+SUM(E:E,Sheet1!A1:B2,LOG10(1))</x:f><x:v>0.10000000000000001</x:v></x:c></x:row>
      <x:row><x:c t="inlineStr"><x:is><x:r><x:t>東</x:t></x:r><x:t><![CDATA[<京>]]>_x000D_&#x20BB7;</x:t><x:rPh><x:t>とう</x:t></x:rPh></x:is></x:c>
      <x:c t="str"><x:f t="shared" si="0"/><x:v></x:v></x:c><x:c t="d"><x:v>2031-03-04T00:00:00Z</x:v></x:c><x:c><x:v>12345678901234567891</x:v></x:c></x:row>`;
    writeFiles(rig.dir, { "ways.xlsx": withRows(rows) });
    expect((await linesOf("ways.xlsx", { sheet: "2" })).slice(1)).toEqual([
      `A1: 0.1 (=$C$1+C2&"C2"+'a b'!D$4+SUM(E:E,Sheet1!A1:B2,LOG10(1)))`,
      `A2: "東<京>\\r𠮷" | B2: "" (=$C$1+D3&"C2"+'a b'!E$4+SUM(F:F,Sheet1!B2:C3,LOG10(1))) | C2: 2031-03-04 | D2: 12345678901234567891`,
    ]);
  });

  test("raised and struck-out text is marked, and a line's number is the same with a sheet as without", async () => {
    const runs =
      '<x:r><x:t>10</x:t></x:r><x:r><x:rPr><x:vertAlign val="superscript"/></x:rPr><x:t>6</x:t></x:r><x:r><x:rPr><x:strike/></x:rPr><x:t>Acme\u00a0Ltd</x:t></x:r>';
    writeFiles(rig.dir, {
      "rich.xlsx": withRows(`<x:row><x:c t="inlineStr"><x:is>${runs}</x:is></x:c></x:row>`),
    });
    const [{ line }] = (await grep("Acme Ltd", { path: "rich.xlsx" })).data.matches;
    expect((await read("rich.xlsx", { sheet: "工资", offset: line })).text).toContain(
      `${line}\tA1: 10^(6)[struck out: Acme\u00a0Ltd]\n`,
    );
    expect((await read("rich.xlsx", { sheet: "工资", limit: 1 })).data).toMatchObject({
      content: expect.stringContaining("工资"),
      nextOffset: line - 1,
    });
  });

  test("no name and no number of sheets makes a large result", async () => {
    const withSheets = (sheets) =>
      changed("python.xlsx", { "xl/workbook.xml": (xml) => xml.replace("</sheets>", `${sheets}</sheets>`) });
    writeFiles(rig.dir, {
      "vast/name": withSheets(`<sheet name="${"x".repeat(3e6)}"/>`),
      "vast/many": withSheets('<sheet name="x"/>'.repeat(30_000)),
    });
    expect(JSON.stringify(await read("vast/name", { limit: 1 })).length).toBeLessThan(2000);
    expect(codeOf(await read("vast/many"))).toBe("LimitExceeded");
  });

  test("one sheet is chosen by name, and paged as any text is", async () => {
    const { data } = await read("samples/libre.xlsx", { sheet: " orders", limit: 4 });
    expect(data).toMatchObject({
      kind: "document",
      format: "xlsx",
      nextOffset: 5,
      sheets: [{ name: "Orders" }, { name: "工资", hidden: true }],
    });
    expect((await linesOf("samples/libre.xlsx", { sheet: "Orders", offset: 5 })).at(-1)).toContain(
      "Comment on A2",
    );
    expect((await read("samples/libre.xlsx", { sheet: "Order" })).error.message).toContain(
      "Did you mean Orders?",
    );
    expect((await read("samples/libre.xlsx", { pages: "2", sheet: "" })).text).toMatch(
      /Orders[^]*`pages` does not apply/,
    );
  });
});

describe("text and slides", () => {
  test.for(["python", "libre"])(
    "%s.docx keeps its headings, numbers, table, comment and changes",
    async (name) => {
      expect(await linesOf(`samples/${name}.docx`)).toEqual([
        "# Lease 租赁合同",
        "The tenant pays [deleted by Reviewer: 900][inserted by Reviewer: 950] for 10^(2) days.",
        "> Comment by Reviewer: 太贵了",
        "> Before the changes: The tenant pays 900 for 10^(2) days.",
        "> After the changes: The tenant pays 950 for 10^(2) days.",
        "## Terms",
        "1. No pets.",
        "2. 不得转租。",
        "[hidden: Not printed]",
        "| Room |  | 面积 |",
        "| --- | --- | --- |",
        "| A\\|B | north | 12.5 |",
        "Page header: Draft 草稿",
      ]);
    },
  );

  test("clauses have their own numbers, and a footnote and a text box come once", async () => {
    expect(await linesOf("samples/notes.docx")).toEqual([
      "第十一条 Rent[^footnote 1]",
      "[^footnote 1]: 每月 in advance",
      "  (iv) Late",
      "第十二条 Keys",
      "In a box",
    ]);
  });

  test("an equation, a form's choices and a moved clause read as they look", async () => {
    const run = (text, look = "") => `<r><rPr>${look}</rPr><t>${text}</t></r>`;
    const clause = (text, mark = "") =>
      `<p><pPr><pStyle val="ListNumber"/><rPr>${mark}</rPr></pPr>${text}</p>`;
    const body = [
      `<p><oMath><d><e>${run("a+b")}</e></d><rad><deg>${run(3)}</deg><e>${run(8)}</e></rad><nary><naryPr><chr val="∑"/></naryPr><sub>${run("i")}</sub><sup/><e>${run("x")}</e></nary></oMath></p>`,
      '<p><r><fldChar><ffData><ddList><result val="1"/><listEntry val="Basic"/><listEntry val="Gold"/></ddList></ffData></fldChar><sym font="Wingdings 2" char="0052"/></r></p>',
      `<p><ins>${run(10)}${run(6, '<vertAlign val="superscript"/>')}</ins></p>`,
      clause(`<moveFrom>${run("Moved")}</moveFrom>`, "<moveFrom/>") + clause(run("First")),
    ];
    writeFiles(rig.dir, {
      "looks.docx": changed("python.docx", {
        "word/document.xml": () => `<document><body>${body.join("")}</body></document>`,
      }),
    });
    expect((await linesOf("looks.docx")).slice(0, 5)).toEqual([
      "(a+b)(8)^(1/(3))∑_(i) (x)",
      "Gold☑",
      "[inserted: 10^(6)]",
      "[moved away: Moved]",
      "1. First",
    ]);
  });

  test.for(["python", "libre"])("%s.pptx keeps its notes, table, chart and hidden slide", async (name) => {
    expect(await linesOf(`samples/${name}.pptx`)).toEqual([
      "## Slide 1: Plan 计划",
      "- Hire",
      "  - 招聘",
      "Notes: Speak slowly 慢一点",
      "## Slide 2 [hidden slide]",
      "| Year | 收入 |",
      "| --- | --- |",
      "| 2031 | 7.25 |",
      expect.stringMatching(/^\[chart/),
      "- Sales: East = 1.5; 西 = 2",
    ]);
  });

  test("a slide's comments come with their replies", async () => {
    const relate = (type, target) => (xml) =>
      xml.replace("</Rel", `<Relationship Id="new" Type="x/${type}" Target="${target}"/></Rel`);
    const said = (text) => `<txBody><p><r><t>${text}</t></r></p></txBody>`;
    writeFiles(rig.dir, {
      "said.pptx": changed("python.pptx", {
        "ppt/_rels/presentation.xml.rels": relate("authors", "authors.xml"),
        "ppt/slides/_rels/slide1.xml.rels": relate("comments", "/ppt/said.xml"),
        "ppt/authors.xml": () => '<authorLst><author id="a" name="Reviewer"/></authorLst>',
        "ppt/said.xml": () =>
          `<cmLst><cm authorId="a"><replyLst><reply>${said("Yes")}</reply></replyLst>${said("Soon?")}</cm></cmLst>`,
      }),
    });
    expect((await linesOf("said.pptx", { pages: "1" })).slice(-2)).toEqual([
      "> Comment by Reviewer: Soon?",
      "> Comment: Yes",
    ]);
  });
});

describe("PDF", () => {
  test("pages have numbers, comments and form fields", async () => {
    expect(await linesOf("samples/python.pdf", { pages: "9, 1" })).toEqual([
      ...[
        "## Page 1",
        "Invoice for the tenant",
        "发票金额 950.00",
        "> Comment: Paid late",
        "Form field Reference: R-17",
      ],
      ...["## Page 9", "The end"],
    ]);
    expect(await linesOf("samples/libre.pdf")).toEqual(
      expect.arrayContaining([
        "Lease 租赁合同",
        "2. 不得转租。",
        "A|B\tnorth\t12.5",
        "The tenant pays [struck out: 900]950 for 10^(2) days.",
      ]),
    );
    for (const pages of ["10", "0", "3-2", "two"])
      expect(codeOf(await read("samples/python.pdf", { pages }))).toBe("InvalidInput");
  });

  test("wrapped lines are joined, also on a page that is shown on its side, and a list gives its label", async () => {
    expect(await linesOf("samples/sideways.pdf")).toEqual([
      "## Page 1",
      "This agreement is made on the first day of the month between the owner and Acme Ltd of the town.",
      "本合同由甲乙双方根据有关法律规定在平等自愿的基础上订立乙方为华兴贸易公司，以人民币结算。",
      "Form field Plan: Gold",
    ]);
  });

  test("scans come as pictures, a few at a time, and none is missed", async () => {
    const first = await read("samples/python.pdf");
    const second = await read("samples/python.pdf", { offset: first.data.nextOffset });
    expect([first, second].map(({ data, images }) => [data.pictured, images.length])).toEqual([
      [[2, 3, 4, 5, 6], 5],
      [[7, 8], 2],
    ]);
    expect((await read("samples/python.pdf", { pages: "1,4,9" })).data.pictured).toEqual([4]);
    const { data, info } = await sharp(Buffer.from(first.images[0].data, "base64"))
      .raw()
      .toBuffer({ resolveWithObject: true });
    const colourAt = (x) => [...data.subarray(3 * x, 3 * x + 3)].map((each) => Math.round(each / 255));
    expect([info.height, colourAt(10), colourAt(info.width - 10)]).toEqual([1568, [1, 0, 0], [1, 1, 1]]);
    expect((await read("samples/python.pdf", { as: "text" })).images).toBeUndefined();
  });

  test("any page comes as a picture on request", async () => {
    const { data, images, text } = await read("samples/python.pdf", { as: "image" });
    expect([data.pictured, data.nextPages, images.length]).toEqual([[1, 2, 3, 4, 5], "6-9", 5]);
    expect(text).toContain("missing from the picture of 1,");
    expect(codeOf(await read("samples/python.docx", { as: "image" }))).toBe("InvalidInput");
  });
});

describe("search", () => {
  test("it finds a name in every kind, says where, and says what it could not search", async () => {
    const { data, text } = await grep("tenant|螺丝 &|招聘", {
      path: "samples",
      include: "python.*,locked.*",
    });
    expect(data.matches).toMatchObject([
      ...[3, 7, 8].map((line) => ({ path: "samples/python.docx", line })),
      { path: "samples/python.pdf", page: 1, text: "Invoice for the tenant" },
      { path: "samples/python.pptx", slide: 1 },
      { path: "samples/python.xlsx", sheet: "Orders", line: 5 },
    ]);
    expect(await linesOf("samples/python.xlsx", { offset: 5, limit: 1 })).toEqual([data.matches.at(-1).text]);
    expect(data.skipped).toMatchObject([
      { why: "document", count: 2 },
      { why: "scanned", paths: ["samples/python.pdf"], pages: ["2-8"] },
    ]);
    expect(text).toContain("samples/python.pdf (pages 2-8)");
  });

  test.for([{}, { multiline: true }, { ignoreCase: true }])(
    "with %j, a PDF that looks like text is searched as a PDF",
    async (how) => {
      const stream = "BT /F 9 Tf 9 9 Td [(nee) (dle)] TJ ET";
      const page = `<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>`;
      const objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        page,
        `<</Length ${stream.length}>>stream\n${stream}\nendstream`,
      ];
      const pdf = `%PDF-1.4\n${objects.map((each, at) => `${at + 1} 0 obj\n${each}\nendobj\n`).join("")}trailer<</Root 1 0 R>>\n%%EOF`;
      writeFiles(rig.dir, { "plain/a": pdf, "plain/about.md": "A PDF begins with %PDF-1.4\n" });
      expect((await grep("needle|Catalog", { path: "plain", ...how })).data.matches).toMatchObject([
        { path: "plain/a", text: "needle" },
      ]);
      expect((await read("plain/about.md")).data.kind).toBe("text");
      expect((await read("plain/a", { encoding: "latin1" })).data.content).toBe(pdf);
      expect((await talk.call("WriteFile", { path: "plain/a", content: "needle" })).error.message).toContain(
        "replaceBinary",
      );
    },
  );

  test("a document that policy hides is neither searched nor named", async () => {
    writeFiles(rig.dir, { "closed/pay.xlsx": sample("libre.xlsx"), "closed/scan.pdf": sample("python.pdf") });
    await rig.host.ok("policy", "path", "closed/*", "deny");
    expect(JSON.stringify(await grep("螺丝|tenant"))).not.toContain("closed/");
    expect(codeOf(await read("closed/pay.xlsx"))).toBe("PolicyDenied");
  });
});

describe("files that are not as they seem", () => {
  test("the type is told by content", async () => {
    const files = {
      "a.txt": sample("python.docx"),
      b: sample("libre.xls"),
      "c.xls": "a,b\n",
      "d.docx": Buffer.from(zipSync({ "word/document": strToU8("") })),
    };
    writeFiles(rig.dir, files);
    const results = await Promise.all(Object.keys(files).map((name) => read(name)));
    expect(results.map(({ data }) => data.format ?? data.kind)).toEqual(["docx", "xls", "text", "binary"]);
  });

  test("a locked, damaged or oversized one gets a clear error, and the next is read", async () => {
    const flipped = Buffer.from(zipSync(unzipSync(sample("libre.xlsx")), { level: 0 }));
    flipped.write("9", flipped.indexOf("1234.567"));
    const bomb = Buffer.from(sample("python.docx"));
    bomb.writeUInt32LE(2 ** 30, bomb.lastIndexOf("word/document.xml") - 22);
    const cut = (name) => sample(name).subarray(0, 3000);
    const unclosed = changed("python.docx", { "word/document.xml": (xml) => xml.slice(0, -200) });
    writeFiles(rig.dir, {
      flipped,
      bomb,
      unclosed,
      "cut.docx": cut("python.docx"),
      "cut.pdf": cut("libre.pdf"),
      "cut.xls": cut("libre.xls"),
      huge: "%PDF-1.4",
    });
    fs.truncateSync(join(rig.dir, "huge"), 2 ** 28 + 1);
    const expected = {
      "samples/locked.xlsx": "locked with a password",
      "samples/locked.pdf": "locked with a password",
      flipped: "fails its checksum",
      bomb: "over the limit",
      huge: "the limit is 256 MiB",
      ...Object.fromEntries(
        ["unclosed", "cut.docx", "cut.pdf", "cut.xls"].map((name) => [name, `${name} is a damaged document`]),
      ),
    };
    for (const [name, words] of Object.entries(expected))
      expect((await read(name)).error?.message, name).toContain(words);
    fs.rmSync(join(rig.dir, "huge"));
    expect(await linesOf("samples/notes.docx")).toContain("In a box");
  });

  test("nothing outside the file is followed", async () => {
    writeFiles(rig.dir, { outside: "a secret" });
    const url = `file://${rig.dir}/outside`;
    const document = (xml) =>
      xml
        .replace("<w:document", `<!DOCTYPE d [<!ENTITY e SYSTEM "${url}">]><w:document`)
        .replace("No pets.", "&e;");
    const rels = (xml) =>
      xml.replace('Target="header1.xml"', `Target="../../../../../../..${rig.dir}/outside"`);
    writeFiles(rig.dir, {
      "asks.docx": changed("python.docx", {
        "word/document.xml": document,
        "word/_rels/document.xml.rels": rels,
      }),
    });
    expect(JSON.stringify(await read("asks.docx"))).not.toContain("a secret");
  });
});

describe.runIf(process.platform === "linux")("the reader's process", () => {
  const readersOf = ({ serving: { child } }) =>
    fs
      .readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8")
      .split(" ")
      .filter((pid) => pid && fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("document-reader"));

  test("a document is parsed once, also across restarts, and again when it has changed", async () => {
    const own = await pair({ files: { "a.xlsx": withRows("<x:row><x:c><x:v>1</x:v></x:c></x:row>") } });
    const call = async (tool, input) =>
      (await own.agent.json("call", tool, JSON.stringify(input), "--on", "box")).text;
    await call("ReadFile", { path: "a.xlsx" });
    const [reader] = readersOf(own);
    await own.serving.stop("SIGKILL");
    await expect.poll(() => fs.existsSync(`/proc/${reader}/exe`)).toBe(false);
    const again = { serving: await own.host.serve() };
    expect([
      await call("GrepFiles", { pattern: "A1: 1" }),
      await call("ReadFile", { path: "a.xlsx", sheet: "工资" }),
      readersOf(again),
    ]).toEqual([expect.stringContaining("a.xlsx:"), expect.stringContaining("A1: 1"), []]);
    writeFiles(own.dir, { "a.xlsx": withRows("<x:row><x:c><x:v>2</x:v></x:c></x:row>") });
    expect(await call("ReadFile", { path: "a.xlsx" })).toContain("A1: 2");
    fs.rmSync(join(own.host.home, "document-texts"), { recursive: true });
    expect(await call("ReadFile", { path: "a.xlsx" })).toContain("A1: 2");
  });

  test("one that runs out of memory takes nothing else with it", async () => {
    const nested = (xml) => xml.replace("<w:body>", `<w:body>${"<a/>".repeat(30_000_000)}`);
    writeFiles(rig.dir, { "vast/a.docx": changed("python.docx", { "word/document.xml": nested }) });
    expect((await read("vast/a.docx")).error).toMatchObject({
      code: "LimitExceeded",
      message: expect.stringContaining("of memory"),
    });
    expect(await linesOf("samples/libre.pptx")).toContain("- Hire");
  });
});
