import { type FSWatcher, watch } from "node:fs";
import { clipped, type Mode, type Rule } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import type { LeaseProgram } from "../owner/control.ts";
import { STOP_REASONS } from "@tool-host/system";
import { endJobs } from "../owner/jobs.ts";
import { endJobsAfter, exposureTo, folderOfJob, isNewBlock, outgrownBy } from "../owner/running.ts";
import type { HostState } from "../state/host-state.ts";
import type { Lease } from "./lease.ts";
import type { Leases } from "./leases.ts";

/** Enough to tell a command by. */
const SHOWN_NAME_CHARS = 300;
/** An editor may save a file in several steps. */
const SETTLE_MS = 100;

const folderOf = ({ pairing, context }: Lease) => ({ pairingId: pairing.pairingId, root: context.root });

/** Ends what runs with more access than the modes and rules now give, however those were changed. */
export class ExcessAccess {
  /** As they were last seen. */
  private modes = new Map<string, Mode>();
  private rules: Rule[] | undefined;
  private ending = Promise.resolve();
  private watchers: FSWatcher[] = [];
  private settling: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly state: HostState,
    private readonly leases: Leases,
    private readonly inBackground: (work: Promise<unknown>) => void,
  ) {}

  /** All that runs under a lease, so that the owner can be told what a change would end. */
  async programs(): Promise<LeaseProgram[]> {
    const lists = this.leases.all().map(async (lease) =>
      (await lease.context.programs()).map(({ name, ...program }) => ({
        ...folderOf(lease),
        ...program,
        name: name && clipped(name, SHOWN_NAME_CHARS),
      })),
    );
    return (await Promise.all(lists)).flat();
  }

  /** Resolves once all is over, also what an earlier look is still ending. */
  lookAgain(): Promise<void> {
    this.watchFiles();
    return this.catchUp();
  }

  /** Comes before anything starts, so that what is started under a change is not ended by it. */
  catchUp(): Promise<void> {
    const ends = [...(orUndefined(() => this.followModes()) ?? []), ...this.followRules()];
    for (const end of ends) this.inBackground(end);
    if (ends.length > 0) this.ending = Promise.allSettled([this.ending, ...ends]).then(() => undefined);
    return this.ending;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.settling);
    this.watchFiles();
  }

  /**
   * So that an edit by hand holds at once. A watch ends with the file that a save replaces, so each look begins new ones.
   * Their folder is not watched, since every call writes to the audit log there.
   */
  private watchFiles(): void {
    const onChange = () => {
      clearTimeout(this.settling);
      this.settling = setTimeout(() => void this.lookAgain(), SETTLE_MS).unref();
    };
    for (const watcher of this.watchers) watcher.close();
    const files = this.isClosed ? [] : [this.state.pairings, this.state.policy];
    this.watchers = files.flatMap(
      ({ path }) =>
        orUndefined(() => watch(path, { persistent: false }, onChange).on("error", onChange)) ?? [],
    );
  }

  private followModes(): Promise<void>[] {
    const [earlier, pairings] = [this.modes, this.state.livePairings()];
    this.modes = new Map(pairings.map(({ pairingId, mode }) => [pairingId, mode]));
    return pairings.flatMap(({ pairingId, mode }) => {
      if (earlier.get(pairingId) === mode) return [];
      const before = { pairingId, mode: earlier.get(pairingId) ?? mode };
      const which = outgrownBy(this.state, before.mode, mode);
      if (!which) return [];
      const programs = this.leases
        .of(pairingId)
        .map(({ context }) => context.endPrograms(which, STOP_REASONS["mode-changed"].reason));
      return [...programs, endJobsAfter(this.state, before, mode)];
    });
  }

  private followRules(): Promise<void>[] {
    const { state, rules: earlier } = this;
    // Nothing starts while the rules cannot be read, and they are compared once they can.
    const rules = (this.rules = orUndefined(() => state.rules()) ?? earlier);
    if (!rules || !earlier || rules === earlier) return [];
    return rules.flatMap((rule) => (isNewBlock(rule, earlier) ? this.endShowing(rule, earlier) : []));
  }

  private async endShowing(rule: Rule, earlier: Rule[]): Promise<void> {
    const [{ state }, leases] = [this, this.leases.all()];
    const jobs = state.jobs.stored(({ confined, ending }) => confined && !ending);
    const shows = await exposureTo(state, rule, earlier, [...leases.map(folderOf), ...jobs.map(folderOfJob)]);
    await Promise.all([
      ...leases
        .filter((lease) => shows(folderOf(lease)))
        .map(({ context }) => context.endPrograms("confined", STOP_REASONS["rules-changed"].reason)),
      endJobs(state, (job) => job.confined && shows(folderOfJob(job)), "rules-changed"),
    ]);
  }
}
