import type { Witness } from "@tool-host/core";

/** Looking for what a command left running reads the process table, so a run of short commands shares one look. */
const FIRST_LOOK_MS = 20;
const LATER_LOOK_MS = 500;

/** Tells a witness for how long anything of one lease runs, including what its commands leave running. */
export class Activity {
  private running = 0;
  private timer: NodeJS.Timeout | undefined;
  private leftover: ReturnType<Witness["enter"]> | undefined;
  private isLookDue = false;
  private isClosed = false;

  constructor(
    private readonly witness: Witness | undefined,
    private readonly anyRuns: () => Promise<boolean>,
  ) {}

  /** Comes before a process is started. Resolves to what must be called when that has ended. */
  async begin(): Promise<(mayHaveLeft: boolean) => void> {
    this.running++;
    clearTimeout(this.timer);
    const leave = await this.witness?.enter("unsure");
    return (mayHaveLeft) => {
      void leave?.();
      this.isLookDue ||= mayHaveLeft;
      if (--this.running === 0 && this.isLookDue) this.lookIn(FIRST_LOOK_MS);
    };
  }

  /** Comes after all processes have been ended. */
  close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    return this.release();
  }

  private lookIn(ms: number): void {
    clearTimeout(this.timer);
    if (this.witness && !this.isClosed) this.timer = setTimeout(() => void this.look(), ms).unref();
  }

  private async look(): Promise<void> {
    const anyRuns = await this.anyRuns().catch(() => false);
    if (this.running > 0 || this.isClosed) return;
    this.isLookDue = anyRuns;
    if (!anyRuns) return this.release();
    this.leftover ??= this.witness?.enter("leftover");
    this.lookIn(LATER_LOOK_MS);
  }

  private async release(): Promise<void> {
    const { leftover } = this;
    this.leftover = undefined;
    await (
      await leftover
    )?.();
  }
}
