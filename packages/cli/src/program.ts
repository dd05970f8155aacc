import type { Command } from "commander";
import { declareAdd } from "./commands/add.ts";
import { declareApi } from "./commands/api.ts";
import { declareApprovals } from "./commands/approvals.ts";
import { declareAudit } from "./commands/audit.ts";
import { declareAutostart } from "./commands/autostart.ts";
import { declareBackup } from "./commands/backup.ts";
import { declareBrowser } from "./commands/browser.ts";
import { declareCall } from "./commands/call.ts";
import { declareCapabilityCommands } from "./commands/capability-commands.ts";
import { declareChat } from "./commands/chat.ts";
import { declareCompletion } from "./commands/completion.ts";
import { declareConfig } from "./commands/config.ts";
import { declareDemo } from "./commands/demo.ts";
import { declareDesktop } from "./commands/desktop.ts";
import { declareDoctor } from "./commands/doctor.ts";
import { declareExec } from "./commands/exec.ts";
import { declareHub } from "./commands/hub.ts";
import { declareInstall } from "./commands/install.ts";
import { declareJobs } from "./commands/jobs.ts";
import { declareJoin } from "./commands/join.ts";
import { declareLaunch } from "./commands/launch.ts";
import { declareMachines } from "./commands/machines.ts";
import { declareMcpServer } from "./commands/mcp-server.ts";
import { declareMcp } from "./commands/mcp.ts";
import { declareNotify } from "./commands/notify.ts";
import { declarePlugin } from "./commands/plugin.ts";
import { declarePolicy } from "./commands/policy.ts";
import { declareProvider } from "./commands/provider.ts";
import { declareResident } from "./commands/resident.ts";
import { declareServe } from "./commands/serve.ts";
import { declareSkill } from "./commands/skill.ts";
import { declareSnapshot } from "./commands/snapshot.ts";
import { declareTools } from "./commands/tools.ts";
import { declareTransfer } from "./commands/transfer.ts";
import { declareTray } from "./commands/tray.ts";
import { declareUndo } from "./commands/undo.ts";
import { declareWorkspace } from "./commands/workspace.ts";
import { createRoot } from "./declare.ts";

const SECTIONS = {
  "On the agent's machine:": [
    declareAdd,
    declareMachines,
    declareLaunch,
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
    declareResident,
  ],
  "On the workspace machine:": [
    declareJoin,
    declareServe,
    declareTray,
    declareWorkspace,
    declarePolicy,
    declareNotify,
    declareBrowser,
    declareDesktop,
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

export function createProgram(): Command {
  const program = createRoot();
  for (const [heading, declarations] of Object.entries(SECTIONS)) {
    program.commandsGroup(heading);
    for (const declare of declarations) declare(program);
  }
  return program;
}
