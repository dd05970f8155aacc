// How a running command comes to reach a site: its proxy has each one judged, and may have the owner asked.
import type { ApprovalRequest } from "@tool-host/protocol";
import type { RecordedEvent } from "../event.ts";
import { decide, NO_TOOL, type PolicyFinding } from "../policy/decide.ts";
import type { PolicyContext, Ruling } from "../policy/effect.ts";
import { type Site, siteEffect } from "./effect.ts";

/** The owner's say over the sites of one process. It holds for as long as that runs, which may be long after its call. */
export interface SiteAuthorizer {
  /** By the policy as it is now. It asks nobody, and rejects when everything is denied. */
  judge(site: Site): Promise<Pick<Ruling, "decision" | "reason">>;
  /** Resolves to who said yes, and rejects on any other end. Absent where a question would come out of the blue. */
  ask?(site: Site, signal: AbortSignal, onPosted: (question: ApprovalRequest) => void): Promise<string>;
  /** The entry names the command, unless the event says that none is known. */
  record?(event: RecordedEvent & { command?: undefined }): void;
}

/** A rule that lets a tool run says nothing of where its processes may connect. */
export function judgeSite(site: Site, policy: PolicyContext): PolicyFinding {
  const { findings } = decide(NO_TOOL, [siteEffect.of(site)], { ...policy, effectKinds: [siteEffect] });
  return findings[0] as PolicyFinding;
}
