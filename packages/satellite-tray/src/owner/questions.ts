import { type QuestionCard, TOO_LONG, type Waiting } from "@tool-host/core";
import type { Host, HostState } from "@tool-host/host";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import type { Requests } from "../view.ts";
import type { QuestionView } from "../view/questions.ts";

const MAX_DETAIL_CHARACTERS = 200_000;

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
  const isCut = details.some(({ cut }) => cut) && !card.cautions.includes(TOO_LONG);
  const cautions = isCut ? [...card.cautions, TOO_LONG] : card.cautions;
  return { id, from, expiresAt, card: { ...card, cautions }, details, choices, headline: card.title };
}

/** The host's questions as the window shows them. Each is worked out once, so it does not change while it is read. */
export class Questions {
  private readonly described = new WeakMap<Waiting, Promise<QuestionView | undefined>>();

  constructor(
    private readonly state: HostState,
    private readonly queue: Host["queue"],
  ) {}

  async list(): Promise<QuestionView[]> {
    const all = await Promise.all(
      this.queue.list().map((waiting) => {
        const question = this.described.get(waiting) ?? this.describe(waiting);
        this.described.set(waiting, question);
        return question;
      }),
    );
    return all.filter((question): question is QuestionView => !!question && this.queue.has(question.id));
  }

  /** The page names only the question and a choice: what that grants was worked out by the host, and shown. */
  async answer({ id, answer }: Requests["answer"]): Promise<void> {
    const wasWaiting = ["decline", "once"].includes(answer)
      ? this.queue.answer(id, { approved: answer === "once", by: "owner" })
      : await this.queue.choose(id, answer, "owner");
    if (!wasWaiting)
      throw new ToolHostError("ApprovalExpired", "This question no longer waits, so nothing was done.");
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
