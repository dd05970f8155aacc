import { basename, dirname } from "node:path";
import { type ApprovalQueue, look } from "@tool-host/core";
import { messageOf, visible } from "@tool-host/protocol";
import {
  loadPutBack,
  sandboxEvents,
  type SetAsideEntry,
  type SetAsideGroup,
  SetAsideList,
} from "@tool-host/system";
import type { HostState } from "../state/host-state.ts";
import { keepQuestion, type Offered } from "./keep-question.ts";

const OFFERED_MS = 7 * 24 * 60 * 60_000;
/** Of one group. The others are only named. */
const MAX_SHOWN = 20;

/** The owner has renamed it, or its folder is gone. That a command has deleted it is no reason to stop offering it. */
const isSettled = ({ path, aside }: SetAsideEntry) =>
  !look(aside) && (look(path) !== undefined || !look(dirname(path)));

/** Reads as much of them as a person can be shown. */
async function offeredOf(entries: SetAsideEntry[]): Promise<Offered[]> {
  const { contentsOf, MAX_BYTES } = await loadPutBack();
  let room = MAX_BYTES;
  return entries
    .filter(({ aside }) => look(aside))
    .map((entry, index) => {
      const parts = index < MAX_SHOWN ? contentsOf(entry.aside) : undefined;
      const size = parts?.reduce((sum, { bytes }) => sum + bytes.length, 0) ?? 0;
      if (size > room) return { entry };
      room -= size;
      return { entry, parts };
    });
}

/** Offers the owner what sandboxes have set aside. The questions belong to no call, so no agent is ever given a say. */
export class SetAsideOffers {
  private readonly list: SetAsideList;
  /** What withdraws each offer, by its group's id. */
  private readonly offers = new Map<string, AbortController>();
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
    this.inBackground(Promise.resolve().then(() => this.followList()));
  }

  close(): void {
    this.isClosed = true;
    SetAsideList.listeners.delete(this.onAdded);
    for (const withdraw of this.offers.values()) withdraw.abort();
  }

  private followList(): void {
    if (this.isClosed) return;
    const groups = this.list.read();
    for (const [id, withdraw] of this.offers) {
      const group = groups.find((each) => each.id === id);
      if (!group) this.offers.delete(id);
      if (!group || group.entries.every(isSettled)) withdraw.abort();
    }
    for (const group of groups.filter(({ id }) => !this.offers.has(id))) {
      const withdraw = new AbortController();
      this.offers.set(group.id, withdraw);
      const offering = this.offer(group, withdraw.signal);
      this.inBackground(offering.finally(() => (this.isClosed ? undefined : this.list.remove(group.id))));
    }
  }

  private async offer({ root, at, entries }: SetAsideGroup, signal: AbortSignal): Promise<void> {
    const offered = await offeredOf(entries);
    const timeoutMs = Math.min(Date.parse(at) + OFFERED_MS - Date.now(), OFFERED_MS);
    if (offered.length === 0 || timeoutMs <= 0) return;
    const [target = `/${basename(root)}`] = this.state
      .livePairings()
      .flatMap(({ machineId, workspaces }) =>
        workspaces.filter(({ path }) => path === root).map(({ id }) => `${machineId}/${id}`),
      );
    const options = { target, from: "tool-host", asker: root, timeoutMs, signal };
    const answer = await this.queue.ask(keepQuestion(root, offered), options).catch(() => undefined);
    if (answer) await this.keep(root, offered);
  }

  private async keep(root: string, offered: Offered[]): Promise<void> {
    const [{ state }, { putBack }] = [this, await loadPutBack()];
    const displaced: SetAsideEntry[] = [];
    for (const { entry, parts } of offered.filter((each) => !isSettled(each.entry))) {
      const path = visible(entry.path);
      const event = await putBack(entry, parts, state.jobs).then(
        (other) => {
          if (other) displaced.push(other);
          return sandboxEvents.kept.of({ path });
        },
        (error: unknown) => {
          const fields = { path, error: visible(messageOf(error)) };
          state.notify(sandboxEvents.notKept.en(fields));
          return sandboxEvents.notKept.of(fields);
        },
      );
      await state.audit.append(event);
    }
    await this.list.add(root, displaced);
  }
}
