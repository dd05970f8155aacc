import type { IncomingHttpHeaders } from "node:http";
import { visible } from "@tool-host/protocol";
import type { PairingRecord } from "../records.ts";
import { SCRIPT, STYLE } from "./assets.ts";
import type { Download, Target } from "./downloads.ts";
import { type InviteLanguage, type InviteWords, WORDS } from "./words.ts";

/** HTML that is ours. Anything else that reaches a page is escaped on the way. */
class Markup {
  constructor(readonly source: string) {}
}

type Part = Markup | string | false | undefined | Part[];

function sourceOf(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(sourceOf).join("");
  return part ? part.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`) : "";
}

function markup(literals: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...parts.map(sourceOf)));
}

interface Visitor {
  language: InviteLanguage;
  /** The downloads that may suit the visitor's system, likeliest first. */
  targets: Target[];
  onPhone: boolean;
}

const PHONE = /Android|iPhone|iPad|Mobile/;

function targetsOf(agent: string): Target[] {
  if (PHONE.test(agent)) return [];
  if (agent.includes("Windows")) return ["win32-x64"];
  // Every Mac's browser says Intel, whatever its processor.
  if (agent.includes("Macintosh")) return ["darwin-arm64", "darwin-x64"];
  if (agent.includes("Linux")) return [/aarch64|arm64/.test(agent) ? "linux-arm64" : "linux-x64"];
  return [];
}

/** `chosen` is the page's `lang` parameter. Browsers list their languages in order of preference. */
export function visitorOf(headers: IncomingHttpHeaders, chosen: unknown): Visitor {
  const agent = headers["user-agent"] ?? "";
  const preferred = /(?:^|,)\s*(en|zh)\b/i.exec(headers["accept-language"] ?? "")?.[1]?.toLowerCase();
  return {
    language: (chosen === "en" || chosen === "zh" ? chosen : preferred) === "zh" ? "zh" : "en",
    targets: targetsOf(agent),
    onPhone: PHONE.test(agent),
  };
}

/** From a clone, never by name: the name on a public registry is not this project's. */
const NPM_INSTALL = 'npm install --global "./$(npm pack --silent)"';

function frame(words: InviteWords, title: string, content: Markup, footer: string): string {
  const { code, tag, name } = words.other;
  return markup`<!doctype html>
<html lang="${words.tag}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · tool-host</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<header>
  <svg viewBox="4 4 24 24" aria-hidden="true" fill="currentColor">
    <circle cx="15" cy="17" r="8" fill="none" stroke="currentColor" stroke-width="2"/>
    <circle cx="15" cy="17" r="3"/><circle cx="22" cy="10.5" r="3.5"/>
  </svg>
  tool-host
  <a id="language" href="?lang=${code}" lang="${tag}">${name}</a>
</header>
<main>${content}</main>
<footer>${footer}</footer>
<script type="module">${new Markup(SCRIPT)}</script>
</body>
</html>
`.source;
}

function copyable(words: InviteWords, code: Markup): Markup {
  return markup`<div class="command">${code}<button type="button" aria-live="polite"
    data-copied="${words.copied}" data-selected="${words.selected}">${words.copy}</button></div>`;
}

/** The address is relative to the page's own, which ends in the invite's id. */
function offer(words: InviteWords, inviteId: string, download: Download, look = ""): Markup {
  const { name, target, bytes, sha256 } = download;
  return markup`<a class="${look}" href="${inviteId}/${name}" download>${words.downloadFor} ${words.targets[target]}</a>
    <p class="digest">${Math.max(1, Math.round(bytes / 1e6)).toString()} MB · SHA-256 <code>${sha256}</code></p>`;
}

function installStep(words: InviteWords, inviteId: string, likeliest: Download, rest: Download[]): Markup {
  const [, howTo] = Object.entries(words.howTo).find(([system]) => likeliest.target.startsWith(system)) ?? [];
  return markup`<section>
    <h2>${words.install}</h2>
    <p>${words.installOnce}</p>
    ${offer(words, inviteId, likeliest, "button next")}
    ${rest.map((download) => offer(words, inviteId, download))}
    <p>${howTo}</p>
  </section>`;
}

function linkNotices(words: InviteWords): Markup {
  return markup`<noscript><p class="notice">${words.needsScript}</p></noscript>
  <div class="notice" role="alert" data-link="cut" hidden><h2>${words.cutShort}</h2><p>${words.cutShortNext}</p></div>`;
}

function openStep(words: InviteWords, { onPhone }: Visitor, isFirst: boolean): Markup {
  return markup`<section ${!onPhone && markup`data-link="whole"`} hidden>
    <h2>${words.open}</h2>
    <p>${words.openNext}</p>
    <a id="open-satellite" class="button ${isFirst && !onPhone && "next"}">${words.openButton}</a>
  </section>`;
}

/** For an inviter who does not run this hub, and so has kept the secret from its page. */
function pasteStep(words: InviteWords): Markup {
  return markup`<section><h2>${words.open}</h2><p>${words.pasteNext}</p><p>${words.openNext}</p></section>`;
}

function npmRoute(words: InviteWords): Markup {
  return markup`<details>
    <summary>${words.notInstalled}</summary>
    <p>${words.npmRoute}</p>${copyable(words, markup`<code>${NPM_INSTALL}</code>`)}
    <p>${words.npmThen}</p>${copyable(words, markup`<code>tool-host tray</code>`)}
  </details>`;
}

/** Parts marked `data-link` stay hidden until the script has seen whether the link came whole. */
export function invitePage(invite: PairingRecord, visitor: Visitor, downloads: Download[]): string {
  const { inviteId, inviter, expiresAt, secretApart } = invite;
  const words = WORDS[visitor.language];
  const [likeliest, ...rest] = downloads.filter(({ target }) => visitor.targets.includes(target));
  const others = downloads.filter(({ target }) => !visitor.targets.includes(target));
  const content = markup`
  <h1><small>${words.machine}</small> <bdi>${visible(inviter.name)}</bdi> <span>${words.asks}</span></h1>
  <p>${words.meaning}</p>
  <p class="expiry">${words.expires} <time datetime="${expiresAt}">${expiresAt.slice(0, 16).replace("T", " ")} UTC</time></p>
  ${!secretApart && linkNotices(words)}
  ${visitor.onPhone && markup`<p class="notice">${words.onPhone}</p>`}
  <div class="steps ${likeliest && "numbered"}">
    ${likeliest && installStep(words, inviteId, likeliest, rest)}
    ${secretApart ? pasteStep(words) : openStep(words, visitor, !likeliest)}
  </div>
  ${!likeliest && !visitor.onPhone && npmRoute(words)}
  ${
    others.length > 0 &&
    markup`<details><summary>${words.otherSystems}</summary>${others.map((each) => offer(words, inviteId, each))}</details>`
  }
  <details data-link="whole" hidden>
    <summary>${words.terminal}</summary>
    <p>${words.terminalNext}</p>${copyable(words, markup`<code id="join"></code>`)}
  </details>`;
  return frame(words, words.title, content, words.caution);
}

/** The same for a spent, an expired and an unknown invite: it names nobody. */
export function gonePage({ language }: Visitor): string {
  const words = WORDS[language];
  return frame(words, words.gone, markup`<h1>${words.gone}</h1><p>${words.goneNext}</p>`, words.goneJoined);
}
