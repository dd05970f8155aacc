import type { Reply, Requests, View } from "../view.ts";
import type { Problem } from "../view/problems.ts";
import { NO_ANSWER, PAGE_FAULT } from "./problems/words.ts";

const POLL_MS = 2_000;

export class RequestError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.en);
  }
}

export const toProblem = (error: unknown): Problem =>
  error instanceof RequestError ? error.problem : { code: "Internal", ...PAGE_FAULT, report: String(error) };

async function post(
  path: string,
  authorization: string,
  body: object,
  signal?: AbortSignal,
): Promise<unknown> {
  const headers = { authorization, "content-type": "application/json" };
  const { value, error } = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal })
    .then((response) => response.json() as Promise<{ value?: unknown; error?: Problem }>)
    .catch(() => ({ value: undefined, error: { code: "NotConnected", ...NO_ANSWER } }));
  if (error) throw new RequestError(error);
  return value;
}

/** Keeps the secret that the page was launched with, or gets for its ticket, for this tab and port. No cookie could. */
export async function enter(given: URLSearchParams): Promise<void> {
  const ticket = given.get("ticket");
  const secret = ticket
    ? await post("/enter", `Ticket ${ticket}`, {}).catch(() => undefined)
    : given.get("secret");
  if (typeof secret === "string") sessionStorage.setItem("secret", secret);
}

export function ask<Name extends keyof Requests>(name: Name, body: Requests[Name], signal?: AbortSignal) {
  return post(`/api/${name}`, `Bearer ${sessionStorage.getItem("secret") ?? ""}`, body, signal) as Promise<
    Reply<Name>
  >;
}

export type Ending = "locked" | "stopped";

/** Waits a while, or until `signal` aborts. */
const pause = (signal: AbortSignal) =>
  new Promise((wake) => {
    signal.addEventListener("abort", wake);
    setTimeout(wake, POLL_MS);
  });

/**
 * Passes on each new view, or why there is none. A request also fails when the computer sleeps or changes network, so the
 * page goes on asking. It believes only the launch that it first heard: once that is over, anyone may take its port.
 */
export async function follow(onView: (view: View | Ending) => void): Promise<void> {
  let [after, hasFailed] = [-1, false];
  let first: string | undefined;
  for (;;) {
    // A browser gives six connections to all the tabs of one address, so a hidden tab must not hold one.
    const turned = new AbortController();
    document.addEventListener("visibilitychange", () => turned.abort(), { signal: turned.signal });
    try {
      const { launch, version, view } = await ask("view", { after, wait: !document.hidden }, turned.signal);
      if (!launch || launch !== (first ??= launch)) return onView("stopped");
      [after, hasFailed] = [version, false];
      if (view) onView(view);
      if (document.hidden) await pause(turned.signal);
    } catch (error) {
      if (toProblem(error).code === "AuthenticationFailed") return onView("locked");
      // One failure is tried again at once, so that what the owner is typing stays.
      if (!turned.signal.aborted && hasFailed) {
        onView("stopped");
        await pause(turned.signal);
      }
      [after, hasFailed] = [-1, hasFailed || !turned.signal.aborted];
    }
    turned.abort();
  }
}
