// The browser's end of a live view.
import { deferred, onAbort, parseJson, type Pipe, ToolHostError, within } from "@tool-host/protocol";
import type { CDPSession, Dialog, Page } from "playwright-core";
import { Lane, ViewerMessage } from "./live-view.ts";
import type { Session } from "./session.ts";
import { answerDialog } from "./tabs.ts";

/** Input that opens a dialog ends only with that, whose answer comes behind it. */
const INPUT_MS = 1000;

async function perform(message: ViewerMessage, page: Page): Promise<unknown> {
  const { mouse, keyboard } = page;
  switch (message.type) {
    case "move":
    case "down":
    case "up":
      await mouse.move(message.x, message.y);
      return message.type === "move" || mouse[message.type]({ clickCount: message.clicks });
    case "wheel":
      return mouse.wheel(message.x, message.y);
    case "key":
      return keyboard.press(message.key);
    case "text":
      return keyboard.type(message.text);
    case "back":
      return page.goBack({ waitUntil: "commit" });
    case "reload":
      return page.reload({ waitUntil: "commit" });
    default:
      return undefined;
  }
}

export class Screencast {
  private pipe: Pipe | undefined;
  private casting: Promise<CDPSession | undefined> | undefined;
  /** Lets the browser draw the next picture, once the viewer has the last. */
  private acknowledge: (() => void) | undefined;
  private dialog: Dialog | undefined;
  private isHandedBack = false;
  private readonly over = deferred<undefined>();

  constructor(
    private readonly session: Session,
    private readonly about: { reason: string },
    private readonly onDone: () => void,
  ) {}

  /** Resolves to whether this viewer handed the browser back. */
  async serve(pipe: Pipe, signal: AbortSignal): Promise<boolean> {
    if (this.pipe) throw new ToolHostError("LimitExceeded", "Someone has this browser in view already.");
    const [{ tabs }, left] = [this.session, deferred<undefined>()];
    const forget = onAbort(signal, () => left.resolve(undefined));
    this.pipe = pipe;
    (tabs.onSwitch = () => this.follow(tabs.current))();
    try {
      for (let packet; (packet = await Promise.race([pipe.receive(), this.over.promise, left.promise]));)
        await this.hear(ViewerMessage.parse(parseJson(packet.bytes.toString())));
      return this.isHandedBack;
    } finally {
      forget();
      this.pipe = tabs.onSwitch = undefined;
      this.follow(undefined);
      this.dialog?.dismiss().catch(() => undefined);
    }
  }

  async showDialog(dialog: Dialog): Promise<undefined> {
    if (!this.pipe) return answerDialog(dialog).then(() => undefined);
    this.dialog = dialog;
    this.tell({ dialog: dialog.type(), message: dialog.message().slice(0, 2000) });
    return undefined;
  }

  close(): void {
    this.over.resolve(undefined);
  }

  private tell(message: object): void {
    this.pipe?.send(Lane.message, Buffer.from(JSON.stringify(message))).catch(() => undefined);
  }

  private async hear(message: ViewerMessage): Promise<void> {
    const page = this.session.tabs.current;
    if (message.type === "seen") this.acknowledge?.();
    else if (message.type === "done") {
      this.isHandedBack = true;
      this.onDone();
    } else if (message.type === "dialog") {
      await (message.answer === null ? this.dialog?.dismiss() : this.dialog?.accept(message.answer))?.catch(
        () => undefined,
      );
      this.dialog = undefined;
    } else if (page) {
      const isSlow = message.type === "text" && message.text.length > 1;
      await within(
        isSlow ? 30 * INPUT_MS : INPUT_MS,
        perform(message, page).catch(() => undefined),
      );
    }
  }

  private follow(page: Page | undefined): void {
    void this.casting?.then((session) => session?.detach()).catch(() => undefined);
    this.casting = page && this.cast(page).catch(() => undefined);
  }

  private async cast(page: Page): Promise<CDPSession> {
    const session = await this.session.context.newCDPSession(page);
    const unseen: number[] = [];
    this.acknowledge = () => {
      for (const sessionId of unseen.splice(0))
        session.send("Page.screencastFrameAck", { sessionId }).catch(() => undefined);
    };
    session.on("Page.screencastFrame", ({ data, sessionId }) => {
      unseen.push(sessionId);
      this.tell({ url: page.url().slice(0, 2000), reason: this.about.reason });
      this.pipe?.send(Lane.picture, Buffer.from(data, "base64")).catch(() => this.acknowledge?.());
    });
    await session.send("Page.startScreencast", { format: "jpeg", quality: 70 });
    return session;
  }
}
