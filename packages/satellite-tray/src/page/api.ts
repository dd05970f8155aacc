import type { Reply, Requests, View } from "../view.ts";
import type { Problem } from "../view/problems.ts";
import { NO_ANSWER, PAGE_FAULT } from "./problems/words.ts";

const HIDDEN_POLL_MS = 2_000;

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

/** Passes on each new view, or why there is none. */
export async function follow(onView: (view: View | Ending) => void): Promise<void> {
  for (let after = -1; ;) {
    // A browser gives six connections to all the tabs of one address, so a hidden tab must not hold one.
    const turned = new AbortController();
    document.addEventListener("visibilitychange", () => turned.abort(), { signal: turned.signal });
    try {
      const { version, view } = await ask("view", { after, wait: !document.hidden }, turned.signal);
      after = version;
      if (view) onView(view);
      if (document.hidden)
        await new Promise((wake) => {
          turned.signal.addEventListener("abort", wake);
          setTimeout(wake, HIDDEN_POLL_MS);
        });
    } catch (error) {
      if (error instanceof RequestError && error.problem.code === "AuthenticationFailed")
        return onView("locked");
      if (!turned.signal.aborted) return onView("stopped");
    }
    turned.abort();
  }
}
