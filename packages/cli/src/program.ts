import { VERSION } from "@tool-host/platform";
import { visibleLines } from "@tool-host/protocol";
import { Command } from "commander";
import { declareApi } from "./commands/api.ts";
import { declareApprovals } from "./commands/approvals.ts";
import { declareAudit } from "./commands/audit.ts";
import { declareAutostart } from "./commands/autostart.ts";
import { declareBackup } from "./commands/backup.ts";
import { declareCall } from "./commands/call.ts";
import { declareCapabilityCommands } from "./commands/capability-commands.ts";
import { declareChat } from "./commands/chat.ts";
import { declareCompletion } from "./commands/completion.ts";
import { declareConfig } from "./commands/config.ts";
import { declareDemo } from "./commands/demo.ts";
import { declareDoctor } from "./commands/doctor.ts";
import { declareExec } from "./commands/exec.ts";
import { declareHub } from "./commands/hub.ts";
import { declareInstall } from "./commands/install.ts";
import { declareJobs } from "./commands/jobs.ts";
import { declareJoin } from "./commands/join.ts";
import { declareMachines } from "./commands/machines.ts";
import { declareMcpServer } from "./commands/mcp-server.ts";
import { declareMcp } from "./commands/mcp.ts";
import { declarePlugin } from "./commands/plugin.ts";
import { declarePolicy } from "./commands/policy.ts";
import { declareProvider } from "./commands/provider.ts";
import { declareServe } from "./commands/serve.ts";
import { declareSkill } from "./commands/skill.ts";
import { declareSnapshot } from "./commands/snapshot.ts";
import { declareTag } from "./commands/tag.ts";
import { declareTools } from "./commands/tools.ts";
import { declareTransfer } from "./commands/transfer.ts";
import { declareTray } from "./commands/tray.ts";
import { declareUndo } from "./commands/undo.ts";
import { declareWorkspace } from "./commands/workspace.ts";

const SECTIONS = {
  "On the agent's machine:": [
    declareMachines,
    declareTag,
    declareCall,
    declareExec,
    declareTransfer,
    declareCapabilityCommands,
    declareChat,
    declareProvider,
    declareMcp,
    declareMcpServer,
    declarePlugin,
    declareSkill,
    declareTools,
    declareApi,
    declareHub,
  ],
  "On the workspace machine:": [
    declareJoin,
    declareServe,
    declareTray,
    declareWorkspace,
    declarePolicy,
    declareAudit,
    declareUndo,
    declareSnapshot,
    declareInstall,
  ],
  "On either:": [
    declareDemo,
    declareDoctor,
    declareApprovals,
    declareJobs,
    declareAutostart,
    declareConfig,
    declareBackup,
    declareCompletion,
  ],
};

/** A usage error repeats what was typed, which may be an invite link. */
const withoutSecrets = (text: string) => visibleLines(text).replace(/(#|%23)[\w-]{16,}/g, "#...");

function hintFor(error: string): string {
  if (["push", "pull"].includes(process.argv[2] ?? ""))
    return "It copies one file or one whole folder, and deletes nothing.\n";
  if (error.includes("too many arguments for 'chat'"))
    return 'Type the prompt once chat has started, or use tool-host run "PROMPT".\n';
  if (error.includes("too many arguments"))
    return "Put quotes around an argument that holds spaces or wildcards.\n";
  const takesCommand = process.argv[2] === "exec" || process.argv.slice(2, 4).join(" ") === "mcp-server add";
  return error.includes("unknown option") && takesCommand ? "Put -- before the command.\n" : "";
}

export function createProgram(): Command {
  const program = new Command("tool-host")
    .description(
      "Let an AI agent on one machine use the files and shell of another, under its owner's policy.",
    )
    .version(VERSION)
    .addHelpText("after", "\nExample:\n  tool-host demo")
    .showHelpAfterError("Add --help to see the usage and an example.")
    .configureOutput({ outputError: (text, write) => write(withoutSecrets(text) + hintFor(text)) })
    .exitOverride();
  for (const [heading, declarations] of Object.entries(SECTIONS)) {
    program.commandsGroup(heading);
    for (const declare of declarations) declare(program);
  }
  return program;
}
