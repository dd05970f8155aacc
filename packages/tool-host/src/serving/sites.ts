// The owner's say over the sites that are reached under a lease, and by jobs, whose supervisors ask here.
import {
  LeaseContext,
  type PolicyContext,
  type Site,
  type SiteAuthorizer,
  siteQuestion,
  type Waiting,
} from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import type { JobSiteRequest } from "@tool-host/system";
import { type Asker, askOwner } from "./ask-owner.ts";
import type { Lease, LeaseHost } from "./lease.ts";
import type { PairingQuotas } from "./quotas.ts";

interface Command {
  tool: string;
  /** With its secrets masked. Absent where the tool itself reaches the site. */
  command?: string;
}

function ask(
  host: LeaseHost,
  asker: Asker & Command,
  [site, policy]: [Site, PolicyContext],
  signal: AbortSignal,
  onPosted?: (waiting: Waiting) => void,
): Promise<string> {
  host.pause.refuseIfOn();
  const question = siteQuestion(site, asker.tool, asker.command, policy);
  return askOwner(host, asker, question, signal, onPosted).then(({ by }) => by);
}

/** Only a `command` raises questions. A plugin or a language server reaches what is allowed already. */
export function leaseSites(
  host: LeaseHost,
  lease: Lease,
  command: Command | undefined,
  announce: (waiting: Waiting) => void,
): SiteAuthorizer {
  const { pairing, workspace, context, quota } = lease;
  // A visit that ends with its one command has nothing to add to a plain yes.
  const asker = { pairing, workspaceId: workspace.id, granted: context.oneCall ? undefined : lease.granted };
  return {
    judge: (site) => host.state.judgeSite(pairing.pairingId, site, lease.granted),
    ask:
      command &&
      (async (site, signal, onPosted) =>
        ask(host, { ...asker, ...command }, [site, lease.policy()], signal, (waiting) => {
          onPosted(waiting);
          announce(waiting);
        })),
    record: (event) => quota.audit.appendOrCount(lease.attributed({ command: command?.command, ...event })),
  };
}

/** Whose job it is, and what it runs, is taken from its record. `onPosted` gets a question while it waits. */
export async function answerJob(
  host: LeaseHost,
  quotas: PairingQuotas,
  request: JobSiteRequest,
  signal: AbortSignal,
  onPosted: (waiting: Waiting) => void,
): Promise<unknown> {
  const { state } = host;
  const [job] = state.jobs.stored(({ id }) => id === request.jobId);
  if (!job) throw new ToolHostError("JobNotFound", "The job has been forgotten.");
  const { id: jobId, agent, workspace, command, root } = job;
  const pairing = state.pairing(job.holder);
  if (request.type === "record-site") {
    const entry = { ...request.event, agent, workspace, jobId, command };
    quotas.of(pairing.pairingId, agent).audit.appendOrCount(entry);
    return true;
  }
  if (request.type === "judge-site") return state.judgeSite(pairing.pairingId, request.site);
  const context = new LeaseContext({
    workspace: root,
    leasesFolder: state.leasesFolder,
    config: state.config,
  });
  const policy = state.policyContext(pairing, context);
  const asker = { pairing, workspaceId: workspace, tool: `job ${jobId}`, command };
  return ask(host, asker, [request.site, policy], signal, onPosted);
}
