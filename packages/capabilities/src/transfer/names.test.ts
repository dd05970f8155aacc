import { expect, test } from "vitest";
import { requireHoldable, requireTree } from "./names.ts";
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
