// All that a browser sends is stopped twice: inside it, where a picture can be told from a script's request, and at a
// proxy, which sees every connection and the address that is really dialled.
import { once } from "node:events";
import { createServer, type Server } from "node:net";
import { type Destination, destinationOfUrl, siteName } from "@tool-host/core";
import { Changes, ToolHostError, visible, within } from "@tool-host/protocol";
import type { Gate, loadSites, SiteProxy } from "@tool-host/system";
import type { BrowserContext, CDPSession, Page } from "playwright-core";
import type { RequestKind, SiteAccess } from "./site-access.ts";

type Sites = Awaited<ReturnType<typeof loadSites>>;

/** The browser may connect just before it reports the request, and would fail that with the connection. */
const EARLY_MS = 1000;
const MAX_FAILURES = 64;
/** Only the proxy ever hears of it. */
const LOGIN_HOST = "proxy-login.invalid";
/** In a frame, since the blank page's own requests are not reported. */
const VISIT_LOGIN_HOST = `new Promise((resolve) => {
  const frame = Object.assign(document.createElement("iframe"), { src: "http://${LOGIN_HOST}/", onload: () => resolve(frame.remove()) });
  document.body.append(frame);
})`;

const PASSIVE = new Set(["Image", "Script", "Stylesheet", "Font", "Media", "TextTrack", "Manifest"]);
const ACTIVE = new Set(["Document", "XHR", "Fetch", "EventSource", "Preflight"]);

interface Paused {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: { url: string; method: string };
}

const keyOf = ({ host, port }: Destination) => `${host}:${port}`;

export class Traffic {
  /** Set while the owner is at the browser's window, and can answer a site's own login prompt. */
  showsPrompts = false;

  /** Where the browser's requests have been let go. Whatever else it connects to, such as its maker, gets nothing. */
  private readonly admitted = new Set<string>();
  private readonly admissions = new Changes();
  private readonly failures = new Map<string, ToolHostError>();
  private readonly proxies: { server: Server; proxy: SiteProxy; password: string }[] = [];

  constructor(
    private readonly sites: Sites,
    private readonly access: SiteAccess,
  ) {}

  /**
   * Resolves to the browser's proxy setting. It gives WebSockets the proxy for "other" schemes, so one that gets a
   * CONNECT and is not that for https knows it for a WebSocket.
   */
  async listen(): Promise<string> {
    const gate = this.admittedOnly(this.access.requestGate);
    const [secure, other] = [
      await this.openProxy(gate, gate),
      await this.openProxy(gate, this.access.socketGate),
    ];
    return `https=${secure};socks=${other}`;
  }

  /** Comes before any page is opened. `page` is the blank one that the browser starts with. */
  async intercept(context: BrowserContext, page: Page): Promise<void> {
    // The browser's own session hears of every frame, worker, pop-up and redirect.
    const session = (await context.browser()?.newBrowserCDPSession()) as CDPSession;
    session.on("Fetch.requestPaused", (paused) => void this.judge(session, paused).catch(() => undefined));
    let last = "";
    session.on("Fetch.authRequired", ({ requestId, authChallenge: { source, origin } }) => {
      const own = this.proxies.find(({ proxy }) => origin === `http://127.0.0.1:${proxy.port}`);
      // A site can answer 407 too, and would be given the login for ever.
      const isOurs = source === "Proxy" && own && last !== requestId;
      last = requestId;
      const authChallengeResponse = isOurs
        ? { response: "ProvideCredentials" as const, username: "browser", password: own.password }
        : { response: this.showsPrompts ? ("Default" as const) : ("CancelAuth" as const) };
      session.send("Fetch.continueWithAuth", { requestId, authChallengeResponse }).catch(() => undefined);
    });
    await session.send("Fetch.enable", { handleAuthRequests: true });
    // A WebSocket cannot ask for the proxy's login, but uses one that the browser knows.
    await page.evaluate(VISIT_LOGIN_HOST);
  }

  /** Why nothing came from there, if the rules or the network were in the way. */
  failureAt(url: string): ToolHostError | undefined {
    const destination = destinationOfUrl(url);
    return destination && this.failures.get(keyOf(destination));
  }

  /** Rejects as a call's own error would. */
  async admit(destination: Destination, kind: RequestKind): Promise<void> {
    try {
      await this.access.admit(destination, kind);
    } catch (error) {
      throw this.noteFailure(destination, error);
    }
    this.failures.delete(keyOf(destination));
  }

  close(): void {
    this.access.endCall();
    for (const { server, proxy } of this.proxies) {
      proxy.close();
      server.close();
    }
  }

  private async openProxy(gate: Gate, tunnelGate: Gate): Promise<string> {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const [proxy, { access }] = [new this.sites.SiteProxy(server), this];
    const password = proxy.admitClient({
      gate,
      tunnelGate,
      get loopback() {
        return access.loopback;
      },
      onFailure: (destination, error) => void this.noteFailure(destination, error),
    });
    this.proxies.push({ server, proxy, password });
    return `http://127.0.0.1:${proxy.port}`;
  }

  private admittedOnly(gate: Gate): Gate {
    const permit: Gate["permit"] = async (target) => {
      const isAdmitted = () => target.via !== undefined || this.admitted.has(keyOf(target));
      const until = performance.now() + (target.host === LOGIN_HOST ? 0 : EARLY_MS);
      while (!isAdmitted() && performance.now() < until)
        await within(until - performance.now(), this.admissions.next());
      if (isAdmitted()) return gate.permit(target);
      throw new this.sites.Refusal("Cancelled", "no page asked for it");
    };
    return { ...gate, permit };
  }

  private noteFailure(destination: Destination, error: unknown): ToolHostError {
    const { Refusal, whyUnreached } = this.sites;
    const failure =
      error instanceof Refusal
        ? error.about(destination)
        : new ToolHostError(
            "FetchFailed",
            `${siteName(destination)} could not be reached: ${visible(whyUnreached(error))}`,
          );
    if (this.failures.size >= MAX_FAILURES) this.failures.clear();
    if (failure.code !== "Cancelled") this.failures.set(keyOf(destination), failure);
    return failure;
  }

  private async judge(session: CDPSession, paused: Paused): Promise<void> {
    const { requestId } = paused;
    const destination = destinationOfUrl(paused.request.url);
    const kind = await kindOf(session, paused);
    try {
      if (!destination) throw new Error("It is no web address.");
      if (destination.host !== LOGIN_HOST) {
        await this.admit(destination, kind);
        this.admitted.add(keyOf(destination));
        this.admissions.notify();
      }
    } catch {
      // A tab whose navigation is aborted stays where it was.
      await session.send("Fetch.failRequest", {
        requestId,
        errorReason: kind === "page" ? "Aborted" : "BlockedByClient",
      });
      return;
    }
    await session.send("Fetch.continueRequest", { requestId });
  }
}

async function kindOf(session: CDPSession, { resourceType, frameId, request }: Paused): Promise<RequestKind> {
  if (PASSIVE.has(resourceType) && request.method === "GET") return "passive";
  if (resourceType !== "Document") return ACTIVE.has(resourceType) ? "active" : "silent";
  const target = await session.send("Target.getTargetInfo", { targetId: frameId }).catch(() => undefined);
  return target?.targetInfo.type === "page" ? "page" : "active";
}
