import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { InstallLayout } from "./layout.ts";
import { dropUnusedVersions, removeVersions, switchTo } from "./versions.ts";

/** Three versions, in which a shell stands for Node. The last is current. */
function installed() {
  const folder = fs.mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const layout = new InstallLayout(join(folder, "tool-host"));
  for (const name of ["a", "b", "c"])
    fs.cpSync("/bin/sh", join(layout.versions, name, "node"), { dereference: true });
  switchTo(layout, join(layout.versions, "c"));
  fs.writeFileSync(layout.receipt, "");
  return layout;
}

test.runIf(process.platform === "linux")(
  "an old version stays for as long as any process runs it",
  async () => {
    const layout = installed();
    const left = () => (dropUnusedVersions(layout, ["c"]), fs.readdirSync(layout.versions));
    const hub = spawn(join(layout.versions, "a/node"));
    await once(hub, "spawn");
    expect(left()).toEqual(["a", "c"]);
    hub.stdin.end();
    await once(hub, "exit");
    expect(left()).toEqual(["c"]);
  },
);

test.skipIf(process.platform === "win32")(
  "uninstalling leaves whatever else is in the installation's folder",
  () => {
    const [bare, lived] = [installed(), installed()];
    fs.mkdirSync(join(lived.root, "host"));
    fs.writeFileSync(join(lived.root, "config.json"), "{}");
    [bare, lived].forEach(removeVersions);
    expect([fs.existsSync(bare.root), fs.readdirSync(lived.root)]).toEqual([false, ["config.json", "host"]]);
  },
);

test.skipIf(process.platform === "win32")(
  "a state folder among the versions is refused, by any spelling",
  () => {
    const layout = installed();
    fs.symlinkSync(layout.versions, join(layout.root, "link"));
    for (const home of ["versions", "versions/a/state", "current/state", "link/new/state"])
      expect(() => layout.refuseStateInVersions(join(layout.root, home)), home).toThrow("Move it");
    for (const home of ["", "state", "versions-old", ".."])
      expect(() => layout.refuseStateInVersions(join(layout.root, home)), home).not.toThrow();
  },
);
