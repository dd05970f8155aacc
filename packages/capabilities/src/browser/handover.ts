// A person has the browser for a while, and the agent learns nothing of what they do with it.
import { type CallContext, type LeaseContext, untilHandedBack } from "@tool-host/core";
import { ToolHostError, visible, within } from "@tool-host/protocol";
import { handoverCard } from "./effects.ts";
import { waitingHandovers } from "./live-view.ts";
import { forgetPasswords } from "./page-state.ts";
import { Screencast } from "./screencast.ts";
import type { Session } from "./session.ts";

const CLEAR_MS = 15_000;

/** Whoever did not hand it back may be half way through, with secrets on the page. Then the browser is closed. */
async function takeBack(session: Session, isDone: boolean): Promise<void> {
  const { tabs, storage, ended, pages } = session;
  if (ended.aborted) return;
  session.noteVisits(isDone);
  const isClean =
    isDone &&
    (await within(
      CLEAR_MS,
      Promise.all(pages.map(forgetPasswords)).catch(() => undefined),
    ));
  tabs.takeFault();
  tabs.takeNews();
  if (isClean) await storage.saveAll(false);
  else
    await session.close(
      new ToolHostError(
        "BrowserFailed",
        "The browser was closed, so that nothing that the person typed stays in it.",
      ),
    );
}

export async function handOver(
  session: Session,
  about: { site: string; reason: string },
  lease: LeaseContext,
  call: CallContext,
): Promise<void> {
  const { tabs, access, traffic } = session;
  const [{ isShown }, holder = "local"] = [session.options.installed, lease.holder?.holder];
  if (!isShown && holder === "local")
    throw new ToolHostError(
      "BrowserFailed",
      "This browser has no window, so nobody can take it over. Use one on a desktop, or on a paired machine.",
    );
  if (!isShown && waitingHandovers.has(holder))
    throw new ToolHostError(
      "LimitExceeded",
      "Another of this agent's browsers waits for a person. Try again after that.",
    );

  const handedBack = new AbortController();
  // While the owner types at their own screen, nobody else may watch.
  const screencast = isShown ? undefined : new Screencast(session, about, () => handedBack.abort());
  if (screencast) waitingHandovers.set(holder, screencast);
  session.noteVisits();
  tabs.noteHost();
  access.asksAboutAll = tabs.isPersons = true;
  traffic.showsPrompts = isShown;
  tabs.onDialog = (dialog) => screencast?.showDialog(dialog) ?? Promise.resolve(undefined);
  let isDone = false;
  try {
    await tabs.current?.bringToFront();
    const how = isShown
      ? "in its window"
      : "by running tool-host browser view on the agent's machine, with this machine's name";
    const summary = `A person is to take over the browser at ${about.site}, ${how}. A yes ends that, and hands it back. The agent's reason: ${visible(about.reason)}`;
    const [card, signal] = [
      handoverCard.of({ ...about, isShown }),
      AbortSignal.any([call.signal, session.ended]),
    ];
    await untilHandedBack(call, summary, { as: "Browser", card, signal, handedBack: handedBack.signal });
    isDone = true;
  } finally {
    if (screencast) waitingHandovers.delete(holder);
    screencast?.close();
    tabs.popUps = 0;
    access.asksAboutAll = tabs.isPersons = traffic.showsPrompts = false;
    tabs.onDialog = undefined;
    await takeBack(session, isDone);
  }
}
