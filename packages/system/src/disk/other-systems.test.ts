import { describe, expect, test, vi } from "vitest";
import { retryWhileInUse } from "./in-use.ts";
import { onlyRespells } from "./move.ts";
import { requireStorable } from "./names.ts";

describe("a file that another program holds", () => {
  const { signal } = new AbortController();
  const failing = (code) => () => {
    throw Object.assign(new Error(code), { code });
  };

  test("is tried again on Windows until it is let go", async () => {
    const rename = vi.fn().mockImplementationOnce(failing("EPERM")).mockImplementationOnce(failing("EBUSY"));
    await retryWhileInUse("a.csv", signal, rename, "win32");
    expect(rename).toHaveBeenCalledTimes(3);
  });

  test("gives FileInUse if it never is", () =>
    expect(retryWhileInUse("a.csv", signal, failing("EACCES"), "win32")).rejects.toMatchObject({
      code: "FileInUse",
    }));

  test("is not what a lack of permission means elsewhere", () =>
    expect(retryWhileInUse("a.csv", signal, failing("EPERM"), "linux")).rejects.toMatchObject({
      code: "EPERM",
    }));
});

test("names that Windows cannot store are refused there only", () => {
  const storing = (name, platform) => () =>
    requireStorable({ real: `C:\\app\\${name}`, shown: name }, platform);
  for (const name of ["aux.c", "NUL", "com1\\x", "a:b", "end.", "end ", "why?"]) {
    expect(storing(name, "win32"), name).toThrow("Windows cannot store");
    expect(storing(name, "linux"), name).not.toThrow();
  }
  for (const name of ["auxiliary.c", ".env", "com10", "a b"])
    expect(storing(name, "win32"), name).not.toThrow();
});

test("on a disk that ignores case, a file is not in the way of its own new spelling", () => {
  const [from, file] = [{ real: "/app/note" }, { dev: 1, ino: 7 }];
  expect(onlyRespells(from, { real: "/app/Note" }, file, file)).toBe(true);
  expect(onlyRespells(from, { real: "/app/Note" }, file, { dev: 1, ino: 8 })).toBe(false);
  expect(onlyRespells(from, { real: "/app/hard-link" }, file, file)).toBe(false);
});
