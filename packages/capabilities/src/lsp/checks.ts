import { basename } from "node:path";
import { LeaseContext, timeLimited } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { listedPaths, walking } from "@tool-host/system";
import { chooseServer, extensionOf, LANGUAGES } from "./languages.ts";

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

async function remarksOn(doctor: DoctorRun, folders: string[], signal: AbortSignal): Promise<CheckResult[]> {
  const { config, scratch } = doctor;
  const listings = await Promise.all(
    folders.map(async (folder) => ({ folder, names: await namesIn(folder, signal) })),
  );
  const serverFor = (extension: string, workspace: string) =>
    chooseServer(`file.${extension}`, new LeaseContext({ workspace, leasesFolder: scratch, config }));
  const [remarks, unused]: [CheckResult[], string[]] = [[], []];

  for (const extension of Object.keys(config.family("lsp."))) {
    // A relative path is looked for in the workspace.
    const choices = await Promise.all([scratch, ...folders].map((folder) => serverFor(extension, folder)));
    const subject = `lsp.${extension}`;
    const fix = `Install it, or drop the setting: tool-host config unset ${subject}`;
    const found = choices.some((choice) => !(choice instanceof ToolHostError));
    const program = config.family("lsp.")[extension]?.[0] ?? "";
    remarks.push({
      subject,
      ...(found ? fine(`${program} is installed.`) : fault(`${program} is not on this machine.`, fix)),
    });
  }

  for (const { name: subject, ids, settings, install } of LANGUAGES) {
    if (Object.keys(ids).some((extension) => Object.hasOwn(config.family("lsp."), extension))) continue;
    const choice = await serverFor(Object.keys(ids)[0] ?? "", scratch);
    const having = listings.filter(({ names }) =>
      names.some((name) => Object.hasOwn(ids, extensionOf(name))),
    );
    // A stray script is no reason to install a server.
    const project = having.find(({ names }) => names.some((name) => settings.test(name)));
    if (!(choice instanceof ToolHostError))
      remarks.push({ subject, ...fine(`${choice.launch.program} is installed.`) });
    else if (project) {
      const fix = `${install} (or do without: tool-host policy set LSP deny)`;
      remarks.push({
        subject,
        ...fault(`${project.folder} holds a project, and no server is on the PATH.`, fix),
      });
    } else if (having[0])
      remarks.push({
        subject,
        ...note(`${having[0].folder} holds such files, and no server is on the PATH.`, install),
      });
    else unused.push(subject);
  }
  return unused.length > 0
    ? [...remarks, note(`No server is installed, or needed so far, for: ${unused.join("; ")}.`)]
    : remarks;
}

/** Looks for the language servers that `folders` need. It starts none, since a server runs the project's code. */
export async function checkLanguages(doctor: DoctorRun, folders: string[]): Promise<void> {
  await doctor.check({ id: "lsp", seconds: 20 }, (signal) => remarksOn(doctor, folders, signal));
}
