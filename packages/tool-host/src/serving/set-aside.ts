import { isUtf8 } from "node:buffer";
import { basename, dirname, join, relative } from "node:path";
import { type ApprovalQueue, look, type Question } from "@tool-host/core";
import { messageOf, visible } from "@tool-host/protocol";
import { loadPutBack, type Part, sandboxEvents, type SetAsideEntry, SetAsideList } from "@tool-host/system";
import type { HostState } from "../state/host-state.ts";

const OFFERED_MS = 7 * 24 * 60 * 60_000;
/** In one workspace. One that the owner did not keep still counts for a while, so a flood makes few notices. */
const [MAX_OFFERS, REST_MS] = [3, 10 * 60_000];

const keyOf = ({ aside, at }: SetAsideEntry) => `${at} ${aside}`;

function textOf({ kind, bytes }: Part): string {
  const text = bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
  return { file: text, link: `a link to ${text}`, folder: "a folder" }[kind];
}

function questionOf({ root, path, aside }: SetAsideEntry, parts: Part[]): Question {
  const [name, now] = [path, aside].map((each) => visible(relative(root, each))) as [string, string];
  const texts = parts.map((part) => [join(relative(root, path), part.path), textOf(part)] as const);
  const diff = texts.flatMap(([where, text]) => [
    ...(parts.length > 1 ? [` ${where}`] : []),
    ...text
      .replace(/\n$/, "")
      .split("\n")
      .map((line) => `+${line}`),
  ]);
  const intro = {
    en: "It appeared while a command was running, and nothing can tell who made it. Keep it only if it is yours: other programs run what it says, outside the sandbox.",
    zh: "它出现时有命令正在运行，无法判断是谁创建的。只有确定是你自己的文件才保留：其他程序会在沙盒之外执行其中的内容。",
  };
  const summary = { en: `Keep ${name}, which was set aside`, zh: `保留被搁置的 ${name}` };
  return {
    tool: "Keep",
    isStanding: true,
    summary: summary.en,
    reasons: [intro.en],
    arguments: Object.fromEntries(texts),
    prompt: "Keep it?",
    card: {
      summary,
      cautions: [],
      label: {
        wish: { en: "has set aside a file that can run by itself", zh: "搁置了一个可能自动运行的文件" },
        previewArguments: texts.map(([where]) => where),
      },
      preview: () => Promise.resolve({ path: name, against: "nothing", diff: diff.join("\n"), more: 0 }),
      lasting: {
        intro,
        properties: [
          { name: { en: "File", zh: "文件" }, value: visible(path) },
          { name: { en: "Now called", zh: "现在的名称" }, value: visible(basename(now)) },
        ],
        allow: { en: "Keep it", zh: "保留" },
        note: {
          en: "It gets its name back, with exactly what is shown here. If you decline, it stays set aside.",
          zh: "文件将恢复原名，内容与这里显示的完全一致。如果拒绝，它会继续保持搁置。",
        },
      },
    },
  };
}

/** Offers the owner what sandboxes have set aside. The questions belong to no call, so no agent is ever given a say. */
export class SetAsideOffers {
  private readonly list: SetAsideList;
  private readonly offers = new Map<string, { root: string; withdraw: AbortController; until: number }>();
  private readonly onAdded = () => this.lookAgain();
  private isClosed = false;

  constructor(
    private readonly state: HostState,
    private readonly queue: ApprovalQueue,
    private readonly inBackground: (work: Promise<unknown>) => void,
  ) {
    this.list = new SetAsideList(state.home);
    SetAsideList.listeners.add(this.onAdded);
  }

  lookAgain(): void {
    this.inBackground(Promise.resolve().then(() => this.offerNew()));
  }

  close(): void {
    this.isClosed = true;
    SetAsideList.listeners.delete(this.onAdded);
    for (const { withdraw } of this.offers.values()) withdraw.abort();
  }

  private offerNew(): void {
    for (const [key, { until }] of this.offers) if (until < Date.now()) this.offers.delete(key);
    for (const entry of this.isClosed ? [] : this.list.read()) {
      const { root, path, aside } = entry;
      const known = this.offers.get(keyOf(entry));
      // The owner has renamed it, or its folder is gone. That a command has deleted it is no reason.
      if (known && !look(aside) && (look(path) ?? !look(dirname(path)))) known.withdraw.abort();
      if (known || [...this.offers.values()].filter((each) => each.root === root).length >= MAX_OFFERS)
        continue;
      const offer = { root, withdraw: new AbortController(), until: Infinity };
      this.offers.set(keyOf(entry), offer);
      const settle = async (restMs: number) => {
        if (this.isClosed) return;
        await this.list.remove(entry);
        offer.until = Date.now() + restMs - 1;
        this.lookAgain();
      };
      this.inBackground(this.offer(entry, offer.withdraw.signal).then(settle, () => settle(REST_MS)));
    }
  }

  /** Gives 0 once it is kept, or if there is nothing to show. Rejects if the owner was asked in vain. */
  private async offer(entry: SetAsideEntry, signal: AbortSignal): Promise<number> {
    const { state } = this;
    const { contentsOf, putBack } = await loadPutBack();
    const [parts, timeoutMs] = [contentsOf(entry.aside), Date.parse(entry.at) + OFFERED_MS - Date.now()];
    if (!parts || timeoutMs <= 0) return 0;
    const [target = `/${basename(entry.root)}`] = state
      .livePairings()
      .flatMap(({ machineId, workspaces }) =>
        workspaces.filter(({ path }) => path === entry.root).map(({ id }) => `${machineId}/${id}`),
      );
    const options = {
      target,
      from: "tool-host",
      asker: entry.root,
      timeoutMs: Math.min(timeoutMs, OFFERED_MS),
      signal,
    };
    await this.queue.ask(questionOf(entry, parts), options);
    const path = visible(entry.path);
    const event = await putBack(entry, parts, state.jobs).then(
      () => sandboxEvents.kept.of({ path }),
      (error: unknown) => sandboxEvents.notKept.of({ path, error: visible(messageOf(error)) }),
    );
    await state.audit.append(event);
    return 0;
  }
}
