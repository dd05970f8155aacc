import type { Card, Waiting } from "@tool-host/core";
import type { Host, HostState } from "@tool-host/host";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import type { Requests } from "../view.ts";
import type { QuestionView } from "../view/questions.ts";

const MAX_DETAIL_CHARACTERS = 200_000;
const MAX_HEADLINE_CHARACTERS = 1_000;

const TOO_LONG = {
  code: "too-long",
  en: "This is too long to show in full. Allowing it also allows the part that you cannot see.",
  zh: "内容太长，无法完整显示。一旦允许，你看不到的部分也会一并允许。",
};

const otherEncoding = (name: string) => ({
  code: "other-encoding",
  en: `It is saved in another encoding (${name}), so programs may read it as different text.`,
  zh: `文件将以另一种编码（${name}）保存，其他程序读到的文字可能不同。`,
});

function textOf(value: unknown) {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const more = text.length - MAX_DETAIL_CHARACTERS;
  const cut = more > 0;
  return { cut, text: cut ? `${text.slice(0, MAX_DETAIL_CHARACTERS)}… (+${more})` : text };
}

async function viewOf(waiting: Waiting, card: Card): Promise<QuestionView> {
  const { id, from = "", reasons, expiresAt, links, choices = [] } = waiting;
  const { label, command, lasting, cautions } = card;
  const { en, zh } = card.summary;
  // Without a preview, the arguments still say all that was asked.
  const preview = await card.preview?.().catch(() => undefined);
  const shown = [command && label?.commandArguments, preview?.more === 0 && label?.previewArguments].flat();
  const labels = new Map(Object.entries(label?.arguments ?? {}));
  const details = Object.entries(waiting.arguments)
    .filter(([name, value]) => value !== undefined && !shown.includes(name))
    .map(([name, value]) => ({ name, label: labels.get(name), ...textOf(value) }));
  return {
    id,
    from,
    expiresAt,
    wish: label?.wish,
    headline: { en: en.slice(0, MAX_HEADLINE_CHARACTERS), zh: zh.slice(0, MAX_HEADLINE_CHARACTERS) },
    summary: command || preview || label?.omitsSummary ? undefined : { en, zh },
    command: command?.line,
    cautions: [
      ...cautions.filter(({ grave }) => grave),
      ...(preview?.more || details.some(({ cut }) => cut) ? [TOO_LONG] : []),
      ...(preview?.encoding === undefined ? [] : [otherEncoding(preview.encoding)]),
      ...cautions.filter(({ grave }) => !grave),
    ],
    reasons,
    details,
    preview,
    lasting,
    links,
    choices,
  };
}

/** The host's questions as the window shows them. Each is worked out once, so it does not change while it is read. */
export class Questions {
  private readonly described = new WeakMap<Waiting, Promise<QuestionView>>();

  constructor(
    private readonly state: HostState,
    private readonly queue: Host["queue"],
  ) {}

  list(): Promise<QuestionView[]> {
    return Promise.all(
      this.queue.list().map((waiting) => {
        const question = this.described.get(waiting) ?? this.describe(waiting);
        this.described.set(waiting, question);
        return question;
      }),
    );
  }

  /** The page names only the question and a choice: what that grants was worked out by the host, and shown. */
  async answer({ id, answer }: Requests["answer"]): Promise<void> {
    const wasWaiting = ["decline", "once"].includes(answer)
      ? this.queue.answer(id, { approved: answer === "once", by: "owner" })
      : await this.queue.choose(id, answer, "owner");
    if (!wasWaiting)
      throw new ToolHostError("ApprovalExpired", "This question no longer waits, so nothing was done.");
  }

  private async describe(waiting: Waiting): Promise<QuestionView> {
    const { summary } = waiting;
    const card = this.queue.cardOf(waiting.id) ?? { summary: { en: summary, zh: summary }, cautions: [] };
    // A question is shown even while the host's state cannot be read.
    return { ...(await viewOf(waiting, card)), folder: orUndefined(() => this.folderOf(waiting)) };
  }

  private folderOf({ target }: Waiting): string | undefined {
    const [machineId, workspace] = target.split("/");
    const pairing = this.state.livePairings().find((each) => each.machineId === machineId);
    return pairing?.workspaces.find(({ id }) => id === workspace)?.path;
  }
}
