import type { HubAddress } from "./hub-client.ts";
import { HubSocket } from "./hub-socket.ts";
import { proxyFor, tunnelThrough } from "./proxy.ts";
import { onAbort } from "./waiting.ts";

/** What a hub says first. Nothing is asked of it, so this spends no invite guess and displaces no host. */
export async function hearHub(
  { url, agent }: HubAddress,
  signal: AbortSignal,
): Promise<{ protocol: number; hubId: string }> {
  const proxy = agent ? undefined : proxyFor(url);
  const tunnel = proxy && (await tunnelThrough(proxy, url));
  const socket = new HubSocket(url, agent ?? tunnel?.agent);
  const forget = onAbort(signal, () => socket.close(new Error("it did not answer in time")));
  try {
    const first = await socket.next();
    if (first?.type === "challenge") return first;
    throw (first ? undefined : await socket.closed) ?? new Error("it is not a tool-host hub");
  } finally {
    forget();
    socket.close();
    tunnel?.close();
  }
}
