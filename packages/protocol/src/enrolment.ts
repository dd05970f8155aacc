import { randomBytes } from "node:crypto";
import { ToolHostError } from "./errors.ts";
import { findLink } from "./invite.ts";
import { digest, Identity } from "./keys.ts";

/** A hub's one-time leave for an agent to use it. */
export interface Enrolment {
  hubUrl: string;
  hubId: string;
  /** 32 bytes in base64url. */
  secret: string;
}

export function newEnrolment(hubUrl: string, hubId: string): Enrolment {
  return { hubUrl, hubId, secret: randomBytes(32).toString("base64url") };
}

/** The keys that sign the one `enroll` request. The hub stores their public half, so the secret crosses no network. */
export function voucherOf({ secret }: Enrolment): Identity {
  const halves = ["sign", "box"].map((use) => digest("enrolment", secret, use));
  return new Identity(Buffer.concat(halves).toString("base64url"));
}

export function enrolmentLink({ hubUrl, hubId, secret }: Enrolment): string {
  return `${hubUrl}/e/${hubId}#${secret}`;
}

/** Undefined if `pasted` holds nothing like such a link. Errors never repeat it. */
export function parseEnrolment(pasted: string): Enrolment | undefined {
  const link = findLink(pasted, "e");
  if (!link) return undefined;
  if (link.id.length === 32 && link.fragment !== undefined)
    return { hubUrl: link.hubUrl, hubId: link.id, secret: link.fragment };
  throw new ToolHostError(
    "InviteInvalid",
    "The link was cut short. Copy all of it, with the part after #, and put it in quotes.",
  );
}
