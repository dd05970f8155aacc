import { statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { effectKinds, leaseServices, unaskedReader } from "@tool-host/capabilities";
import {
  type AgentPlace,
  type AgentService,
  ApprovalQueue,
  type Authorizer,
  type Caller,
  judgeSite,
  LeaseContext,
  type Question,
  realPath,
  type RoutedCall,
  type Rule,
  runCall,
  type SiteAuthorizer,
  siteQuestion,
  visitKey,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { farEndOf, type Outcome, type Pipe, toFailure, ToolHostError } from "@tool-host/protocol";
import {
  JobStore,
  type Journal,
  JournalRecorder,
  LocalVisits,
  sweepLeases,
  withHubs,
} from "@tool-host/system";
import type { AgentState } from "./machines/agent-state.ts";
import { skillFileTest } from "./skills/sources.ts";

export interface LocalOptions {
  workspace?: string;
  allowLocalCommands?: boolean;
  /** The process ends after its call, so that call can leave nothing to come back to. */
  oneCall?: boolean;
  /** A person typed the local paths, so they are not asked about. */
  typed?: boolean;
  /** The API key that this agent serves, which has jobs of its own. */
  keyId?: string;
}

const PERSON = "agent's person";

function chooseRoot(given: string | undefined): string | undefined {
  const root = realPath(resolve(expandHome(given ?? ".")));
  if (given === undefined) return root === dirname(root) || root === realPath(homedir()) ? undefined : root;
  if (statSync(root, { throwIfNoEntry: false })?.isDirectory()) return root;
  throw new ToolHostError(
    "WorkspaceNotFound",
    `${given} is not a folder. Name the local workspace's folder.`,
  );
}

/** The agent's own machine. Paths are judged as in `workspace` mode, and the agent's person answers. */
export class LocalPlace implements AgentPlace {
  readonly target = "local";
  readonly label = "local";
  readonly lease: LeaseContext | undefined;

  private readonly isTyped: boolean;
  private readonly isPluginFile: ((real: string) => boolean) | undefined;
  private readonly rules: Rule[];
  private readonly granted = new Set<string>();
  private readonly queue = new ApprovalQueue();
  private readonly visits: LocalVisits;
  private readonly swept: Promise<void>;

  constructor(
    private readonly state: AgentState,
    private readonly services: readonly AgentService[],
    { workspace, allowLocalCommands, oneCall, typed, keyId }: LocalOptions,
  ) {
    const { home, folder, leasesFolder, config, notify } = state;
    const root = chooseRoot(typed ? (workspace ?? ".") : workspace);
    if (root !== undefined) {
      const holder = { holder: "local", keyId, agent: "local", workspace: basename(root) };
      const jobs = new JobStore(home, folder, notify);
      this.lease = new LeaseContext({
        workspace: root,
        leasesFolder,
        config,
        oneCall,
        holder,
        services: [jobs, ...leaseServices],
      });
    }
    const allowed = allowLocalCommands ? ["exec", "lsp"] : [];
    this.rules = allowed.map((match) => ({ kind: "group", match, decision: "allow" }));
    this.isPluginFile = allowLocalCommands
      ? undefined
      : (real) => services.some((each) => each.runsFile?.(real));
    this.isTyped = typed === true;
    this.visits = new LocalVisits(folder, config);
    this.swept = sweepLeases(leasesFolder)
      .then(() => (oneCall ? undefined : this.visits.dropOld()))
      .catch(() => undefined);
  }

  /** The local workspace's real path, if there is one. */
  get root(): string | undefined {
    return this.lease?.root;
  }

  async run(call: RoutedCall): Promise<Outcome> {
    const pipe = call.pipe && farEndOf(call.pipe);
    try {
      return await this.runOn(pipe, call);
    } finally {
      pipe?.close();
      call.pipe?.close();
    }
  }

  async runOn(pipe: Pipe | undefined, call: RoutedCall): Promise<Outcome> {
    const { lease } = this;
    if (lease)
      return (await runCall({ ...call, lease, pipe, authorizer: this.authorizer(lease, call) })).outcome;
    const problem =
      "There is no local workspace, because this started in the home folder or a disk's root. Name one with --workspace.";
    return { ok: false, error: toFailure(new ToolHostError("WorkspaceNotFound", problem)) };
  }

  /** Resolves to who said yes, and rejects on any other end. */
  async ask(question: Question, call: Caller, signal = call.signal) {
    const [over, began] = [new AbortController(), performance.now()];
    const answer = this.queue.ask(question, {
      target: this.target,
      timeoutMs: this.state.config.get("approvalTimeoutSeconds") * 1000,
      signal,
      onPosted: (request) => {
        call.progress({
          kind: "approval",
          message: `Waiting for the person who drives the agent to approve: ${request.summary}`,
          detail: { approver: "agent" },
        });
        void call
          .ask(request, over.signal)
          .then((approved) => this.queue.answer(request.id, { approved, by: PERSON }));
      },
    });
    const { by } = await answer.finally(() => {
      over.abort();
      if (call.stopwatch) call.stopwatch.approvalMs += performance.now() - began;
    });
    return by;
  }

  async close(): Promise<void> {
    await Promise.all([this.lease?.close(), this.swept]);
    this.visits.close();
  }

  private authorizer({ root, spillFolder }: LeaseContext, call: RoutedCall): Authorizer {
    let journal: Journal | undefined;
    const authorizer: Authorizer = {
      reader: unaskedReader,
      recorder: (recording) =>
        new JournalRecorder(
          recording,
          () => (journal ??= this.visits.journalFor(root, { isTyped: this.isTyped })),
        ),
      policy: () => ({
        mode: this.isTyped ? "full" : "workspace",
        rules: this.rules,
        now: Date.now(),
        root,
        spillFolder,
        stateFolder: this.state.home,
        isSkillFile: skillFileTest(this.state),
        isPluginFile: this.isPluginFile,
        admits: (effect) => this.services.some((service) => service.admits?.(effect)),
        effectKinds,
      }),
      admit: async (effect, signal) => {
        for (const service of this.services) {
          const asking = service.admit?.(effect, (question) => authorizer.ask(question, signal));
          if (asking) return asking;
        }
        throw new ToolHostError("PolicyDenied", `Nobody here can approve ${effect.kind}.`);
      },
      ask: (question, signal) => this.ask(question, call, signal),
      ownSitesOf: (tool) => this.sitesOf(tool, authorizer),
    };
    return authorizer;
  }

  /** The person who answers owns this machine, and has no rules here. So their yes to a site lasts as long as the agent. */
  private sitesOf(tool: string, authorizer: Authorizer): SiteAuthorizer {
    const policy = () => ({ ...authorizer.policy(), granted: this.granted });
    const hubs = () => this.state.hubs.read().hubs.map(({ url }) => url);
    return {
      judge: async (site) => judgeSite(site, await withHubs(policy(), hubs(), site)),
      ask: async (site, signal) => {
        const question = siteQuestion(site, tool, undefined, policy());
        const by = await authorizer.ask(
          { ...question, summary: `${question.summary}, until this agent exits` },
          signal,
        );
        this.granted.add(visitKey(site));
        return by;
      },
    };
  }
}
