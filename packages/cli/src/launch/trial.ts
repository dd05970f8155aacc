import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { VERSION } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { type Launcher, OWN_FOLDER, type Session, type Setup } from "../clients/client.ts";
import { serverCommand } from "../clients/server-command.ts";
import { notice } from "../terminal/output.ts";
import type { ClientProgram } from "./program.ts";
import { writeSetup } from "./session-folder.ts";

/** The files that a path names, with one `*` allowed in its last part. */
function filesMatching(pattern: string): string[] {
  const [start = "", end] = basename(pattern).split("*");
  if (end === undefined) return [pattern];
  const names = orUndefined(() => readdirSync(dirname(pattern))) ?? [];
  return names
    .filter((name) => name.startsWith(start) && name.endsWith(end))
    .map((name) => join(dirname(pattern), name));
}

function stampOf(path: string) {
  const found = orUndefined(() => statSync(path));
  return [path, found?.ino, found?.size, found?.ctimeMs];
}

/** Changes with anything that could change the trial's outcome. */
async function fingerprintOf(launcher: Launcher, program: ClientProgram, folder: string, setup: Setup) {
  const { files, variables } = launcher.dependsOn();
  // npm replaces the file with each version. Anything else may be a version manager's shim, which stays the same.
  const isFromNpm = program.realPath.includes(`${sep}node_modules${sep}`);
  const parts = [
    VERSION,
    isFromNpm || (await program.runner(folder)(["--version"])),
    [program.realPath, ...files.flatMap(filesMatching)].map(stampOf),
    Object.entries(process.env).filter(([name]) => variables.test(name)),
    setup,
  ];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** Throws unless `offered` has the server's tools, and no other that could reach this machine. */
function judge(
  { title, toolPrefix, harmlessTools, npmPackage, testedVersion }: Launcher,
  offered: string[],
): void {
  const strays = offered.filter((name) => !name.startsWith(toolPrefix) && !harmlessTools.includes(name));
  if (strays.length === 0 && offered.includes(`${toolPrefix}ReadFile`)) return;
  const fault =
    strays.length > 0
      ? `would keep tools that may work on this machine: ${[...new Set(strays)].join(", ")}`
      : "would not get tool-host's tools";
  throw new ToolHostError(
    "ToolContractMismatch",
    `${title} was not started, since it ${fault}. If a setting of yours does that, change it. Otherwise upgrade tool-host, or install ${npmPackage}@${testedVersion}.`,
  );
}

/**
 * A client may pass over a flag, a key or a file that it no longer knows, and may gain a tool. So before its first
 * session, and after each change to it or its settings, it is set up for a trial and made to show its tools.
 * `passedFile` remembers the last trial that it passed.
 */
export async function requireTrial(
  launcher: Launcher,
  program: ClientProgram,
  setUp: (session: Session) => Setup,
  { sessionFolder, passedFile }: { sessionFolder: string; passedFile: string },
): Promise<void> {
  const folder = join(sessionFolder, OWN_FOLDER, "trial");
  // This server has no route, so the trial takes no lease.
  const session = { folder, server: await serverCommand([]), briefing: "This is a trial." };
  const fingerprint = await fingerprintOf(
    launcher,
    program,
    sessionFolder,
    setUp({ ...session, folder: "" }),
  );
  if (orUndefined(() => readFileSync(passedFile, "utf8")) === fingerprint) return;
  if (process.stderr.isTTY)
    notice(`Checking that ${launcher.title} gives up its own tools. This is done again only after a change.`);
  const setup = setUp(session);
  writeSetup(folder, setup);
  judge(launcher, await launcher.offeredTools({ folder, setup, run: program.runner(folder, setup.env) }));
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  writeFileSync(passedFile, fingerprint);
}
