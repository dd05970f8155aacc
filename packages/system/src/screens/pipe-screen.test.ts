import { expect, test } from "vitest";
import { PipeScreen } from "./pipe-screen.ts";

async function shown(printed: string, size: number): Promise<string> {
  let settled = "";
  const screen = new PipeScreen((text) => (settled += text));
  for (let at = 0; at < printed.length; at += size) await screen.write(printed.slice(at, at + size));
  return settled + screen.live();
}

const tasks = (state: string) => Array.from({ length: 300 }, (_, at) => `task ${at} ${state}\n`).join("");
const [wide, wider] = ["#".repeat(1_200), "#".repeat(9_000)];
const unusual = "\ufeff价格\t\u{10000}e\u0301\ufdd0 \n";

test.for([
  ["a display of 300 lines", `${tasks("wait")}\x1b[300A${tasks("done")}`, tasks("done")],
  ["one line far up", `a 1\n${tasks("")}\x1b[301Aa 2\x1b[301Eend\n`, `a 2\n${tasks("")}end\n`],
  ["a line above a wide one", `a 1\n${wide}\n\x1b[2Aa 2\x1b[2Eend\n`, `a 2\n${wide}\nend\n`],
  ["the start of a wide line", `${wide}\rab\n`, `ab${wide.slice(2)}\n`],
  ["a very wide bar", `${wider} 1%\r\x1b[K${wider} 2%\n`, `${wider} 2%\n`],
  ["a line above unusual characters", `a 1\n${unusual}\x1b[2Aa 2\x1b[2E`, `a 2\n${unusual}`],
  ["bars that erase after their text", "a\nlong 1%\x1b[K\rb 2%\x1b[K\r\nc", "a\nb 2%\nc"],
])("redrawing %s changes nothing else", async ([, printed, expected]) => {
  for (const size of [97, Infinity]) expect(await shown(printed, size)).toBe(expected);
});

test("a line that never ends is not held, wherever the cursor is", async () => {
  const screen = new PipeScreen(() => undefined);
  for (let count = 0; count < 20; count++) await screen.write(`${wider}\b`);
  expect(screen.live().length).toBeLessThan(50_000);
});
