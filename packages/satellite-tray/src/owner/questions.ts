import {
  cardText,
  cautionLines,
  type Language,
  type QuestionCard,
  sliceWhole,
  TOO_LONG,
  UNDO_WORDS,
  type Waiting,
} from "@tool-host/core";
import type { Host, HostState } from "@tool-host/host";
import { orUndefined, ToolHostError, within } from "@tool-host/protocol";
import type { TrayStatus } from "../controls.ts";
import type { Requests } from "../view.ts";
import type { QuestionView, UnansweredView } from "../view/questions.ts";

const MAX_DETAIL_CHARACTERS = 200_000;
/** The rest of the window waits no longer for a card, which then comes with a later look. */
const CARD_WAIT_MS = 200;
const MAX_UNANSWERED = 3;
const UNANSWERED_KEPT_MS = 60 * 60 * 1000;
const NOTE_CHARACTERS = 160;
const NOTICE_LINES = 4;

const NO_LONGER_WAITS = {
  en: "This question no longer waits, so nothing was done.",
  zh: "这个请求已不再等待答复，因此没有执行任何操作。",
};

function textOf(value: unknown) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const more = text.length - MAX_DETAIL_CHARACTERS;
  const cut = more > 0;
  return { cut, text: cut ? `${text.slice(0, MAX_DETAIL_CHARACTERS)}… (+${more})` : text };
}

function viewOf(waiting: Waiting, card: QuestionCard): QuestionView {
  const { id, from = "", expiresAt, choices = [] } = waiting;
  const details = Object.entries(waiting.arguments)
    .filter(([name, value]) => value !== undefined && !card.shows?.includes(name))
    .map(([name, value]) => ({ name, ...textOf(value) }));
  const facts = card.facts?.map((fact) =>
    typeof fact.value === "string" ? { ...fact, value: textOf(fact.value).text } : fact,
  );
  const isCut =
    details.some(({ cut }) => cut) ||
    card.facts?.some(({ value }) => typeof value === "string" && value.length > MAX_DETAIL_CHARACTERS);
  const cautions = isCut && !card.cautions.includes(TOO_LONG) ? [...card.cautions, TOO_LONG] : card.cautions;
  return {
    id,
    from,
    expiresAt,
    card: { ...card, facts, cautions, typed: undefined },
    undo: card.undo && UNDO_WORDS[card.undo],
    details,
    choices,
  };
}

/** For a desktop notification, which others may see and the desktop may keep. */
export function noticeOf(
  { id, from, card }: QuestionView,
  language: Language,
): TrayStatus["approvals"][number] {
  const options = { language, from, masked: true, maxItems: 1, maxLine: NOTE_CHARACTERS, maxCommandLines: 1 };
  const { headline, lines } = cardText({ ...card, cautions: [] }, options);
  // Grave cautions are never what is cut.
  const warnings = cautionLines(
    card.cautions.filter(({ grave }) => grave),
    language,
  );
  const fitted = lines.length > NOTICE_LINES ? [...lines.slice(0, NOTICE_LINES - 1), "…"] : lines;
  return { id, headline, lines: [...fitted, ...warnings] };
}

const startOf = (text: string) =>
  text.length > NOTE_CHARACTERS ? `${sliceWhole(text, 0, NOTE_CHARACTERS)}…` : text;

/** The host's questions as the window shows them. Each is worked out once, so it does not change while it is read. */
export class Questions {
  private readonly described = new WeakMap<Waiting, Promise<QuestionView | undefined>>();
  /** The questions that were listed, and when each last was. */
  private readonly listed = new Map<Waiting, { question: QuestionView; at: number }>();

  constructor(
    private readonly state: HostState,
    private readonly queue: Host["queue"],
  ) {}

  async list(): Promise<QuestionView[]> {
    await Promise.all(
      this.queue.list().map(async (waiting) => {
        const describing = this.described.get(waiting) ?? this.describe(waiting);
        this.described.set(waiting, describing);
        const question = await within(CARD_WAIT_MS, describing);
        if (question) this.listed.set(waiting, { question, at: Date.now() });
      }),
    );
    return this.queue.list().flatMap((waiting) => this.listed.get(waiting)?.question ?? []);
  }

  /** The latest of those that went with no answer, newest first. It forgets every other that is over. */
  unanswered(): UnansweredView[] {
    const waits = new Set(this.queue.list());
    const gone = [...this.listed]
      .filter(([waiting]) => !waits.has(waiting))
      .sort(([, a], [, b]) => b.at - a.at);
    const notes: UnansweredView[] = [];
    for (const [waiting, { question, at }] of gone) {
      const lapse = waiting.isStanding ? undefined : this.queue.lapseOf(waiting);
      const {
        id,
        from,
        card: { wish, command },
      } = question;
      if (lapse && notes.length < MAX_UNANSWERED && Date.now() - at < UNANSWERED_KEPT_MS)
        notes.push({ id, from, wish, command: command && startOf(command), lapse });
      else this.listed.delete(waiting);
    }
    return notes;
  }

  dismiss({ id }: Requests["dismiss"]): void {
    for (const waiting of this.listed.keys()) if (waiting.id === id) this.listed.delete(waiting);
  }

  /** The page names only the question and a choice: what that grants was worked out by the host, and shown. */
  async answer({ id, answer }: Requests["answer"]): Promise<void> {
    const wasWaiting = ["decline", "once"].includes(answer)
      ? this.queue.answer(id, { approved: answer === "once", by: "owner" })
      : await this.queue.choose(id, answer, "owner");
    if (!wasWaiting)
      throw new ToolHostError("ApprovalExpired", NO_LONGER_WAITS.en).explained(NO_LONGER_WAITS);
  }

  private async describe(waiting: Waiting): Promise<QuestionView | undefined> {
    const card = await this.queue.cardOf(waiting.id);
    // A question is shown even while the host's state cannot be read.
    return card && { ...viewOf(waiting, card), ...orUndefined(() => this.placeOf(waiting)) };
  }

  private placeOf({ target }: Waiting): Pick<QuestionView, "pairing" | "folder"> {
    const [machineId, workspace] = target.split("/");
    const pairing = this.state.livePairings().find((each) => each.machineId === machineId);
    return {
      pairing: pairing?.agent.id,
      folder: pairing?.workspaces.find(({ id }) => id === workspace)?.path,
    };
  }
}
