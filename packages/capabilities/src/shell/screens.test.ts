import { Emulator, PipeScreen } from "@tool-host/system";
import { describe, expect, test } from "vitest";
import { Transcript } from "./capture.ts";

const screens = {
  pipe: async (settle) => new PipeScreen(settle),
  pty: (settle) => Emulator.open({ columns: 20, rows: 5 }, settle, () => {}),
};

/** Gives a function that prints, `size` characters at a time, and returns what is new. */
async function watch(kind, size = Infinity) {
  let told = "";
  const transcript = new Transcript((text) => (told += text));
  const screen = await screens[kind]((text) => transcript.settle(text));
  return async (text) => {
    told = "";
    const characters = [...(kind === "pty" ? text.replaceAll("\n", "\r\n") : text)];
    while (characters.length > 0) await screen.write(characters.splice(0, size).join(""));
    transcript.catchUp(screen);
    return told;
  };
}

const numbers = (from, to) => Array.from({ length: to - from }, (_, at) => `${from + at}\n`).join("");

describe.for(["pipe", "pty"])("on a %s", (kind) => {
  test.for([
    ["10%\r60%\r100%\n", "100%\n"],
    ["\x1b[1;31mred\x1b[0m \x1b[38:5:2mgreen\x1b(B\x1b[m\n", "red green\n"],
    ["downloading\r\x1b[Kdone\n", "done\n"],
    ["abcdef\rxy\n", "xycdef\n"],
    ["ab\bc\x07\0\n", "ac\n"],
    ["\x1b]0;title\x07\x1b]8;;file:///a\x1b\\link\x1b]8;;\x1b\\\n", "link\n"],
    ["a 1\nb 1\n\x1b[2Aa 2\nb 2\nend\n", "a 2\nb 2\nend\n"],
    ["one\ntwo\n\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gthree\n", "three\n"],
    ["\x1b[?25lx\x1b[?25h", "x"],
    [`${"价格😀".repeat(15)}\n\nend`, `${"价格😀".repeat(15)}\n\nend`],
  ])("%j shows as %j", async ([printed, shown]) => {
    for (const size of [1, Infinity]) expect(await (await watch(kind, size))(printed)).toBe(shown);
  });

  test("each read gives what is new, and a rewritten line again", async () => {
    const print = await watch(kind);
    expect(await print("start\nname? ")).toBe("start\nname? ");
    expect(await print("")).toBe("");
    expect(await print("me\n10%")).toBe("me\n10%");
    expect(await print("\r100%\n")).toBe("\n100%\n");
  });

  test("text that scrolls is neither lost nor doubled", async () => {
    const print = await watch(kind, 1_000);
    let from = 0;
    for (const count of [3, 99, 1, 250, 9_000, 2, 5_000]) {
      const text = numbers(from, (from += count));
      expect(await print(text)).toBe(text);
    }
    expect(await print("x".repeat(100_000))).toBe("x".repeat(100_000));
  });
});

test("a pipe keeps tabs, and writing over an emoji leaves no half of it", async () => {
  expect(await (await watch("pipe"))("a\tb \n😀😀\rx\n")).toBe("a\tb \nx😀\n");
});

test("a pipe keeps tabs, wide characters and long lines on both sides of a progress display", async () => {
  const print = await watch("pipe", 700);
  const text = `a\t价格 e\u0301 \n${"x".repeat(1_500)}\n${numbers(0, 5_000)}`;
  expect(await print(`${text}价 1%\r价 9%\n${text}`)).toBe(`${text}价 9%\n${text}`);
});

test.for(["\x1b[H\x1b[2J\x1b[3J", "\x1bc"])("a terminal goes on after %j", async (clear) => {
  const print = await watch("pty");
  await print(numbers(0, 300));
  expect(await print(clear + numbers(1_000, 1_300))).toBe(numbers(1_000, 1_300));
});

test.for([..."bILMSTZ"])("a terminal ignores an absurd count for CSI %s", async (final) => {
  const print = await watch("pty");
  expect(await print(`one\x1b[100000${final}two\n`)).toBe("onetwo\n");
  expect(await print("-\x1b[4b")).toBe("-----");
});

test("a full-screen program shows as its screen, whenever that changes", async () => {
  const print = await watch("pty");
  await print(numbers(0, 150));
  expect(await print("\x1b[?1049h\x1b[3;3Hbottom\x1b[1;1Htop")).toBe("top\n\n  bottom\n");
  expect(await print("")).toBe("");
  expect(await print("!")).toBe("top!\n\n  bottom\n");
  expect(await print("\x1b[?1049lbye\n")).toBe("bye\n");
});
