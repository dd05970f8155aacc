import type { Rule } from "@tool-host/core";
import { expect, test } from "vitest";
import { PathMap, splitPair, type System } from "./path-map.ts";
import { remapRules } from "./rules.ts";

const OLD = { platform: "linux", home: "/home/a" };
const NEW = { platform: "linux", home: "/home/b" };
const WINDOWS = { platform: "win32", home: "C:\\Users\\a" };

const mapOf = (old: System, here: System, ...pairs: string[]) =>
  new PathMap(old, here, [...pairs.map(splitPair), { from: old.home, to: here.home }]);

const map = mapOf(OLD, NEW, "/srv/app=/data/site", "/srv/app/big/=/mnt/big", "/home/a/w=/my work");

test.each([
  ["/srv/app", "/data/site"],
  ["/srv/app/big/x", "/mnt/big/x"],
  ["/srv/app-old/x", "/srv/app-old/x"],
  ["/srv/app copy", "/srv/app copy"],
  ["/srv/app/../x", "/srv/app/../x"],
  ["/home/a/a,b", "/home/b/a,b"],
  ["~/x", "~/x"],
  ["~/w/x", "/my work/x"],
  ["srv/app", "srv/app"],
  ["/srv/app/", "/data/site/"],
  ["/srv/app/x/.", "/data/site/x/."],
  ["--root=/srv/app/x", "--root=/data/site/x"],
  ["/home/a/bin:/usr/bin:/srv/app", "/home/b/bin:/usr/bin:/data/site"],
  ["file:///srv/app/db", "file:///data/site/db"],
  ["https://srv/app/x", "https://srv/app/x"],
])("the value %s becomes %s", (stored, mapped) => {
  expect(map.word(stored)).toBe(mapped);
});

test("paths change their form between systems", () => {
  const toLinux = mapOf(WINDOWS, NEW, "d:/Work=/w", "\\\\nas\\share=/mnt/nas");
  const stored = [
    "c:\\users\\A\\x",
    "D:\\work\\App",
    "\\\\nas\\share\\x",
    "E:\\x",
    "-o=D:\\Work;C:\\Users\\a",
  ];
  expect(stored.map((each) => toLinux.word(each))).toEqual([
    "/home/b/x",
    "/w/App",
    "/mnt/nas/x",
    "E:\\x",
    "-o=/w;/home/b",
  ]);
  expect(mapOf(OLD, WINDOWS, "/srv=D:\\").path("/srv/app/x")).toBe("D:\\app\\x");
});

test("a shell line keeps a path that would need other quotes", () => {
  const kept: string[] = [];
  const line = map.line(`/home/a/check "/home/a/w/x y" >/srv/app/log; /home/a/w/z`, (path) =>
    kept.push(path),
  );
  expect([line, kept]).toEqual([`/home/b/check "/my work/x y" >/data/site/log; /home/a/w/z`, ["/my work/z"]]);
});

test("--map takes = in either path, and refuses what is not two paths", () => {
  expect(splitPair("/a=b/c=/d=e")).toEqual({ from: "/a=b/c", to: "/d=e" });
  for (const typed of ["/a", "/a=", "=/b", "app=/b"]) expect(() => splitPair(typed)).toThrow(/OLD=NEW/);
});

const moved = async (rule: Partial<Rule>, by = map) => {
  const whole = { kind: "path", decision: "deny", ...rule } as Rule;
  const { rules, notes } = await remapRules([whole], ["/srv/app"], by, "/home/b/.state");
  return { matches: rules.map(({ match }) => match), notes };
};

test.each([
  ["*.pem", ["*.pem"]],
  ["src/**", ["src/**"]],
  ["~/.ssh", ["~/.ssh"]],
  ["/etc/**", ["/etc/**"]],
  ["/srv/app/keys/*.pem", ["/data/site/keys/*.pem"]],
  ["/srv/app", ["/data/site", "/mnt/big"]],
  ["big/x", ["big/x", "/mnt/big/x"]],
  ["/srv/*/.env", ["/srv/*/.env", "/data/site/.env"]],
  ["/srv/**/k", ["/srv/**/k", "/mnt/big/**/k", "/data/site/**/k"]],
  ["/{srv/app,opt}/k", ["/{srv/app,opt}/k", "/data/site/k"]],
  ["/home/*/.ssh", ["/home/*/.ssh"]],
  ["~/w/k", ["/my work/k"]],
  ["../keys", ["../keys", "/srv/keys"]],
])("deny %s still covers what it did, as %j", async (match, matches) => {
  expect((await moved({ match })).matches).toEqual(matches);
});

test.each([
  ["/srv/app", "/data/site"],
  ["/srv/app/big/*.log", "/mnt/big/*.log"],
  ["/home/*/pub", "/home/*/pub"],
  ["~", "~"],
  ["/opt/**", "/opt/**"],
  ["/srv/app/{a/b,c}", "/data/site/{a/b,c}"],
  ["src/**", "src/**"],
  ["*.md", "*.md"],
])("allow %s becomes %s, and is never multiplied", async (match, now) => {
  expect(await moved({ match, decision: "allow" })).toEqual({ matches: [now], notes: [] });
});

test.each(["..", "../shared/**", "src/../../x", "/data", "/mnt/*/x", "/home/b/.ssh"])(
  "allow %s would open what it did not before, and is left out",
  async (match) => {
    const notes = [expect.stringMatching(/was left out/)];
    expect(await moved({ match, decision: "allow" })).toEqual({ matches: [], notes });
  },
);

test("a rule that allows stays where what it names has moved together", async () => {
  const together = mapOf(OLD, NEW, "/srv=/data", "/var/state=/home/b/.state");
  for (const match of ["../shared/**", "~"])
    expect((await moved({ match, decision: "allow" }, together)).matches).toEqual([match]);
});

test("a command rule keeps the slash that ends a path, and a path that has not moved stays as typed", async () => {
  expect((await moved({ kind: "command", match: "rm /srv/app/" })).matches).toEqual(["rm /data/site/"]);
  expect(mapOf(OLD, OLD).word("/home/a/link/..//x")).toBe("/home/a/link/..//x");
});

test("a rule that cannot hold here is named, or stops the import", async () => {
  const fromWindows = mapOf(WINDOWS, NEW);
  expect((await moved({ match: "C:\\Users\\a\\k\\**" }, fromWindows)).matches).toEqual(["/home/b/k/**"]);
  expect((await moved({ match: "E:\\k" }, fromWindows)).notes).toEqual([
    expect.stringMatching(/matches nothing/),
  ]);
  await expect(moved({ match: "/srv/app/*.k" }, mapOf(OLD, NEW, "/srv/app=/{a,b}"))).rejects.toThrow(
    /wildcard/,
  );
  expect((await moved({ kind: "command", match: "rm /srv/app/x" })).matches).toEqual(["rm /data/site/x"]);
  await expect(moved({ kind: "command", match: "rm /home/a/w" })).rejects.toThrow(/would not hold/);
});

test("a block follows each part of its folder, and a relative rule its former folders", async () => {
  const deny = { kind: "path", decision: "deny" } as const;
  const stored: Rule[] = [
    { ...deny, match: "/srv/app", literal: true },
    { ...deny, match: "/home/a/a\\b* ", literal: true },
    { ...deny, match: "hr", formerRoots: ["/srv/app"] },
  ];
  expect((await remapRules(stored, [], map, "/state")).rules).toEqual([
    ...["/data/site", "/mnt/big", "/home/b/a\\b* "].map((match) => ({ ...deny, match, literal: true })),
    { ...deny, match: "hr", formerRoots: ["/data/site"] },
  ]);
});
