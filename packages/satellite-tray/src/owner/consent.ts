import { explain } from "@tool-host/core";
import { acceptInvite, examineInvite, type HostState, type Offer, toWorkspace } from "@tool-host/host";
import { hasCode, randomId, ToolHostError } from "@tool-host/protocol";
import type { Requests } from "../view.ts";
import type { EndedInvite, Invitation } from "../view/invites.ts";
import type { Problem } from "../view/problems.ts";
import { withFolder } from "./folders.ts";

const MAX_OFFERS = 8;
const ASK_AGAIN_MS = 60_000;

/** Invites that wait for the owner's word, in memory only. A later one never takes the place of the one on screen. */
export class Consent {
  problem: Problem | undefined;
  ended: EndedInvite | undefined;
  private readonly offers = new Map<string, Offer & { link: string; doubtedAt: number }>();
  private readonly accepting = new Set<string>();

  constructor(private readonly state: HostState) {}

  current(): Invitation | undefined {
    const [first] = this.offers;
    if (!first) return undefined;
    const [id, { agent, hub, code, expiresAt }] = first;
    const earlier = this.state.livePairings().find((pairing) => pairing.agent.id === agent.id);
    const replaces = earlier?.workspaces.map(({ path }) => path);
    return { id, name: agent.name, hub: hub.url, code, expiresAt, replaces };
  }

  /** Drops the invites that have expired or were spent elsewhere. The hub is asked, because its clock is what counts. */
  async dropDead(): Promise<void> {
    const due = [...this.offers].filter(([, { doubtedAt }]) => doubtedAt <= Date.now());
    await Promise.all(
      due.map(async ([id, offer]) => {
        offer.doubtedAt = Date.now() + ASK_AGAIN_MS;
        try {
          await examineInvite(offer.link);
        } catch (error) {
          const isDead = hasCode(error, "InviteInvalid") || Date.parse(offer.expiresAt) <= Date.now();
          if (isDead && !this.accepting.has(id)) this.end(id);
        }
      }),
    );
  }

  async examine(link: string): Promise<void> {
    this.problem = undefined;
    try {
      const offer = await examineInvite(link);
      const isSame = ({ invite }: Offer) => JSON.stringify(invite) === JSON.stringify(offer.invite);
      this.ended = undefined;
      if ([...this.offers.values()].some(isSame)) return;
      if (this.offers.size >= MAX_OFFERS)
        throw new ToolHostError(
          "LimitExceeded",
          `${MAX_OFFERS} invites already wait. Answer those first.`,
        ).explained({
          en: `${MAX_OFFERS} invites are already waiting. Answer those first.`,
          zh: `已有 ${MAX_OFFERS} 个邀请在等待答复，请先处理它们。`,
        });
      const doubtedAt = Math.min(Date.parse(offer.expiresAt), Date.now() + ASK_AGAIN_MS);
      this.offers.set(randomId(), { ...offer, link, doubtedAt });
    } catch (error) {
      this.problem = explain(error);
      throw error;
    }
  }

  async allow({ id, folder, mode }: Requests["allow"]): Promise<void> {
    const { state } = this;
    const offer = this.offers.get(id);
    if (!offer || this.accepting.has(id))
      throw new ToolHostError("Cancelled", "This invite was already answered.").explained({
        en: "This invite is no longer waiting: it was answered already, or has expired.",
        zh: "这个邀请已不在等待答复：它已被处理过，或已过期。",
      });
    this.accepting.add(id);
    try {
      await withFolder(folder, (path) =>
        acceptInvite(state, offer, { workspace: toWorkspace(state, path), mode, approver: "owner" }),
      );
      this.offers.delete(id);
      this.problem = undefined;
    } catch (error) {
      if (hasCode(error, "InviteInvalid")) this.end(id);
      throw error;
    } finally {
      this.accepting.delete(id);
    }
  }

  decline(id: string): void {
    if (this.accepting.has(id))
      throw new ToolHostError(
        "Cancelled",
        "This invite was already allowed. Revoke the pairing to undo that.",
      ).explained({
        en: "This invite was already allowed. To end that, revoke its access under Sharing.",
        zh: "这个邀请已被允许。如要取消，请在“共享”中撤销它的访问权限。",
      });
    this.offers.delete(id);
    if (this.ended?.id === id) this.ended = this.problem = undefined;
  }

  /** Only the first invite has been on screen, so only its end is news. */
  private end(id: string): void {
    const shown = this.current();
    if (shown?.id === id)
      this.ended = { id, name: shown.name, hasExpired: Date.parse(shown.expiresAt) <= Date.now() };
    this.offers.delete(id);
  }
}
