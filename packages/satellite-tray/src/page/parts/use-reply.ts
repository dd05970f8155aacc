import { useEffect, useState } from "preact/hooks";
import type { Reply, Requests } from "../../view.ts";
import type { Problem } from "../../view/problems.ts";
import { ask, toProblem } from "../api.ts";

interface Timing {
  /** How long the request must stay the same before it is sent, as while it is typed. */
  afterMs?: number;
  /** How long after an answer it is sent again, while the page can be seen. */
  everyMs?: number;
  /** It is also sent again whenever this changes. */
  given?: string;
}

/** The answer to a request that changes nothing. It has neither part until this very request has been answered. */
export function useReply<Name extends keyof Requests>(
  name: Name,
  body: Requests[Name] | undefined,
  { afterMs = 0, everyMs, given }: Timing = {},
): { reply?: Reply<Name>; problem?: Problem } {
  const key = JSON.stringify(body);
  const [answer, setAnswer] = useState<{ key: string; reply?: Reply<Name>; problem?: Problem }>();
  useEffect(() => {
    if (body === undefined) return;
    const left = new AbortController();
    const send = async () => {
      const outcome = await ask(name, body, left.signal).then(
        (reply) => ({ reply }),
        (error: unknown) => ({ problem: toProblem(error) }),
      );
      if (left.signal.aborted) return;
      setAnswer({ key, ...outcome });
      again();
    };
    const again = () => {
      if (everyMs !== undefined) timer = setTimeout(() => (document.hidden ? again() : void send()), everyMs);
    };
    let timer = setTimeout(() => void send(), afterMs);
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [name, key, given]);
  return answer && answer.key === key ? answer : {};
}
