import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../../test/rig/scratch.ts";
import { requireHoldable, requireTree, twinChecker } from "./names.ts";
import { Tree } from "./tree.ts";

const tree = new Tree({ shown: "in", spelled: "/in", real: "/in" });

function check(name: string, platform) {
  const entries = [
    ["", null, 0, 0],
    [name, 0, 0, 0],
  ];
  requireTree(entries, platform);
  requireHoldable(tree, entries, platform);
}

test.each(["aux.c", "NUL", "a:b", "end.", "end ", "a?b", "..\\up", "C:x"])(
  "%s is refused by name on Windows, and fine on Linux",
  (name) => {
    expect(() => check(name, "win32")).toThrow(
      expect.objectContaining({ code: "NameRefused", message: expect.stringContaining(name) }),
    );
    expect(() => check(name, "linux")).not.toThrow();
  },
);

test("a name that another transfer has just made is not its own twin", async () => {
  const folder = scratch({ "my notes/a": "" });
  const arrive = (name) => {
    const real = join(folder, name);
    return twinChecker(new Tree({ shown: name, spelled: real, real }), { mayRead: () => true })("");
  };
  await expect(arrive("my notes")).resolves.toBeUndefined();
  await expect(arrive("my\u00a0notes")).rejects.toMatchObject({ code: "NameRefused" });
});
