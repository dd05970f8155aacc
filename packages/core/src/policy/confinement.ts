import type { ApprovalRequest } from "@tool-host/protocol";
import type { RecordedEvent } from "../event.ts";
import type { SiteAuthorizer } from "../sites/authorizer.ts";
import type { PolicyContext } from "./effect.ts";
import { isBlock, isLive } from "./rules.ts";

/** Policy's word that a process may run only in the sandbox. What the sandbox hides follows from this policy. */
export interface Confinement {
  policy: PolicyContext;
  /** Tells the owner of something that the sandbox did by itself. */
  record?: (event: RecordedEvent) => void;
  /** Without it, sites are judged by `policy`, and nobody is asked. */
  sites?: SiteAuthorizer;
}

/** Two policies with the same terms guard the same files. */
export function termsOf({ root, stateFolder, rules, now }: PolicyContext): string {
  const pathRules = rules.filter((rule) => rule.kind === "path" && isLive(rule, now));
  return JSON.stringify([root, stateFolder, pathRules]);
}

export const hasBlocks = ({ rules, now }: PolicyContext) =>
  rules.some((rule) => isBlock(rule) && isLive(rule, now));

/** Whether a process that was started under one may go on under the other. */
export function confineAlike(a: Confinement | undefined, b: Confinement | undefined): boolean {
  return (a && termsOf(a.policy)) === (b && termsOf(b.policy));
}

/** What the sandbox has to say about one process. */
export interface SandboxReport {
  /** It was ended because something that it must not reach was replaced. */
  readonly wasEnded: boolean;
  /** The questions that it waits on now. */
  questions(): ApprovalRequest[];
  /** What has not been told yet. With the output of a command that failed, also how the sandbox may have caused that. */
  take(failure?: string, howToLeave?: string): string[];
}
