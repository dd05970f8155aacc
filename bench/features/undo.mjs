// The owner's commands, which only the command line has. Their peers run on the spot.
import { equal, ok } from "node:assert/strict";
import { spawn } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { CLI, outputOf } from "../paired.mjs";
import { dataOf } from "../versus/stage.mjs";
import { PYRIGHT } from "./inputs.mjs";
import { environmentOf } from "./interfaces.mjs";

const PASSPHRASE = "only for this benchmark's throwaway state";

export async function* undo(stage) {
  const { dir, local, run, talk } = stage;
  const env = { ...environmentOf(stage, "host"), TOOL_HOST_PASSPHRASE: PASSPHRASE };
  const owner = async (...args) =>
    JSON.parse(await outputOf(spawn(process.execPath, [CLI, ...args, "--json"], { env, cwd: local })));
  const typed = (side) => (_, name) => name === "cli" && side;
  const git = (...args) => run("git", [`--git-dir=${join(local, "git")}`, `--work-tree=${dir}`, ...args]);
  await dataOf(talk, "RemoteToolHost.Disconnect", {});
  await run("cp", ["-a", PYRIGHT, join(dir, "package")]);
  await git("init", "--quiet");
  await git("add", "--all");

  const isBack = () => run("diff", ["-rq", PYRIGHT, join(dir, "package")]);
  for (const [what, pace, path] of [
    ["a deleted file", "slow", "package/README.md"],
    ["5,000 deleted files", "once", "package"],
  ]) {
    const remove = () =>
      stage.cli("call", "DeleteFiles", JSON.stringify({ paths: [path], recursive: true }), "--on", "box");
    yield {
      work: `Undo ${what}`,
      against: "git checkout",
      pace,
      peer: {
        before: () => rmSync(join(dir, path), { recursive: true }),
        run: () => git("checkout", "--", "."),
        check: isBack,
      },
      ours: typed({ before: remove, run: () => owner("undo", "--yes"), check: isBack }),
    };
  }

  const [file, home] = [join(local, "sealed"), env.TOOL_HOST_HOME];
  for (const [what, flags, left] of [
    ["keys and history", [], "--exclude=snapshots"],
    ["with those snapshots", ["--snapshots"], ""],
  ]) {
    const seal = `tar cz --warning=no-file-ignored ${left} -C ${home} . | openssl enc -aes-256-ctr -pbkdf2 -iter 600000 -k "$0" -out ${file}`;
    yield {
      work: `Export ${what}`,
      against: "tar, openssl",
      pace: "once",
      peer: { run: () => run("sh", ["-c", seal, PASSPHRASE]), check: () => ok(statSync(file).size > 1000) },
      ours: typed({
        run: () => owner("export", file, "--overwrite", ...flags),
        check: async ({ files }) => equal((await owner("import", file, "--dry-run")).files, files),
      }),
    };
  }
}
