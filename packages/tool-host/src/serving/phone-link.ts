import type { ApprovalQueue } from "@tool-host/core";
import type { QuestionForwarder } from "../phone/forwarder.ts";
import type { HostState } from "../state/host-state.ts";
import type { PhoneLinkStatus } from "../state/phone.ts";

/** Runs a forwarder for as long as a phone is set up. Without one, none of that code is loaded. */
export class PhoneLink {
  status: PhoneLinkStatus | undefined;
  private running: { id: string; forwarder: Promise<QuestionForwarder> } | undefined;
  private closing: Promise<unknown> = Promise.resolve();
  private isClosed = false;

  constructor(
    private readonly state: HostState,
    private readonly queue: ApprovalQueue,
  ) {}

  /** Follows what is stored. It never throws and waits for nothing, so no server holds up the host. */
  lookAgain(): void {
    const { state, queue } = this;
    const phone = this.isClosed ? undefined : state.currentPhone();
    if (phone?.id === this.running?.id) return;
    const stopped = this.running?.forwarder.then((forwarder) => forwarder.close());
    this.closing = Promise.allSettled([this.closing, stopped]);
    this.running = this.status = undefined;
    queue.goesToPhone = phone !== undefined;
    if (!phone) return;
    const onStatus = (status: PhoneLinkStatus) => {
      this.status = status;
      queue.goesToPhone = status.online;
      state.notify(
        status.problem
          ? `Questions are not reaching your phone. ${status.problem.en}`
          : `Questions also go to your phone, through ${phone.server}.`,
      );
    };
    const forwarder = import("../phone/forwarder.ts").then(
      ({ QuestionForwarder }) => new QuestionForwarder(state, queue, phone, onStatus),
    );
    forwarder.catch(() => state.notify("Questions cannot go to your phone. Restart tool-host."));
    this.running = { id: phone.id, forwarder };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.lookAgain();
    await this.closing;
  }
}
