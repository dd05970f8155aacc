import { expect, test } from "vitest";
import { Overwrites } from "./overwrites.ts";
import { PipeScreen } from "./pipe-screen.ts";

async function shown(printed: string, size: number): Promise<string> {
  let settled = "";
  const [screen, overwrites] = [new PipeScreen((text) => (settled += text)), new Overwrites()];
  for (let at = 0; at < printed.length; at += size)
    await screen.write(overwrites.write(printed.slice(at, at + size)));
  await screen.write(overwrites.flush());
  return settled + screen.live();
}

test.for([
  ["a\r\nb\r\r\n", "a\nb\n"],
  ["30\r <- alice\n", "30\n <- alice\n"],
  ["line 1\rline 2\r\rline 3\r", "line 1\nline 2\n\nline 3"],
  ["1\r1\r12", "1\n1\n12"],
  ["2020,10%\r2021,20%\r", "2020,10%\n2021,20%"],
  ["ann 10%\ranne 20%\r", "ann 10%\nanne 20%"],
  ["1/2/2020\r1/3/2020\r", "1/2/2020\n1/3/2020"],
  ["copying 50%\rfailed\n", "copying 50%\nfailed\n"],
  ["50%\r50% failed: no room\r60%\n", "50% failed: no room\n60%\n"],
  ["word\r    \n", "word\n    \n"],
  ["secret\b\b\b\b\b\bpublic\n", "secret␈␈␈␈␈␈public\n"],
  ["a.txt\0b.txt\0\f", "a.txt␀b.txt␀␌"],
  ["a\x1b_rest of the line\n", "arest of the line\n"],
])("data stays whole: %j", async ([printed, text]) => {
  for (const size of [1, Infinity]) expect(await shown(printed, size)).toBe(text);
});

test("grep's colours do not erase a line that ends in a return", async () => {
  expect(await shown("\x1b[01;31m\x1b[Kmatch\r\x1b[m\x1b[K\n", Infinity)).toBe("match\n");
});

test.for([
  ["10%\r60%\r100%\n", "100%\n"],
  [
    "Receiving objects:  50% (1/2)\rReceiving objects: 100% (2/2), done.\n",
    "Receiving objects: 100% (2/2), done.\n",
  ],
  [
    "\r  0%|  | 0/9 [00:00<?, ?it/s]\r 11%|▏ | 1/9 [00:02<00:16, 2.0s/it]\r100%|██| 9/9 [00:03<00:00, 3.0it/s]\n",
    "100%|██| 9/9 [00:03<00:00, 3.0it/s]\n",
  ],
  ["900 kB copied, 1 s, 900 kB/s\r2 MB copied, 2 s, 1 MB/s\n", "2 MB copied, 2 s, 1 MB/s\n"],
  ["[#   ]\r[### ]\r[####]\n", "[####]\n"],
  ["file 1/3\rfile 2/3\rfile 3/3\n", "file 3/3\n"],
  ["\rstep 1\rstep 2\rstep 3\n", "step 3\n"],
  ["⠋ Loading\r⠙ Loading\r         \rDone\n", "Done\n"],
  ["wait |\b/\b-\b\\\bok\n", "wait ok\n"],
  ["at 10%\b\b\b20%\b\b\b99%\n", "at 99%\n"],
  ["N\bNA\bA _\bx\n", "NA x\n"],
  ["downloading\r\x1b[Kdone\n", "done\n"],
  ["one\x1b[K\rtwo\x1b[K\n", "two\n"],
])("a display collapses: %j", async ([printed, text]) => {
  for (const size of [1, Infinity]) expect(await shown(printed, size)).toBe(text);
});

test("on a PTY a shell redraws its own line, but not its command's output", () => {
  const overwrites = new Overwrites(true);
  const prompt = `%${" ".repeat(119)}\r \r$ `;
  expect(overwrites.write(prompt) + overwrites.flush()).toBe(prompt);
  overwrites.expectEditing();
  expect(overwrites.write("ac\bbc\r\n\x1b[?2004l\rone\rtwo\r\n")).toBe(
    "ac\bbc\r\n\x1b[?2004l\rone\r\ntwo\r\n",
  );
});
