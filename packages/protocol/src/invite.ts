import { randomBytes } from "node:crypto";
import { ToolHostError } from "./errors.ts";
import { digest, Identity, type PublicKeys, randomId } from "./keys.ts";

export const DEFAULT_PORT = 47600;

const HALF = 16;
/** A link is looked for in this much of what was pasted. */
const MAX_PASTED = 65_536;

export interface Invite {
  /** Without a trailing slash. */
  hubUrl: string;
  id: string;
  secret: string;
  fingerprint: string;
}

/** Binds an invite to the keys and the name of whoever made it, so that a hub can swap neither. */
export function fingerprintOf(keys: PublicKeys, name: string): string {
  return digest("fingerprint", keys.sign, keys.box, name).subarray(0, HALF).toString("hex");
}

export function newInvite(hubUrl: string, keys: PublicKeys, name: string): Invite {
  return {
    hubUrl,
    id: randomId(10),
    secret: randomBytes(HALF).toString("hex"),
    fingerprint: fingerprintOf(keys, name),
  };
}

/** What the hub admits a claim on. It does not reveal the secret. */
export function admissionToken(secret: string): string {
  return digest("admission", secret).toString("base64url");
}

/** What the hub stores, so that its files admit nobody. */
export function hashToken(token: string): string {
  return digest("token", token).toString("base64url");
}

/** The invite's web page. Without a fragment it can only offer the download. */
export const invitePageLink = ({ hubUrl, id }: Invite) => `${hubUrl}/i/${id}`;

export function inviteLink(invite: Invite): string {
  return `${invitePageLink(invite)}#${Buffer.from(invite.secret + invite.fingerprint, "hex").toString("base64url")}`;
}

/** The link that the system hands to the satellite. Not every system passes a fragment on, so all of it is in the query. */
export function satelliteLink(invite: Invite): string {
  return `tool-host://join?link=${encodeURIComponent(inviteLink(invite))}`;
}

/** `text`, with the invite inside each satellite link spelled out. Windows adds a slash after `join`. */
function unwrapped(text: string): string {
  return text.replace(
    /tool-host:\/\/join\/?\?(link=[^&"<>]*)/gi,
    (_, query: string) => new URLSearchParams(query).get("link") ?? "",
  );
}

/**
 * Finds `HUB/KIND/ID#FRAGMENT` as people paste it: quoted, in brackets, wrapped over lines, or inside a sentence.
 * `fragment` is left out unless it has its 43 characters.
 */
function findLink(
  pasted: string,
  kind: "i" | "e",
): { hubUrl: string; id: string; fragment?: string } | undefined {
  const text = unwrapped(pasted.slice(0, MAX_PASTED).replace(/[\s\p{Cf}]+|\\(?=#)/gu, ""));
  // The hub's own path may hold an /i/ too, so the last one counts.
  const pattern = String.raw`(https?://(?:(?!https?://)[^#?"'<>])+)/${kind}/([0-9a-f]*)/?(?:\?(?:(?!https?://)[^#])*)?(?:(?:#|%23)([\w-]{43})?)?`;
  const links = [...text.matchAll(new RegExp(pattern, "gi"))];
  const [, base = "", id = "", fragment] = links.find((each) => each[3] !== undefined) ?? links[0] ?? [];
  if (!URL.canParse(base)) return undefined;
  const { origin, pathname } = new URL(base);
  return { hubUrl: origin + pathname.replace(/\/+$/, ""), id: id.toLowerCase(), fragment };
}

/** Errors never repeat the link. */
export function parseInvite(pasted: string): Invite {
  const invalid = (problem: string) => new ToolHostError("InviteInvalid", problem);
  const link = findLink(pasted, "i");
  if (!link && findLink(pasted, "e"))
    throw invalid(
      "That link lets an agent use a hub, with tool-host hub use. Ask the agent for an invite.",
    ).explained({
      en: "That link is meant for an assistant's computer. Ask for an invite to this one.",
      zh: "这个链接是给助手的电脑用的。请索要给这台电脑的邀请。",
    });
  if (!link)
    throw invalid("That is not an invite link. One looks like http://HOST:47600/i/ID#SECRET.").explained({
      en: "That is not an invite. Copy the whole link that you were sent, and paste it here.",
      zh: "这不是邀请。请完整复制对方发给你的链接，再粘贴到这里。",
    });
  if (link.id.length !== 20 || link.fragment === undefined) {
    throw invalid(
      "The invite link was cut short. Copy all of it, with the part after #, and put it in quotes. If you were also sent one that begins with tool-host://, use that.",
    ).explained({
      en: "The end of this invite is missing. Copy the whole link, with the part after the # sign, and paste it again.",
      zh: "这个邀请的结尾不完整。请复制整个链接（包括 # 号后面的部分），再粘贴一次。",
    });
  }
  const bytes = Buffer.from(link.fragment, "base64url");
  return {
    hubUrl: link.hubUrl,
    id: link.id,
    secret: bytes.subarray(0, HALF).toString("hex"),
    fingerprint: bytes.subarray(HALF).toString("hex"),
  };
}

/** A hub's one-time permission for an agent to use it. */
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

/** A hub's address as a person typed it, without a trailing slash. `what` names the argument, for the error. */
export function parseHubUrl(typed: string, what: string): string {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  const plain =
    url && /^https?:$/.test(url.protocol) && url.username + url.password + url.search + url.hash === "";
  // The address goes into a command that people paste into a shell.
  if (plain && /^[\w.:[\]-]+$/.test(url.host) && /^[\w./~%-]*$/.test(url.pathname))
    return url.origin + url.pathname.replace(/\/+$/, "");
  const fault = typed.includes("://") ? "is not a plain address" : "lacks http:// or https:// in front";
  throw new ToolHostError(
    "InvalidInput",
    `${what} ${fault}. Give one like ${what === "--host" ? "192.0.2.7:47600" : "https://hub.example.com/tool-host"}.`,
  );
}
