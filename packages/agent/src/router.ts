import { unaskedReader } from "@tool-host/capabilities";
import {
  type AgentEnvironment,
  type AgentService,
  type Caller,
  type Fact,
  type HostLease,
  isBlank,
  normalizeInput,
  parseInput,
  type Place,
  PlacedError,
  type Question,
  type Registry,
  SHARED_GROUP,
  timeLimited,
  type Tool,
} from "@tool-host/core";
import {
  abortError,
  onAbort,
  type Outcome,
  type PipeEnd,
  randomId,
  type Result,
  suggest,
  throwIfAborted,
  toFailure,
  ToolHostError,
  unlessAborted,
  visible,
} from "@tool-host/protocol";
import { splitMcpToolName } from "@tool-host/system";
import { groupOf, listIn } from "./groups/target.ts";
import { HookedCall, type Hooks } from "./hooks.ts";
import type {
  ApprovalHandler,
  CallOptions,
  Conversation,
  ConversationOptions,
  ToolInfo,
} from "./interface.ts";
import type { LocalPlace } from "./local-place.ts";
import type { AgentState } from "./machines/agent-state.ts";
import type { Directory } from "./machines/directory.ts";
import type { McpServers } from "./mcp-servers/servers.ts";
import { instructionsText } from "./place-text.ts";
import { isOfMcpServer, type OfferedTool, offeredTools, offersBeside } from "./remote/offered-tools.ts";
import { RemotePlace } from "./remote/remote-place.ts";
import type { Remotes } from "./remote/remotes.ts";
import { anyMachineShares } from "./remote/sharing-marks.ts";
import { Route } from "./route.ts";
import type { Stopwatch } from "./stopwatch.ts";
import { settleTarget, takeLocalTarget, takesTarget, takeTarget } from "./target-argument.ts";
import { describeTool } from "./tool-info.ts";
import { callTool, meantCall, unwrapCall } from "./tools/call-tool.ts";
import { type RouterTool, suitsRemoteOnly } from "./tools/routing.ts";
import { isSearchName, toolSearch, toolSearchFor } from "./tools/tool-search.ts";

/** What all conversations of one agent share. */
export interface RouterEnvironment extends AgentEnvironment {
  state: AgentState;
  local: LocalPlace;
  tools: Registry<Tool | RouterTool>;
  /** The built-in tools that are deferred, since with them a model's list would be too long. */
  crowdedOut: () => readonly (Tool | RouterTool)[];
  remotes: Remotes;
  directory: Directory;
  hooks: Hooks;
  mcpServers: McpServers;
  services: readonly AgentService[];
  onApproval: ApprovalHandler | undefined;
  /** Aborts when the agent is closed. */
  closed: AbortSignal;
  /** Where each recent terminal, or whatever else a tool's `handle` names, lives. */
  homes: Map<string, Place>;
}

type TimedOptions = CallOptions & { stopwatch?: Stopwatch };

const REMEMBERED_HANDLES = 4096;
/** How much of a model's list hosts may fill between them. It finds their other tools with ToolSearch. */
const LISTED_OFFER_CHARACTERS = 32 * 1024;

/** How long a workspace's instructions may keep a result waiting. */
const INSTRUCTIONS_MS = 5_000;

const handleIn = ({ handle }: Tool | RouterTool, fields: Record<string, unknown>) =>
  handle !== undefined && typeof fields[handle] === "string" ? `${handle}:${fields[handle]}` : undefined;

const canPlan = (tool: Tool | RouterTool) => tool.readOnly || "onlyReads" in tool;

const planMode = (what: string) =>
  new ToolHostError(
    "PlanMode",
    `${what} can change things, and this conversation is in plan mode. Describe the change instead.`,
  );

function localQuestion(
  { name }: RouterTool,
  args: Question["arguments"],
  part: Fact,
  place: Place,
): Question {
  const reason = visible(`this session works only on ${place.label}`);
  const text = `Approval is needed to use the agent's own machine: ${reason}`;
  return {
    tool: name,
    summary: visible(part.en),
    reasons: [reason],
    grounds: [{ effect: part.code, code: "remote-only", text }],
    arguments: args,
  };
}

/** A caller's own callbacks may throw, which must neither break the call nor count as a yes. */
function callerOf(signal: AbortSignal, { onProgress, onApproval, stopwatch }: TimedOptions): Caller {
  return {
    signal,
    stopwatch,
    progress: (update) =>
      void Promise.resolve(update)
        .then(onProgress)
        .catch(() => undefined),
    ask: (request, withdrawn) =>
      Promise.resolve()
        .then(() => onApproval?.(request, { signal: withdrawn }))
        .then(
          (answer) => answer === true,
          () => false,
        ),
  };
}

/** One conversation: it picks the tool and the place for each call. */
export class Router implements Conversation {
  readonly id = randomId(8);
  readonly routing: Route;
  /** The hosts' tools, as listeners were last told of them. */
  private announced: Tool[] = [];

  constructor(
    private readonly agent: RouterEnvironment,
    private readonly options: ConversationOptions,
  ) {
    this.routing = new Route(
      agent.local,
      agent.remotes,
      options.route === undefined ? "local" : options.route,
    );
  }

  get route(): string | null {
    return this.routing.target;
  }

  get plan(): boolean {
    return this.options.plan ?? false;
  }

  set plan(on: boolean) {
    this.options.plan = on;
  }

  /** From now on, results are sized for a model. */
  serveModel(): void {
    this.options.forModel = true;
  }

  private get isRemoteOnly(): boolean {
    return this.agent.directory.reach.only !== undefined;
  }

  private hasGroup(group: string): boolean {
    return this.options.groups?.includes(group) ?? true;
  }

  /** Plan mode offers no tool of a shared server. */
  private get mayUseServers(): boolean {
    return this.hasGroup(SHARED_GROUP) && !this.plan;
  }

  /** `once` is for a client that may never ask again. */
  tools({ once = false } = {}): ToolInfo[] {
    for (const service of this.agent.services) service.updateTools?.();
    const { plan, isRemoteOnly } = this;
    const describe = (tool: Parameters<typeof describeTool>[0]) => describeTool(tool, isRemoteOnly);
    // Groups that were chosen without `search`, as an API key's may be, keep their list as the program grows.
    const crowdedOut = this.hasGroup(toolSearch.group) ? this.agent.crowdedOut() : [];
    const tools = this.agent.tools
      .list(this.options.groups)
      .filter((tool) => (!plan || canPlan(tool)) && (!isRemoteOnly || suitsRemoteOnly(tool)))
      .map((tool) => ({ ...describe(tool), ...(crowdedOut.includes(tool) && { deferred: true }) }))
      .concat(this.describeOffers());
    const deferred = tools.filter((tool) => tool.deferred);
    // A machine that has not been reached yet may have tools to search for.
    if (deferred.length === 0 && !(once && this.mayUseServers && anyMachineShares(this.agent.state)))
      return tools;
    // In plan mode CallTool can reach nothing that changes anything.
    return [...tools, ...[toolSearchFor(deferred), { ...callTool, readOnly: plan }].map(describe)];
  }

  /** Where a call of a tool that can run remotely is bound for, as far as that is known before it is made. */
  destinationOf(called: string, given: Record<string, unknown>): string | null {
    const { name, input } = meantCall(called, given);
    const target = listIn(input.target) ?? input.target;
    if (typeof target === "string" && !isBlank(target)) return target === "remote" ? this.route : target;
    return this.homeOf(this.agent.tools.find(name), input)?.target ?? this.route;
  }

  call(name: string, input: object = {}, options: CallOptions = {}): Promise<Result> {
    return this.stream(name, input, undefined, options);
  }

  /** As `call`. With a pipe it also reaches the tools that only the product calls. */
  async stream(
    name: string,
    input: unknown,
    pipe: PipeEnd | undefined,
    options: TimedOptions = {},
  ): Promise<Result> {
    const stop = new AbortController();
    const forget = [options.signal, this.agent.closed].map((signal) =>
      onAbort(signal, () => stop.abort(signal?.reason)),
    );
    const caller = callerOf(stop.signal, {
      ...options,
      onApproval: options.onApproval ?? this.agent.onApproval,
    });
    const hooks = new HookedCall(this.agent.hooks, stop.signal, this.agent.closed);
    const shown = await hooks.after(await this.dispatch(name, input, pipe, caller, hooks));
    if (options.stopwatch) options.stopwatch.hookMs = hooks.ms;
    for (const stopListening of forget) stopListening();
    this.announceOffers();
    return shown;
  }

  async refresh({ signal = this.agent.closed, onProgress }: CallOptions = {}): Promise<void> {
    const [{ services }, caller] = [this.agent, callerOf(signal, { onProgress })];
    const leases = this.routing.held.flatMap(({ liveLease }) => liveLease ?? []);
    await Promise.allSettled(
      leases.flatMap((lease) => services.flatMap((each) => each.refresh?.(lease, caller) ?? [])),
    );
  }

  /** What a model is told of a workspace's instructions. They are read within groups, hooks and policy, or only named. */
  async instructionsAt(place: RemotePlace, signal: AbortSignal): Promise<string> {
    const [path, tool] = [place.info.instructions, unaskedReader];
    if (path === undefined) return "";
    let read: Result | undefined;
    if (tool && this.hasGroup(tool.group)) {
      const [{ target, label }, input] = [place, { path }];
      await timeLimited(INSTRUCTIONS_MS, signal, async (limited) => {
        const hooks = new HookedCall(this.agent.hooks, limited, this.agent.closed);
        await hooks.before({
          tool: tool.actsAs ?? tool.name,
          input,
          target,
          place: label,
          conversationId: this.id,
        });
        const outcome = await unlessAborted(
          place.run({ ...callerOf(limited, {}), tool, input, forModel: true }),
          limited,
        );
        read = await hooks.after({ ...outcome, target });
      }).catch(() => undefined);
    }
    return instructionsText(place, path, read);
  }

  async close(): Promise<void> {
    await this.routing.disconnect(null, async () => {
      await Promise.all(this.agent.services.map(async (each) => each.release?.(this.id, { here: true })));
    });
    this.announceOffers();
  }

  /** This never rejects. */
  private async dispatch(
    called: string,
    given: unknown,
    pipe: PipeEnd | undefined,
    caller: Caller,
    hooks: HookedCall,
  ): Promise<Result> {
    const [{ signal }, { agent }] = [caller, this];
    const { directory, services } = agent;
    let target = this.route ?? "local";
    try {
      throwIfAborted(signal);
      const inner = unwrapCall(called, given);
      const { name } = inner;
      for (const service of services) service.updateTools?.(name);
      // Only a model sends placeholders. A program's empty variable must not come to mean this machine.
      const isMeant = (typed: string) => !this.options.forModel || directory.isNamed(typed);
      const input = settleTarget(agent.tools.find(name), inner.input, inner.target, isMeant);
      const offer =
        this.mayBeOffered(name) && !this.isOfOwnServer(name)
          ? await this.findOffer(name, input, signal)
          : undefined;
      const tool = offer?.tool ?? this.choose(name, pipe);
      if (this.plan && !canPlan(tool)) throw planMode(tool.name);
      const group = await groupOf(tool, input, this.routing);
      if (group) {
        target = group.list;
        const { callGroup } = await import("./groups/index.ts");
        const call = (own: object, options: CallOptions) => this.stream(name, own, undefined, options);
        return await callGroup({ ...group, tool, directory, call }, caller);
      }
      if (!takesTarget(tool)) target = "local";
      const { target: named, rest } = takesTarget(tool) ? takeTarget(input) : takeLocalTarget(tool, input);
      if (named !== undefined && named !== "remote") target = named;
      const args = normalizeInput(tool, rest);
      const parsed = parseInput(tool, args); // A host checks again. This saves it a lease and a round trip.
      if (this.plan && tool.onlyReads?.(args) === false) throw planMode(`This call of ${tool.name}`);

      const { reach } = directory;
      const asksForLocal = this.isRemoteOnly && "localPart" in tool;
      /** Called once, when the call's place is found. */
      const admit = async (place: Place) => {
        if (place === agent.local && !("placeless" in tool && tool.placeless))
          reach.requireLocal(`This call of ${tool.name}`);
        await hooks.before({
          tool: tool.actsAs ?? tool.name,
          input: tool.hookInput?.(args) ?? args,
          target: place.target,
          place: place.label,
          conversationId: this.id,
        });
        const localPart = asksForLocal && tool.localPart?.(parsed);
        if (localPart) await agent.local.ask(localQuestion(tool, args, localPart, place), caller);
      };
      // A hook may keep arguments from leaving this machine, and it has not seen these yet.
      const intend = (call: { tool: { name: string }; input: unknown }) => ({
        tool: call.tool.name,
        get input() {
          return agent.hooks.list().some((hook) => hook.before !== undefined) ? null : call.input;
        },
      });
      if (!("plan" in tool)) {
        if (!tool.admitsItself) await admit(agent.local);
        // If the route's place cannot be reached, the search goes without its tools.
        if (tool === toolSearch && this.mayUseServers)
          await this.routing.resolve(undefined, signal).catch(() => throwIfAborted(signal));
        const output = await tool.run(parsed, {
          ...caller,
          conversationId: this.id,
          route: this.routing,
          intended: tool.hostCall && intend(tool.hostCall(parsed)),
          agent,
          directory,
          services,
          requireLocal: (what) => (asksForLocal ? undefined : reach.requireLocal(what)),
          target: named,
          tools: () => this.tools(),
          offersAt: (place) => this.offersAt(place),
          instructionsAt: (place) => this.instructionsAt(place, signal),
          admit,
        });
        return { ok: true, ...output, target: output.target ?? target };
      }
      const home = named === undefined ? this.homeOf(tool, args) : undefined;
      const sent = offer?.tool.original ?? tool;
      const intended = intend({ tool: sent, input: args });
      const place = offer?.place ?? home ?? (await this.routing.resolve(named, signal, intended));
      target = place.target;
      await admit(place);
      const before = (lease: HostLease) => {
        // The lease may be a new one, of a host that has since changed the tool.
        if (offer && this.plan && !offeredTools(lease.info).find((each) => each.name === sent.name)?.readOnly)
          throw planMode(name);
        const work = services.flatMap((service) => service.beforeCall?.(lease, caller) ?? []);
        return work.length > 0 ? Promise.all(work) : undefined;
      };
      const call = { ...caller, tool: sent, input: args, pipe, before, forModel: this.options.forModel };
      return this.conclude(tool, place, await place.run(call));
    } catch (error) {
      const cause = signal.aborted && !(error instanceof ToolHostError) ? abortError(signal) : error;
      if (error instanceof PlacedError) target = error.target;
      return { ok: false, target, error: toFailure(cause) };
    } finally {
      pipe?.close();
    }
  }

  /**
   * A name stays the agent's while its tool is away, as when a plugin is broken or a server has not started: a call that
   * is meant for it must not go to a host. Case is ignored, since to a reader `readFile` is ReadFile.
   */
  private mayBeOffered(name: string): boolean {
    return !isSearchName(name) && !this.agent.tools.hasHad(name) && this.hasGroup(SHARED_GROUP);
  }

  /** While the list of servers is damaged, any name of that form may be. */
  private isOfOwnServer(name: string): boolean {
    const server = splitMcpToolName(name)?.server.toLowerCase();
    return server !== undefined && (this.agent.mcpServers.names()?.includes(server) ?? true);
  }

  /** What a host adds to this conversation. */
  private offersAt({ info, machineName }: RemotePlace): OfferedTool[] {
    return offersBeside(info, machineName, () => this.agent.mcpServers.names()).filter(({ name }) =>
      this.mayBeOffered(name),
    );
  }

  /** Those of the route's place come first. */
  private offers(): Tool[] {
    return this.routing.held.flatMap((place) => this.offersAt(place));
  }

  /** Of several tools with one name the first is shown, and as read-only only if all are. */
  private describeOffers(): ToolInfo[] {
    const listed = new Map<string, ToolInfo>();
    let characters = 0;
    for (const tool of this.offers().filter((each) => !this.plan || canPlan(each))) {
      const first = listed.get(tool.name);
      if (first) first.readOnly &&= tool.readOnly;
      else {
        const info = describeTool(tool, this.isRemoteOnly);
        const deferred =
          isOfMcpServer(tool) || (characters += JSON.stringify(info).length) > LISTED_OFFER_CHARACTERS;
        listed.set(tool.name, { ...info, deferred });
      }
    }
    return [...listed.values()];
  }

  private announceOffers(): void {
    const [before, now] = [this.announced, this.offers()];
    this.announced = now;
    if (now.length !== before.length || now.some((tool, at) => tool !== before[at]))
      this.agent.tools.changed();
  }

  /** The tool as the call's own destination describes it, since two hosts may mean different things by one name. */
  private async findOffer(name: string, input: unknown, signal: AbortSignal) {
    const isListed = this.offers().some((tool) => tool.name === name);
    const { target } = takeTarget(input);
    let place: Place;
    try {
      place = await this.routing.resolve(target, signal);
    } catch (error) {
      const isNoPlace = target !== undefined && !(error instanceof PlacedError) && !signal.aborted;
      if (isNoPlace && error instanceof ToolHostError && splitMcpToolName(name))
        throw new ToolHostError(
          error.code,
          `${error.message} If the tool has a target of its own, give that as target_.`,
        );
      if (isListed || signal.aborted) throw error;
      // A name that no host has offered is most likely mistyped.
      if (!(error instanceof PlacedError)) return undefined;
      const names = this.tools().map((tool) => tool.name);
      const problem = `There is no tool ${name} here, and the host could not be asked for its own (${error.message})`;
      throw new ToolHostError("ToolNotFound", `${problem}. ${suggest(name.slice(0, 64), names)}`);
    }
    const tool = place instanceof RemotePlace && this.offersAt(place).find((each) => each.name === name);
    if (tool) return { tool, place };
    if (!isListed && place instanceof RemotePlace && splitMcpToolName(name)) {
      const names = this.offersAt(place).map((each) => each.name);
      const problem = `${place.label} offers no tool ${name}. One that has changed is withheld until its owner accepts that.`;
      const next = names.length > 0 ? ` ${suggest(name.slice(0, 64), names)}` : "";
      throw new PlacedError(place.target, toFailure(new ToolHostError("ToolNotFound", problem + next)));
    }
    if (!isListed) return undefined;
    const others = this.routing.held.filter((each) => this.offersAt(each).some((one) => one.name === name));
    const next = `Give a target that has it: ${others.map(({ label }) => label).join(", ")}.`;
    const missing = new ToolHostError("ToolNotFound", `${place.label} has no tool ${name}. ${next}`);
    throw new PlacedError(place.target, toFailure(missing));
  }

  private homeOf(tool: Tool | RouterTool | undefined, args: Record<string, unknown>): Place | undefined {
    return tool && this.agent.homes.get(handleIn(tool, args) ?? "");
  }

  private choose(name: string, pipe: PipeEnd | undefined): Tool | RouterTool {
    // It shows only what the conversation may use, so no group has to allow it.
    if (name === toolSearch.name) return toolSearch;
    const tool = this.agent.tools.get(name, this.options.groups);
    if (tool.actsAs !== undefined && !pipe)
      throw new ToolHostError("ToolNotFound", `There is no tool ${name} here. Did you mean ${tool.actsAs}?`);
    return tool;
  }

  private conclude(tool: Tool, place: Place, outcome: Outcome): Result {
    const { target, label } = place;
    if (!outcome.ok) {
      const message = target === "local" ? outcome.error.message : `${label}: ${outcome.error.message}`;
      return { ok: false, target, error: { ...outcome.error, message } };
    }
    const [{ homes }, handle] = [this.agent, handleIn(tool, outcome.data)];
    // The first place to name a terminal keeps it, so that one machine cannot draw in what is typed for another.
    if (handle !== undefined && !homes.has(handle)) homes.set(handle, place);
    for (const oldest of homes.keys()) if (homes.size <= REMEMBERED_HANDLES || !homes.delete(oldest)) break;
    return { ...outcome, target };
  }
}
