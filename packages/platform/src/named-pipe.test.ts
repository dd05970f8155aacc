import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { askLocal, findPipe, serveLocal } from "./local-socket.ts";

// Away from Windows, a pipe's name is a socket in the current folder.
test("as on Windows, each server has a name of its own, which is not trusted once it has died", async () => {
  const [folder, before] = [mkdtempSync(join(tmpdir(), "th-")), process.cwd()];
  process.chdir(folder);
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => {
    platform.mockRestore();
    process.chdir(before);
    rmSync(folder, { recursive: true });
  });
  const path = join(folder, "control.sock");
  const serve = () => serveLocal(path, (_, reply) => reply("here"));
  const ask = () => askLocal(path, {}, z.string());

  const first = await serve();
  const firstName = findPipe(path);
  expect([await ask(), await serve()]).toEqual(["here", undefined]);
  await first?.close();
  expect(await ask()).toBeUndefined();

  const second = await serve();
  expect(findPipe(path)).toMatch(/pipe.tool-host-[0-9a-f]{32}$/);
  expect(findPipe(path)).not.toBe(firstName);
  const note = readFileSync(`${path}.json`, "utf8");
  writeFileSync(`${path}.json`, note.replace(`-${process.pid}-`, "-2147483647-"));
  expect(await ask()).toBeUndefined();
  await second?.close();
});
