import {
  type Allowance,
  explain,
  type Explanation,
  type Host,
  type HostState,
  PLUGIN_QUESTION,
  removeRule,
  setRule,
  type Waiting,
} from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { Question, Requests } from "../view.ts";

const HOUR_MS = 60 * 60 * 1000;
const MAX_DETAIL_CHARACTERS = 200_000;

const Plugin = z.object({
  name: z.string(),
  version: z.string(),
  tools: z.array(z.string()),
  fingerprint: z.string(),
});

function detailOf([name, value]: [string, unknown]): Question["details"][number] {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const more = text.length - MAX_DETAIL_CHARACTERS;
  const cut = more > 0;
  return { name, cut, text: cut ? `${text.slice(0, MAX_DETAIL_CHARACTERS)}… (+${more})` : text };
}

/** The host's questions as the window shows them. Each is worked out once, so it does not change while it is read. */
export class Questions {
  private readonly described = new WeakMap<Waiting, Promise<Question>>();
  private readonly allowances = new WeakMap<Question, Allowance>();

  constructor(
    private readonly state: HostState,
    private readonly queue: Host["queue"],
  ) {}

  list(): Promise<Question[]> {
    return Promise.all(
      this.queue.list().map((waiting) => {
        const question = this.described.get(waiting) ?? this.describe(waiting);
        this.described.set(waiting, question);
        return question;
      }),
    );
  }

  /** The page names only the question: the rule is the one that was worked out here, and shown. */
  async answer({ id, answer }: Requests["answer"]): Promise<void> {
    const gone = new ToolHostError("ApprovalExpired", "This question no longer waits, so nothing was done.");
    const tell = () => this.queue.answer(id, { approved: answer !== "decline", by: "owner" });
    if (answer !== "hour") {
      if (!tell()) throw gone;
      return;
    }
    const question = (await this.list()).find((each) => each.id === id);
    if (!question) throw gone;
    const allowance = this.allowances.get(question);
    if (!allowance)
      throw new ToolHostError("InvalidInput", "This cannot be allowed for an hour. Allow it once.");
    // The rule comes first, so that the agent's next command already finds it.
    const expiresAt = new Date(Date.now() + HOUR_MS).toISOString();
    const rule = await setRule(this.state, { ...allowance, expiresAt });
    if (tell()) return;
    await removeRule(this.state, rule);
    throw gone;
  }

  private async describe(waiting: Waiting): Promise<Question> {
    const { id, from = "", tool, summary, reasons, expiresAt, terminal, links, arguments: input } = waiting;
    // Without an explanation, the arguments still say all that was asked.
    const { allowance, ...explanation } = await explain(this.state, waiting).catch((): Explanation => ({}));
    const shown = [
      ...(explanation.command === undefined ? [] : ["command", "argv"]),
      ...(explanation.preview?.more === 0 ? ["content", "oldText", "newText"] : []),
    ];
    const details = Object.entries(input)
      .filter(([name, value]) => value !== undefined && !shown.includes(name))
      .map(detailOf);
    const types = terminal !== undefined || (tool === "Exec" && /^Run[^:]*streams to it: /.test(summary));
    const plugin = tool === PLUGIN_QUESTION ? Plugin.safeParse(input).data : undefined;
    const facts = { id, from, tool, summary, reasons, expiresAt, types, details, links, plugin };
    const question = { ...facts, ...explanation, hourIn: allowance?.exact.folder };
    if (allowance) this.allowances.set(question, allowance);
    return question;
  }
}
