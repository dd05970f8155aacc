// Reaching a site. It is the core's, since more than one capability does it, all under the same rules.
import type { Config } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import type { Caution, Fact, Words } from "../fact.ts";
import { type Choice, defineEffect, type PolicyContext } from "../policy/effect.ts";
import { isLive, type Rule } from "../policy/rules.ts";
import {
  coverage,
  type Destination,
  isLoopback,
  type Locality,
  localityOf,
  readSitePattern,
  siteName,
  splitPattern,
} from "./address.ts";

export const SITE_USES = {
  sandbox: { en: "commands in the sandbox", zh: "沙盒中的命令" },
  browser: { en: "the browser", zh: "浏览器" },
  web: { en: "fetching web pages", zh: "获取网页" },
} satisfies Record<string, Words>;

export interface Site extends Destination {
  use: keyof typeof SITE_USES;
  locality?: Locality;
  /** How the setting `sandbox.domains` covers it, where that has a say. */
  listed?: "name" | "wildcard";
  /** For an address: the name that led to it. */
  via?: string;
}

/** How the setting `sandbox.domains` covers a destination, if it does. */
export function listing(domains: readonly string[], destination: Destination): Site["listed"] {
  const ways = domains.map((entry) => coverage(entry, destination));
  return ways.includes("name") ? "name" : ways.find(Boolean);
}

export function siteAt({ host, port }: Destination, use: Site["use"], config: Config): Site {
  const listed = use === "sandbox" ? listing(config.get("sandbox.domains"), { host, port }) : undefined;
  return { host, port, use, locality: localityOf(host), listed };
}

/** A rule that was written into the file by hand may have any spelling. */
function normalize(match: string): string {
  const read = readSitePattern(match);
  return "pattern" in read ? read.pattern : match;
}

/** A rule that restricts holds for every name of this machine. One that allows reaches nothing nearby by a bare `*`. */
function matches(pattern: string, site: Site, { decision }: Rule): boolean {
  const { name } = splitPattern(pattern);
  if (decision === "allow") return coverage(pattern, site) !== undefined && !(name === "*" && site.locality);
  const isSameMachine = site.locality === "machine" && isLoopback(name);
  return coverage(pattern, isSameMachine ? { host: name, port: site.port } : site) !== undefined;
}

const OWN_PORT: Fact = {
  code: "own-port",
  en: "it is one of tool-host's own ports",
  zh: "它是 tool-host 自己的端口",
};
const OWN_HUB: Fact = {
  code: "own-hub",
  en: "it is tool-host's hub",
  zh: "它是 tool-host 用来连接助手的服务器",
};
const LISTED: Fact = { code: "listed", en: "the setting sandbox.domains", zh: "设置中允许访问的网站列表" };
const FOR_VISIT: Fact = {
  code: "visit",
  en: "the owner allowed it for this visit",
  zh: "电脑主人已允许在本次来访期间访问",
};

const NEARBY: Record<Locality, Words & { caution: Caution }> = {
  machine: {
    en: "on this machine",
    zh: "位于这台电脑上",
    caution: {
      grave: true,
      en: "This is a program on this computer, outside the sandbox. It may trust whoever reaches it, as if that were you.",
      zh: "这是这台电脑上、沙盒之外的一个程序。它可能会像信任你本人一样信任任何访问者。",
    },
  },
  private: {
    en: "on a private network",
    zh: "位于内部网络",
    caution: {
      grave: true,
      en: "This is on a private network, such as your home's or company's. Devices there may trust whoever reaches them.",
      zh: "它位于内部网络（例如你家里或公司的网络）。那里的设备可能会信任任何访问者。",
    },
  },
};

function describe(site: Site): Fact {
  const { use, locality, via } = site;
  const [name, near] = [siteName(site), locality && NEARBY[locality]];
  return {
    code: "site",
    fields: { site: name, use, locality, via },
    en: `reach ${name}${near ? ` ${near.en}` : ""}${via ? ` (where ${via} leads)` : ""}`,
    zh: `访问 ${name}${near ? `（${near.zh}）` : ""}${via ? `（${via} 指向这里）` : ""}`,
    caution: near?.caution,
  };
}

const visitPrefix = (use: Site["use"]) => `site ${use} `;
export const visitKey = (site: Site) => visitPrefix(site.use) + siteName(site);

/** Whether the owner has given the sandbox some way out beforehand. */
export function allowsSomeSite({ rules, now, granted }: PolicyContext, config: Config): boolean {
  const allows = ({ kind, decision, use = "sandbox" }: Rule) =>
    kind === siteEffect.kind && decision === "allow" && use === "sandbox";
  return (
    config.get("sandbox.domains").length > 0 ||
    rules.some((rule) => allows(rule) && isLive(rule, now)) ||
    [...(granted ?? [])].some((key) => key.startsWith(visitPrefix("sandbox")))
  );
}

function choicesFor(site: Site): Choice[] {
  const [name, use] = [siteName(site), SITE_USES[site.use]];
  const ports = name === site.host ? { en: " on any port", zh: " 的任何端口" } : { en: "", zh: " " };
  return [
    {
      id: "visit",
      label: { en: "Allow for this visit", zh: "本次来访期间允许" },
      covers: {
        en: `For this visit: ${use.en} may reach ${name} until this assistant disconnects.`,
        zh: `本次来访期间：在这个助手断开连接之前，${use.zh}都可以访问 ${name}。`,
      },
      grants: { visit: visitKey(site) },
    },
    {
      id: "always",
      label: { en: "Always allow", zh: "始终允许" },
      covers: {
        en: `Always: adds a rule that allows ${name}${ports.en}, only for this assistant and for ${use.en}. You can remove it.`,
        zh: `始终：添加一条允许 ${name}${ports.zh}的规则，只适用于这个助手和${use.zh}。你可以随时移除它。`,
      },
      grants: { rule: { kind: "site", match: name, decision: "allow", use: site.use } },
    },
  ];
}

export const siteEffect = defineEffect<Site>({
  kind: "site",
  classify: () => ({ changes: true, usually: "needs-approval" }),
  refine(site, ruling, { ownPorts, hubs, granted }) {
    if (site.locality === "machine" && ownPorts?.has(site.port))
      return { decision: "deny", reason: OWN_PORT };
    if (site.use !== "sandbox" && hubs?.has(`${site.host}:${site.port}`))
      return { decision: "deny", reason: OWN_HUB };
    if (ruling.decision === "allow") return ruling;
    if (site.listed && ruling.reason.code === "mode") return { decision: "allow", reason: LISTED };
    if (granted?.has(visitKey(site))) return { decision: "allow", reason: FOR_VISIT };
    return { ...ruling, choices: choicesFor(site) };
  },
  describe,
  rules: {
    about: "Set the rule for a site",
    placeholder: "pattern",
    label: { en: "The site", zh: "网站" },
    example: "*.example.org",
    uses: SITE_USES,
    normalize,
    problem(match) {
      const read = readSitePattern(match);
      return "problem" in read ? read.problem : undefined;
    },
    matches: (match, site, rule) =>
      (rule.use ?? site.use) === site.use && matches(normalize(match), site, rule),
    sample(match, use = "sandbox", config) {
      const { name: host, port = 443 } = splitPattern(match);
      if (host.startsWith("*")) throw new ToolHostError("InvalidInput", "Give one site, without a *.");
      return siteAt({ host, port }, use as Site["use"], config);
    },
  },
});
