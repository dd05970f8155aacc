import { basename } from "node:path";
import { type CapabilityCheck, LeaseContext, timeLimited } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { listedPaths, walking } from "@tool-host/system";
import { chooseServer, extensionOf, LANGUAGES } from "./languages.ts";
import { lspTool } from "./lsp.ts";
import { serverCommands } from "./settings.ts";

const [LOOK_MS, MAX_LOOKED_AT] = [3_000, 50_000];

/** The names of a folder's files, or of as many as a short look finds. */
async function namesIn(folder: string, signal: AbortSignal): Promise<string[]> {
  const names: string[] = [];
  const look = async (inTime: AbortSignal) => {
    for await (const paths of listedPaths(["--files", ...walking(folder)], { cwd: folder, signal: inTime }))
      if (names.push(...paths.map((path) => basename(path))) > MAX_LOOKED_AT) return;
  };
  // If ripgrep is at fault, its own check says so.
  await timeLimited(LOOK_MS, signal, look).catch(() => undefined);
  return names;
}

async function findServers({ config, scratch }: DoctorRun, folders: string[], signal: AbortSignal) {
  const listings = await Promise.all(
    folders.map(async (folder) => ({ folder, names: await namesIn(folder, signal) })),
  );
  const serverFor = (extension: string, workspace: string) =>
    chooseServer(`file.${extension}`, new LeaseContext({ workspace, leasesFolder: scratch, config }));
  const commands = config.family(serverCommands);
  const [results, unused]: [CheckResult[], string[]] = [[], []];
  const tell = (subject: string, result: CheckResult) => results.push({ subject, ...result });

  for (const extension of Object.keys(commands)) {
    // A relative path is looked for in the workspace.
    const choices = await Promise.all([scratch, ...folders].map((folder) => serverFor(extension, folder)));
    const subject = `lsp.${extension}`;
    const fix = `Install it, or drop the setting: tool-host config unset ${subject}`;
    const found = choices.some((choice) => !(choice instanceof ToolHostError));
    const program = commands[extension]?.[0] ?? "";
    tell(
      subject,
      found ? fine(`${program} is installed.`) : fault(`${program} is not on this machine.`, fix),
    );
  }

  for (const { name: subject, ids, settings, install } of LANGUAGES) {
    if (Object.keys(ids).some((extension) => Object.hasOwn(commands, extension))) continue;
    const choice = await serverFor(Object.keys(ids)[0] ?? "", scratch);
    const having = listings.filter(({ names }) =>
      names.some((name) => Object.hasOwn(ids, extensionOf(name))),
    );
    // A stray script is no reason to install a server.
    const project = having.find(({ names }) => names.some((name) => settings.test(name)));
    const fix = `${install} (or do without: tool-host policy set LSP deny)`;
    const lacking = "and no server is on the PATH.";
    if (!(choice instanceof ToolHostError)) tell(subject, fine(`${choice.launch.program} is installed.`));
    else if (project) tell(subject, fault(`${project.folder} holds a project, ${lacking}`, fix));
    else if (having[0]) tell(subject, note(`${having[0].folder} holds such files, ${lacking}`, install));
    else unused.push(subject);
  }
  return unused.length > 0
    ? [...results, note(`No server is installed, or needed so far, for: ${unused.join("; ")}.`)]
    : results;
}

export const checks: CapabilityCheck[] = [
  {
    id: "lsp",
    before: "sandbox",
    seconds: 20,
    // It starts no server, since a server runs the project's code.
    onHost(doctor, signal, { workspaces }) {
      const served = workspaces.filter((each) => each.mode !== "read-only" && !each.denies(lspTool));
      return findServers(doctor, [...new Set(served.map(({ path }) => path))], signal);
    },
  },
];
