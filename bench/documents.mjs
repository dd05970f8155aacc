// ReadFile of a large sheet, and GrepFiles over many documents, through a hub and a host.
import { equal, ok } from "node:assert/strict";
import { randomBytes, randomInt } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { strToU8, unzipSync, zipSync } from "fflate";
import { createAgent } from "../dist/index.js";
import { residentMiB, row, withPair } from "./paired.mjs";
import { formatMs, summarize, timeOnce } from "./versus/measure.mjs";
import { connect, dataOf } from "./versus/stage.mjs";

const [ROWS, DOCUMENTS] = [100_000, 1_000];
const sample = (name) => readFileSync(new URL(`../test/e2e/documents/samples/${name}`, import.meta.url));
const word = () => randomBytes(5).toString("hex");

/** As Excel stores one: ten columns of shared texts, numbers, a date and a formula that was filled down. */
function largeSheet() {
  const strings = Array.from({ length: ROWS }, () => `<si><t>${word()} 客户 ${word()}</t></si>`);
  const rows = Array.from({ length: ROWS }, (_, at) => {
    const r = at + 1;
    const texts = ["A", "B", "C"].map((c) => `<c r="${c}${r}" t="s"><v>${randomInt(ROWS)}</v></c>`);
    const numbers = ["D", "E", "F", "G", "H"].map(
      (c) => `<c r="${c}${r}"><v>${randomInt(1e7) / 100}</v></c>`,
    );
    const formula = at === 0 ? `<f t="shared" si="0" ref="J1:J${ROWS}">D1*E1</f>` : '<f t="shared" si="0"/>';
    return `<row r="${r}">${texts.join("")}${numbers.join("")}<c r="I${r}" s="1"><v>${40_000 + randomInt(9_000)}</v></c><c r="J${r}">${formula}<v>${randomInt(1e9)}</v></c></row>`;
  });
  return zipSync({
    ...unzipSync(sample("libre.xlsx")),
    "xl/styles.xml": strToU8(
      '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
    ),
    "xl/sharedStrings.xml": strToU8(`<sst>${strings.join("")}</sst>`),
    "xl/worksheets/sheet1.xml": strToU8(`<worksheet><sheetData>${rows.join("")}</sheetData></worksheet>`),
  });
}

/** No two are alike, since one content is converted only once. A docx has some ten pages. */
function document(at) {
  const name = ["libre.docx", "libre.xlsx", "libre.pptx", "libre.pdf"][at % 4];
  if (name.endsWith("pdf")) return [name, Buffer.concat([sample(name), Buffer.from(`%${word()}\n`)])];
  const parts = { ...unzipSync(sample(name)), unique: randomBytes(8) };
  const paragraph = () => `<w:p><w:r><w:t>${Array.from({ length: 15 }, word).join(" ")}</w:t></w:r></w:p>`;
  const body = parts["word/document.xml"] && Buffer.from(parts["word/document.xml"]).toString();
  if (body)
    parts["word/document.xml"] = strToU8(
      body.replace("<w:body>", `$&${Array.from({ length: 200 }, paragraph).join("")}`),
    );
  return [name, zipSync(parts)];
}

await withPair(async ({ dir, host }) => {
  writeFileSync(join(dir, "large.xlsx"), largeSheet());
  mkdirSync(join(dir, "many"));
  for (let at = 0; at < DOCUMENTS; at++) {
    const [name, bytes] = document(at);
    writeFileSync(join(dir, "many", `${at}-${name}`), bytes);
  }
  const agent = await createAgent({ home: join(dirname(dir), "agent"), workspace: dirname(dir) });
  try {
    const talk = agent.conversation();
    await connect(talk);
    const page = (offset) =>
      timeOnce({
        run: () => dataOf(talk, "ReadFile", { path: "large.xlsx", offset }),
        check: ({ content }) => ok(content.includes(`(=D${offset + 9}*E${offset + 9})`)),
      });
    const first = await page(1);
    row("The first page of 100,000 rows takes under 3 s", formatMs(first), first < 3000);
    const later = [];
    for (let count = 0; count < 30; count++) later.push(await page(randomInt(2, ROWS - 100)));
    const { median, high } = summarize(later);
    row(
      "Later pages, at random, take under 50 ms",
      `${formatMs(median)}; nine in ten within ${formatMs(high)}`,
      high < 50,
    );

    const search = (pattern, files) =>
      timeOnce({
        run: () => dataOf(talk, "GrepFiles", { pattern, path: "many", output: "count", limit: DOCUMENTS }),
        check: ({ counts }) => equal(counts.length, files),
      });
    console.log(
      `      The first search of 1,000 documents: ${formatMs(await search("tenant", DOCUMENTS / 2))}`,
    );
    const second = await search("螺丝", DOCUMENTS / 4);
    row("The second search, for another word, takes under 1 s", formatMs(second), second < 1000);
    console.log(`      The host's peak: ${residentMiB(host, "VmHWM")} MiB`);
  } finally {
    await agent.close();
  }
});
