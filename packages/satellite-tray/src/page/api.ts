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

/** Takes the secret, or a ticket for it, out of the address. It is kept for this tab and port, which no cookie can be. */
export async function enter(): Promise<URLSearchParams> {
  const given = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", "/");
  const ticket = given.get("ticket");
  const secret = ticket
    ? await post("/enter", `Ticket ${ticket}`, {}).catch(() => undefined)
    : given.get("secret");
  if (typeof secret === "string") sessionStorage.setItem("secret", secret);
  return given;
}

export function ask<Name extends keyof Requests>(name: Name, body: Requests[Name], signal?: AbortSignal) {
  return post(`/api/${name}`, `Bearer ${sessionStorage.getItem("secret") ?? ""}`, body, signal) as Promise<
    Reply<Name>
  >;
}

/** Passes on each new view. Resolves to why there will be no more. */
export async function follow(onView: (view: View) => void): Promise<"locked" | "stopped"> {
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
      if (error instanceof RequestError && error.problem.code === "AuthenticationFailed") return "locked";
      if (!turned.signal.aborted) return "stopped";
    }
    turned.abort();
  }
}
