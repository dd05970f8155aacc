import { callsOf, type ModelCall, type TranscriptEntry } from "./transcript.ts";

/** Trimming begins at the first share of the window and goes down to the second, so that it seldom spoils a cache. */
const [FULL, ROOMY] = [0.8, 0.5];
/** Code and most languages take more than this a token. */
const BYTES_A_TOKEN = 3;
const IMAGE_BYTES = 1_600 * BYTES_A_TOKEN;
/** A result this short, such as an error or a confirmation, is worth its room. */
const SHORT_CHARACTERS = 300;

const TRIMMED =
  "[This output was removed to save room. The call is over: repeat it only if it changes nothing.]";
const DROPPED: TranscriptEntry = {
  kind: "note",
  text: "Earlier parts of this conversation were left out to save room.",
};

type Result = NonNullable<ModelCall["result"]>;

function withResults(entry: TranscriptEntry, change: (result: Result) => Result): TranscriptEntry {
  if (entry.kind !== "step") return entry;
  const parts = entry.parts.map((part) =>
    part.type === "call" && part.result ? { ...part, result: change(part.result) } : part,
  );
  return { ...entry, parts };
}

const trimmed = (result: Result): Result =>
  result.text.length > SHORT_CHARACTERS || result.images ? { ok: result.ok, text: TRIMMED } : result;

const blind = ({ images, ...result }: Result): Result =>
  images ? { ...result, text: `${result.text}\n[This model cannot be shown images.]` } : result;

function clipped(result: Result, bytes: number): Result {
  const whole = Buffer.from(result.text);
  const half = Math.max(SHORT_CHARACTERS, Math.floor(bytes / 2));
  if (whole.length <= 2 * half) return result;
  const gap = `\n[${whole.length - 2 * half} bytes were left out to save room. Ask for less at a time.]\n`;
  return {
    ...result,
    text: whole.toString("utf8", 0, half) + gap + whole.toString("utf8", whole.length - half),
  };
}

function bytesOf(entry: TranscriptEntry): number {
  if (entry.kind !== "step") return Buffer.byteLength(entry.text);
  return entry.parts.reduce((sum, part) => {
    if (part.type !== "call") return sum + Buffer.byteLength(part.text);
    const { id, name, arguments: written, result } = part;
    const images = (result?.images?.length ?? 0) * IMAGE_BYTES;
    return sum + Buffer.byteLength(id + name + written + (result?.text ?? "")) + images;
  }, 0);
}

/** Chooses what a model is sent of a conversation. The conversation itself stays whole. */
export class ContextWindow {
  /** Entries before these have lost their tool output, or are left out. */
  private trimmedBefore = 0;
  private droppedBefore = 0;
  private bytesAToken = BYTES_A_TOKEN;
  private tokens: number;
  private sentBytes = 0;
  private showsImages = true;
  private sentImages = false;

  constructor(private readonly givenTokens: number) {
    this.tokens = givenTokens;
  }

  /**
   * Old tool output goes first, then the middle of the newest results, and then the oldest entries. The latest prompt
   * always stays. `fixedBytes` is the size of the instructions and the tools.
   */
  fit(all: readonly TranscriptEntry[], fixedBytes: number) {
    const room = this.tokens * this.bytesAToken;
    const prompt = all.findLastIndex(({ kind }) => kind === "prompt");
    const newest = all.length - 1;
    const viewOf = (entry: TranscriptEntry, at: number) => {
      if (at < this.droppedBefore && at !== prompt) return undefined;
      if (at < this.trimmedBefore) return withResults(entry, trimmed);
      return this.showsImages ? entry : withResults(entry, blind);
    };
    const view = all.map(viewOf);
    const sizeAt = (at: number) => (view[at] ? bytesOf(view[at]) : 0);
    let size = view.reduce((sum, _, at) => sum + sizeAt(at), fixedBytes);
    const put = (at: number, entry: TranscriptEntry | undefined) => {
      size -= sizeAt(at);
      view[at] = entry;
      size += sizeAt(at);
    };
    const advance = (mark: "trimmedBefore" | "droppedBefore", isOver: () => boolean) => {
      for (const [at, entry] of all.slice(0, newest).entries()) {
        if (at < this[mark] || !isOver()) continue;
        this[mark] = at + 1;
        put(at, viewOf(entry, at));
      }
    };

    const before = size;
    if (size > FULL * room) advance("trimmedBefore", () => size > ROOMY * room);
    // One huge result must not cost the rest of the conversation its place.
    const share = Math.max(0, room - fixedBytes) * ROOMY;
    const last = view[newest];
    if (size > FULL * room && last) {
      const clip = (result: Result) => clipped(result, share / 2 / callsOf(last).length);
      put(newest, withResults(last, clip));
    }
    if (size > FULL * room) advance("droppedBefore", () => size > fixedBytes + share);

    const entries = view.filter((entry) => entry !== undefined);
    this.sentBytes = size;
    this.sentImages = entries.flatMap(callsOf).some(({ result }) => result?.images);
    return {
      entries: entries.length < all.length ? [DROPPED, ...entries] : entries,
      shortened: size < before,
    };
  }

  /** Learns from the provider's count of what was last sent. Some count too few, so it only ever grows more careful. */
  counted(inputTokens: number): void {
    if (inputTokens > 0)
      this.bytesAToken = Math.min(BYTES_A_TOKEN, Math.max(1, this.sentBytes / inputTokens));
  }

  /** The provider refused what was last sent as too long, so its window is smaller than was thought. */
  overflowed(): void {
    this.tokens = Math.min(this.tokens, this.sentBytes / this.bytesAToken) * FULL;
  }

  /** Sends no images from now on. False if there were none to blame. */
  dropImages(): boolean {
    if (this.sentImages) this.showsImages = false;
    return this.sentImages;
  }

  /** Forgets what was given up for a request that failed all the same. */
  reset(): void {
    [this.tokens, this.trimmedBefore, this.droppedBefore] = [this.givenTokens, 0, 0];
  }
}
