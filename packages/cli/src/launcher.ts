// The program's entry. It is bundled by itself, so that a command that a resident runs loads nothing else.
import { loadMain } from "./chunk-loader.ts";
import { RESIDENT_ROLE, runInResident } from "./resident/client.ts";
import { hideArguments } from "./terminal/invoker.ts";

/** The build fills this in. */
declare const PROGRAM: string;

async function launch([first, ...rest]: string[]): Promise<void> {
  const [second = ""] = rest;
  if (first === RESIDENT_ROLE) return (await loadMain().loadResident()).serveClients(second);
  if (first === "--as-bridge") return (await loadMain().loadBridge()).runBridge(rest);
  if (first === "--as-installer") {
    loadMain().outliveReaders();
    return (await loadMain().loadInstaller()).runInstaller(second);
  }
  if (first === "exec" || first === "call") hideArguments(first);
  const loss = await runInResident(PROGRAM);
  return loss ? (await loadMain().loadLoss()).reportLoss(loss) : loadMain().runCommand();
}

void launch(process.argv.slice(2));
