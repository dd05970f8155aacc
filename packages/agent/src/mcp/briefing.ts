// Clients cut or drop a server's instructions, so a workspace's own travel with a result or in a system prompt.
import { type Result, visible } from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import { instructionsPointer, systemLine } from "../place-text.ts";
import { RemotePlace } from "../remote/remote-place.ts";
import type { Router } from "../router.ts";
import { isConnect } from "../tools/routing.ts";

/** Describes a place for a client's system prompt, and lets go of it again. It rejects if the place cannot be reached. */
export async function briefPlace(agent: AgentProcess, typed: string, signal: AbortSignal) {
  const router = agent.conversation({ route: typed, forModel: true });
  try {
    const place = await router.routing.resolve("remote", signal);
    const lines = [visible(`The tool-host tools work on ${place.label}, which is another machine.`)];
    if (place instanceof RemotePlace)
      lines.push(systemLine(place), await router.instructionsAt(place, signal));
    return { label: place.label, text: lines.join("\n").trimEnd() };
  } finally {
    await router.close();
  }
}

/** Gives each workspace's instructions once, with the first result from there that has room for them. */
export class Briefings {
  /** By target: the text that is still to be given, or null once it has been. */
  private readonly texts = new Map<string, Promise<string> | null>();

  /** `briefed` says that the client's own prompt has those of the place where the route begins. */
  constructor(
    private readonly router: Router,
    private briefed: boolean,
  ) {}

  async toAdd(tool: string, { ok, target }: Result, fits: (text: string) => boolean, signal: AbortSignal) {
    const { router, texts } = this;
    const place = router.routing.held.find((each) => each.target === target);
    if (!place) return undefined;
    const isKnown = this.briefed && target === router.route;
    if (isKnown) this.briefed = false;
    if (isKnown || (ok && isConnect(tool))) texts.set(target, null);
    const file = place.info.instructions;
    // A client may show only a failure's `structuredContent`.
    if (!ok || file === undefined || texts.get(target) === null) return undefined;
    const reading = texts.get(target) ?? router.instructionsAt(place, signal);
    texts.set(target, reading);
    const text = await reading;
    // Another result may have taken it meanwhile.
    if (texts.get(target) === null) return undefined;
    if (!fits(text)) return `[${instructionsPointer(file)}]`;
    texts.set(target, null);
    return text;
  }
}
