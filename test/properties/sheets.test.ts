// Random sheets, written by SheetJS and read back through ReadFile.
import fc from "fast-check";
import { expect, test } from "vitest";
import { SSF, utils, write } from "xlsx";
import { pair } from "../rig/pair.ts";
import { propertyWith } from "../rig/property.ts";
import { writeFiles } from "../rig/scratch.ts";

const tricky = fc.constantFrom(
  " | ",
  "B7: ",
  "(=A1)",
  '"',
  "\n",
  "\t",
  " ",
  "TRUE",
  "1e3",
  "#N/A",
  "&amp;",
  "<",
  "价格",
  "😀",
  "\\",
  "2031-03-04",
);
const text = fc
  .array(fc.oneof(tricky, fc.string({ unit: "grapheme", maxLength: 4 })), { minLength: 1, maxLength: 4 })
  .map((each) => each.join(""))
  .filter(Boolean);
/** SheetJS writes the very smallest numbers wrongly into an xls file. */
const number = fc
  .oneof(fc.integer(), fc.double({ noNaN: true, min: -1e15, max: 1e15 }))
  .map((each) => (Math.abs(each) < 1e-250 ? 0 : each));
const SECONDS_A_DAY = 86_400;

/** Each gives the cell to write, and the value that must come back. */
const cell = fc.oneof(
  text.map((v) => [{ t: "s", v }, v]),
  fc.tuple(number, fc.constantFrom("General", "0.00", "#,##0", "0%")).map(([v, z]) => [{ t: "n", v, z }, v]),
  fc.boolean().map((v) => [{ t: "b", v }, v]),
  fc
    .tuple(
      fc.integer({ min: 61, max: 100_000 }),
      fc.nat(SECONDS_A_DAY - 1),
      fc.constantFrom("m/d/yy", 'yyyy"年"m"月"', "d-mmm h:mm"),
    )
    .map(([day, second, z]) => {
      const v = day + second / SECONDS_A_DAY;
      return [{ t: "n", v, z }, { date: SSF.format(second ? "yyyy-mm-dd hh:mm:ss" : "yyyy-mm-dd", v) }];
    }),
);
const placed = fc.record({ r: fc.nat(40), c: fc.nat(60), cell });
const sheet = fc.record({
  cells: fc.uniqueArray(placed, { selector: ({ r, c }) => `${r} ${c}`, minLength: 1, maxLength: 30 }),
  hiddenRow: fc.nat(40),
});

function valueOf(shown: string) {
  if (shown.startsWith('"')) return JSON.parse(shown);
  if (/^(TRUE|FALSE)$/.test(shown)) return shown === "TRUE";
  if (/^\d{4}-\d\d-\d\d( [\d:]+)?$/.test(shown)) return { date: shown };
  const [, digits] = /^(-?\d[\d.e+-]*)( \(shown as .*\))?$/.exec(shown) ?? [];
  return digits === undefined ? shown : Number(digits);
}

function cellsIn(content: string) {
  return content
    .split("\n")
    .slice(1)
    .flatMap((line) =>
      [
        ...line.matchAll(
          /(?:^(?:\[hidden row\] )?| \| )([A-Z]+\d+): ("(?:[^"\\]|\\[^])*"|[^|]*?(?= \||$))/gy,
        ),
      ].map(([, address, shown]) => [address, valueOf(shown), line.startsWith("[hidden row]")]),
    );
}

test.for(["xlsx", "xlsx with shared strings", "xls"])(
  "every cell of a random %s comes back",
  async (kind) => {
    const { dir, connect } = await pair();
    const talk = await connect();
    await fc.assert(
      fc.asyncProperty(fc.array(sheet, { minLength: 1, maxLength: 3 }), async (sheets) => {
        const book = utils.book_new();
        for (const { cells, hiddenRow } of sheets) {
          const written = Object.fromEntries(
            cells.map((each) => [utils.encode_cell(each), { ...each.cell[0] }]),
          );
          utils.book_append_sheet(book, {
            ...written,
            "!ref": "A1:BI41",
            "!rows": Object.assign([], { [hiddenRow]: { hidden: true } }),
          });
        }
        writeFiles(dir, {
          book: write(book, {
            type: "buffer",
            bookType: kind.split(" ")[0],
            bookSST: kind.includes("shared"),
          }),
        });
        for (const [at, { cells, hiddenRow }] of sheets.entries()) {
          const { data } = await talk.call("ReadFile", { path: "book", sheet: book.SheetNames[at] });
          const inOrder = cells.toSorted((a, b) => a.r - b.r || a.c - b.c);
          // SheetJS writes no hidden rows into an xls file.
          expect(cellsIn(data.content)).toEqual(
            inOrder.map((each) => [
              utils.encode_cell(each),
              each.cell[1],
              kind !== "xls" && each.r === hiddenRow,
            ]),
          );
        }
      }),
      propertyWith(40),
    );
  },
);
