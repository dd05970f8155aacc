// Which sites a browser's requests may go to, and which of them are worth a question.
import {
  type Destination,
  isLoopback,
  localityOf,
  type RecordedEvent,
  type SiteAuthorizer,
  siteName,
  siteReached,
} from "@tool-host/core";
import type { Config } from "@tool-host/platform";
import { hasCode } from "@tool-host/protocol";
import {
  type DialOptions,
  type Gate,
  loadLoopback,
  type loadSites,
  type SiteGate,
  type Target,
} from "@tool-host/system";

type Sites = Awaited<ReturnType<typeof loadSites>>;

/**
 * `page`: a tab goes there. `active`: a frame, or a script's request or socket. `passive`: a picture, a script, a style
 * or the like that a page is made of. `silent`: nothing waits for it, such as a beacon.
 */
export type RequestKind = "page" | "active" | "passive" | "silent";

const MAX_REMEMBERED = 10_000;

const keyOf = ({ host, port }: Destination) => `${host}:${port}`;

/** Near enough to an organisation's domain, since it only decides whether to ask. */
const domainOf = (host: string) => host.split(".").slice(-2).join(".");

function remember(set: Set<string>, key: string): boolean {
  if (set.size >= MAX_REMEMBERED) set.clear();
  return !set.has(key) && Boolean(set.add(key));
}

/** A plain yes holds for one call, so each call has a gate of its own. Between calls nobody is asked. */
export class SiteAccess {
  /** Set once the agent's own code has run in this browser, which could put anything into a picture's address. */
  isStrict = false;
  /** Set while a person has the browser, and so is there to answer. */
  asksAboutAll = false;
  /** The servers of the agent's sandboxes, in sandbox mode. */
  loopback: DialOptions["loopback"];

  private gate: SiteGate;
  private readonly openQuestions = new Set<object>();
  private readonly recorded = new Set<string>();
  private readonly declined = new Set<string>();
  private readonly passive = new Set<string>();
  private readonly visited = new Set<string>();

  constructor(
    private readonly sites: Sites,
    private readonly config: Config,
    private authorizer: SiteAuthorizer,
  ) {
    this.gate = this.gateFor(undefined);
  }

  beginCall(authorizer: SiteAuthorizer, servers?: InstanceType<Sites["SandboxServers"]>): void {
    this.authorizer = authorizer;
    this.replaceGate(authorizer.ask?.bind(authorizer));
    const inner = servers?.behind(this.socketGate);
    this.loopback = inner && {
      listens: (port) => inner.listens(port),
      connect: (port, address) => ((this.isStrict = true), inner.connect(port, address)),
    };
  }

  endCall(): void {
    this.replaceGate(undefined);
  }

  /** For the rest of the call. Its answers hold. */
  stopAsking(): void {
    this.gate.stopAsking();
  }

  get isAsking(): boolean {
    return this.gate.isAsking;
  }

  answered(): Promise<void> {
    return this.gate.answered();
  }

  /** Resolves when a request of this kind may go there, and otherwise rejects with a `Refusal`. */
  async admit(target: Target, kind: RequestKind): Promise<void> {
    const [{ gate, loopback }, { host, port }] = [this, target];
    if (loopback && isLoopback(host) && (await loopback.listens(port))) return;
    const standing = await gate.standing(target);
    if (standing === false) {
      if (kind === "passive" && (await this.mayLoad(target))) {
        remember(this.passive, keyOf(target));
        return this.record(siteReached.of({ site: siteName(target), use: "browser" }));
      }
      // The agent's dev server may not be up yet, which is no reason to ask about the owner's port.
      if (loopback && isLoopback(host) && (await (await loadLoopback()).listensOutside(port)) === false)
        throw new Error(`Nothing listens on port ${port}.`);
      if (!this.isWorthAsking(target, kind))
        throw gate.note(
          siteName(target),
          new this.sites.Refusal("PolicyDenied", "the owner has not allowed it", { unasked: true }),
        );
    }
    try {
      await gate.permit(target);
    } catch (error) {
      if (hasCode(error, "ApprovalDeclined", "ApprovalExpired")) remember(this.declined, siteName(target));
      throw error;
    }
    if (kind === "page") remember(this.visited, domainOf(host));
  }

  /** For the proxy's WebSockets, which the browser does not report. */
  readonly socketGate = this.facade((target) => this.gate.standing(target));

  /** For the proxy's other connections. The browser has admitted their requests, but only the proxy sees the addresses. */
  readonly requestGate = this.facade(async (target) => {
    const standing = await this.gate.standing(target);
    return standing === false && this.passive.has(keyOf(target)) ? this.mayLoad(target) : standing;
  });

  private facade(standing: Gate["standing"]): Gate {
    return {
      site: (target) => this.gate.site(target),
      standing,
      permit: async (target) =>
        (await standing(target)) === true || this.admit(target, "active").then(() => true),
    };
  }

  /** Whether nothing but the mode stands against a public host, which is no reason to refuse a page its parts. */
  private async mayLoad(target: Target): Promise<boolean> {
    if (this.isStrict || localityOf(target.host) || this.declined.has(siteName(target))) return false;
    const { decision, reason } = await this.authorizer.judge(this.gate.site(target));
    return decision === "needs-approval" && reason.code === "mode";
  }

  /** An ordinary page talks to a dozen strangers, and works without them. The agent is told, and can ask. */
  private isWorthAsking(target: Target, kind: RequestKind): boolean {
    if (kind === "page") return true;
    if (kind === "silent" || this.declined.has(siteName(target))) return false;
    return (
      this.asksAboutAll || localityOf(target.host) !== undefined || this.visited.has(domainOf(target.host))
    );
  }

  /** Each site is recorded once while the browser is open, and so is each answer. */
  private record(event: RecordedEvent): void {
    const isAnswer = JSON.stringify(event).includes('"by":');
    if (remember(this.recorded, JSON.stringify(event)) || isAnswer) this.authorizer.record?.(event);
  }

  private gateFor(ask: SiteAuthorizer["ask"]): SiteGate {
    const { config, openQuestions } = this;
    return new this.sites.SiteGate(
      { judge: (site) => this.authorizer.judge(site), record: (event) => this.record(event), ask },
      { config, openQuestions, use: "browser" },
    );
  }

  private replaceGate(ask: SiteAuthorizer["ask"]): void {
    this.gate.close();
    this.gate = this.gateFor(ask);
  }
}
