/** The least time between two openings, so that an agent cannot fill the browser with tabs. */
export const OPEN_GAP_MS = 30_000;

/** Opens the window for a question that nothing else would show, as on a desktop with no tray. */
export class WindowOpener {
  private told = new Set<string>();
  private waiting: string[] = [];
  private gap: NodeJS.Timeout | undefined;

  constructor(
    private readonly isSeen: () => boolean,
    private readonly open: () => void,
  ) {}

  see(waiting: string[]): void {
    this.waiting = waiting;
    if (waiting.every((id) => this.told.has(id))) return;
    if (!this.isSeen()) {
      if (this.gap) return;
      this.open();
      this.gap = setTimeout(() => {
        this.gap = undefined;
        this.see(this.waiting);
      }, OPEN_GAP_MS);
    }
    this.told = new Set(waiting);
  }

  close(): void {
    clearTimeout(this.gap);
  }
}
