import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PNPM = "pnpm@10.34.9";

/** Installs the pnpm workspace with nothing but npm at hand, unless it already matches the lockfile. */
export function installWorkspace(root) {
  const stamp = join(root, "node_modules", ".workspace-stamp");
  const wanted = createHash("sha256")
    .update(readFileSync(join(root, "pnpm-lock.yaml")))
    .digest("hex");
  if (existsSync(stamp)) {
    // A later `npm install` takes the toolchain's links for strays and removes them, which pnpm does not notice.
    if (!existsSync(join(root, "node_modules", "esbuild")))
      rmSync(join(root, "node_modules"), { recursive: true });
    else if (readFileSync(stamp, "utf8") === wanted) return;
  }

  // `npm install --global` and `--omit` pass these down, and they would send this install elsewhere.
  // An install from git passes `force`, which would fetch the binaries of every platform.
  const inherited = /^(npm_config_(global|prefix|location|omit|production|dry_run|force)|node_env)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  // Without --ignore-scripts, pnpm would run `prepare`, which is what called this.
  const { status } = spawnSync("npx", ["--yes", PNPM, "install", "--frozen-lockfile", "--ignore-scripts"], {
    cwd: root,
    env,
    stdio: ["ignore", 2, 2],
    shell: process.platform === "win32",
  });
  if (status !== 0) {
    console.error("Could not install the dependencies. Fix what pnpm reported above, and run this again.");
    process.exit(1);
  }
  writeFileSync(stamp, wanted);
}
