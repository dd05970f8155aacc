import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Config, processMark } from "@tool-host/platform";
import { type Allowance, ToolHostError } from "@tool-host/protocol";
import type { Words } from "./fact.ts";
import {
  locate,
  type Located,
  type LocateOptions,
  type PrivateTmp,
  privateTmps,
  realPath,
} from "./paths/locate.ts";
import type { PolicyContext } from "./policy/effect.ts";

/** The owner's policy for one lease, read afresh at each question. */
export interface LivePolicy {
  /** Throws when everything is denied. */
  policy(): PolicyContext;
  /** Whether programs belong in a sandbox, and there is one. This is known even if the rules cannot be read. */
  confines(): boolean;
}

/** Which of a lease's programs are meant, by whether they run in the sandbox. */
export type ProgramFilter = "all" | "confined" | "unconfined";

export const isAmong = (which: ProgramFilter | undefined, confined: boolean) =>
  which === "all" || which === (confined ? "confined" : "unconfined");

/** Something that runs for an agent, as the owner is told of it before it is ended. */
export interface RunningProgram {
  /** What sort of thing it is, unless it is a command. */
  what?: Words;
  /** Its command line, or its name. */
  name?: string;
  confined: boolean;
}

/** Something that lives as long as a lease, such as its terminals. */
export interface Resource {
  /** On a host, when the policy may have changed. Whatever works on between calls ends here what is no longer allowed. */
  policyChanged?(now: LivePolicy): Promise<void>;
  /** On a host, when the owner has taken back access that these programs have. `why` reads as in "the owner ended it". */
  endPrograms?(which: ProgramFilter, why: string): Promise<void>;
  /** What `endPrograms` would end, apart from the commands that the lease shows as running. */
  programs?(): RunningProgram[] | Promise<RunningProgram[]>;
  /** Called before any resource is closed, while processes still run. It must be brief. */
  windDown?(): Promise<void>;
  close(): Promise<void>;
}

/** What the leases of one pairing share. */
export interface Allowances {
  /** How many commands run. */
  terminals: Allowance;
  /** Bytes of heap. */
  memory: Allowance;
  /** Bytes in output files. */
  spill: Allowance;
}

/** Learns when the agent's processes run, so that undo can tell their changes from the owner's. None of it rejects. */
export interface Witness {
  /**
   * Resolves once all earlier changes are accounted for, to a function that says when the process is done. `command`: a
   * call waits for it. `unsure`: it runs beside the owner. `leftover`: as that, and it has run since the last one ended.
   */
  enter(how: "command" | "unsure" | "leftover"): Promise<() => Promise<void>>;
  /** A job has been started. It runs beside the owner until it ends. */
  followJobs(): void;
}

/** Whom a lease is for. What outlives it, such as a job, stays theirs. */
export interface LeaseHolder {
  /** A pairing's id, or `local` on the agent's machine. */
  holder: string;
  /** The API key that the lease is for, if any. */
  keyId?: string;
  agent: string;
  workspace: string;
}

export interface LeaseOptions {
  workspace: string;
  /** The folder that holds every lease's own folder. */
  leasesFolder: string;
  config: Config;
  /** The lease ends with its one call, so that call can leave nothing to come back to. */
  oneCall?: boolean;
  holder?: LeaseHolder;
  /** What outlives the lease and is shared with others, such as the store of jobs. */
  services?: readonly object[];
  allowances?: Allowances;
  witness?: Witness;
  /** The lease's temporary folder, for as long as its commands run in a sandbox. */
  privateTmp?: (lease: LeaseContext) => PrivateTmp | undefined;
}

export const temporaryFolderIn = (leaseFolder: string) => join(leaseFolder, "sandbox");

/** A workspace as one lease sees it, with everything that ends when the lease does. */
export class LeaseContext {
  /** The workspace's real path. */
  readonly root: string;
  readonly config: Config;
  readonly oneCall: boolean;
  readonly holder: LeaseHolder | undefined;
  readonly allowances: Allowances | undefined;
  readonly witness: Witness | undefined;
  /** The folder of this side's state, for what outlasts the lease. */
  readonly sideFolder: string;
  /** For records of what to clean up should this process be killed. Whoever writes there first makes it. */
  readonly folder: string;
  /** For long output, which this lease's file tools can read. Made by whoever writes there first. */
  readonly spillFolder: string;
  /** What this lease's sandboxes have for `/tmp`. File tools can reach no other part of the state folder than these two. */
  readonly temporaryFolder: string;
  /** The command lines that are running now, for the owner to see. Only those of programs have `confined`. */
  readonly running = new Set<{ line: string; confined?: boolean }>();

  private readonly services: readonly object[];
  private readonly resources = new Map<unknown, Resource>();
  private readonly privateTmp: LeaseOptions["privateTmp"];
  private closing: Promise<void> | undefined;

  constructor(options: LeaseOptions) {
    this.root = realPath(options.workspace);
    this.config = options.config;
    this.oneCall = options.oneCall ?? false;
    this.holder = options.holder;
    this.services = options.services ?? [];
    this.allowances = options.allowances;
    this.witness = options.witness;
    this.folder = join(realPath(options.leasesFolder), `${processMark()}-${randomBytes(4).toString("hex")}`);
    this.sideFolder = dirname(options.leasesFolder);
    this.spillFolder = join(this.folder, "spill");
    this.temporaryFolder = temporaryFolderIn(this.folder);
    this.privateTmp = options.privateTmp;
  }

  locate(path: string, options?: LocateOptions): Located {
    const tmp = (options?.inSandbox ?? !this.oneCall) ? this.privateTmp?.(this) : undefined;
    if (tmp && !this.closing) privateTmps.set(tmp.folder, tmp);
    return locate(this.root, path, options, tmp);
  }

  showRunning(line: string, exit: Promise<unknown>, confined?: boolean): void {
    const command = { line, confined };
    const forget = () => this.running.delete(command);
    this.running.add(command);
    void exit.then(forget, forget);
  }

  /** This lease's one instance of `Kind`, made on first use. */
  use<T extends Resource>(Kind: new (lease: LeaseContext) => T): T {
    if (this.closing) throw new ToolHostError("LeaseLost", "The lease has ended. Connect again.");
    if (!this.resources.has(Kind)) this.resources.set(Kind, new Kind(this));
    return this.resources.get(Kind) as T;
  }

  /** As `use`, if it has been used. */
  peek<T extends Resource>(Kind: new (lease: LeaseContext) => T): T | undefined {
    return this.resources.get(Kind) as T | undefined;
  }

  service<T>(Kind: abstract new (...given: never[]) => T): T | undefined {
    return this.services.find((each): each is T & object => each instanceof Kind);
  }

  async policyChanged(now: LivePolicy): Promise<void> {
    await Promise.all([...this.resources.values()].flatMap((each) => each.policyChanged?.(now) ?? []));
  }

  async programs(): Promise<RunningProgram[]> {
    const commands = [...this.running].flatMap(({ line, confined }) =>
      confined === undefined ? [] : { name: line, confined },
    );
    const others = await Promise.all(
      [...this.resources.values()].map(async (each) => each.programs?.() ?? []),
    );
    return [...commands, ...others.flat()];
  }

  async endPrograms(which: ProgramFilter, why: string): Promise<void> {
    await Promise.all([...this.resources.values()].flatMap((each) => each.endPrograms?.(which, why) ?? []));
  }

  close(): Promise<void> {
    return (this.closing ??= this.closeAll([...this.resources.values()]));
  }

  private async closeAll(resources: Resource[]): Promise<void> {
    const winding = resources.flatMap((each) => each.windDown?.() ?? []);
    if (winding.length > 0) await Promise.allSettled(winding);
    await Promise.allSettled(resources.map((each) => each.close()));
    privateTmps.delete(this.temporaryFolder);
    await rm(this.folder, { recursive: true, force: true });
  }
}
