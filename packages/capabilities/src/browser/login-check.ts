// Loads the pages that the owner has listed, with the pairing's logins, to see whether those still hold.
import { join } from "node:path";
import {
  type Destination,
  destinationOfUrl,
  type HostEnvironment,
  sharedPaths,
  type Site,
  type SiteAuthorizer,
  siteName,
  timeLimited,
  type WatchedPage,
} from "@tool-host/core";
import { processMark } from "@tool-host/platform";
import { messageOf, randomId, ToolHostError, unlessAborted } from "@tool-host/protocol";
import { findBrowser } from "./chromium.ts";
import { asksForPassword } from "./page-state.ts";
import { Profile } from "./profile.ts";
import { Session } from "./session.ts";

const PAGE_MS = 20_000;
const SIGN_IN_PATH = /\b(log|sign)[-_]?(in|on)\b|\b(sso|oauth2?|authorize|sessions?\/new)\b/i;

type Verdict = Required<Pick<WatchedPage, "status">> & Pick<WatchedPage, "why">;

async function verdictOn(
  url: string,
  { tabs, traffic, access }: Session,
  signal: AbortSignal,
): Promise<Verdict> {
  const [page, wanted] = [await tabs.open(), destinationOfUrl(url) as Destination];
  const expired = (why: string) => ({ status: "expired" as const, why });
  let last = url;
  page.on(
    "request",
    (request) =>
      request.isNavigationRequest() && request.frame() === page.mainFrame() && (last = request.url()),
  );
  try {
    const response = await page.goto(url, { signal, timeout: 0 }).catch(() => undefined);
    await tabs.settle(() => access.answered(), signal);
    tabs.takeFault();
    const [status = 0, reached = wanted] = [response?.status(), destinationOfUrl(last)];
    if (siteName(reached).replace(/^www\./, "") !== siteName(wanted).replace(/^www\./, ""))
      return expired(`it leads to ${siteName(reached)}`);
    if (status === 401 || status === 403) return expired(`the site answers ${status}`);
    if (status === 0 || status >= 400)
      return {
        status: "unknown",
        why: traffic.failureAt(url)?.message ?? (status ? `the site answers ${status}` : "it did not load"),
      };
    if (await asksForPassword(page)) return expired("it asks for a password");
    const [from, to] = [new URL(url).pathname, new URL(page.url()).pathname];
    return from !== to && SIGN_IN_PATH.test(to)
      ? expired("it leads to a sign-in page")
      : { status: "signed-in" };
  } finally {
    tabs.drop(page);
  }
}

/** The owner listed these pages, which is a yes to their sites and to those where someone signed in. A denial holds. */
function authorizerFor(host: HostEnvironment, holder: string, profile: Profile): SiteAuthorizer {
  const { watched, sites } = profile.summary();
  const listed = watched.map(({ url }) => destinationOfUrl(url) as Destination);
  const isListed = ({ host: name, via = name, port, locality }: Site) =>
    listed.some((each) => each.host === via && each.port === port) ||
    (!locality && sites.some(({ site, signedInAt }) => signedInAt && site === via));
  return {
    async judge(site) {
      const ruling = await host.judgeSite(holder, site);
      return ruling.decision === "needs-approval" && isListed(site)
        ? { ...ruling, decision: "allow" }
        : ruling;
    },
  };
}

/** Stores and gives what it finds. It also stores the cookies, since a site may replace a login each time it is used. */
export async function checkLogins(
  host: HostEnvironment,
  holder: string,
  signal: AbortSignal,
): Promise<WatchedPage[]> {
  const [profile, { config }] = [new Profile(host.folder, holder), host];
  const { watched } = profile.summary();
  if (watched.length === 0) return [];
  let tabCount = 0;
  const session = await Session.start(
    {
      installed: await findBrowser(config, sharedPaths(host), false),
      // Named as a lease's folder is, so that it is swept after a kill.
      folder: join(host.leasesFolder, `${processMark()}-${randomId(4)}`),
      profile,
      config,
      authorizer: authorizerFor(host, holder, profile),
      nextTabId: () => ++tabCount,
    },
    signal,
  );
  try {
    for (const { url } of watched) {
      let verdict: Verdict = { status: "unknown", why: "it did not load in time" };
      await timeLimited(PAGE_MS, signal, async (limited) => {
        const judged = verdictOn(url, session, limited).catch((error: unknown): Verdict => ({
          status: "unknown",
          why: messageOf(error).split("\n", 1).join(""),
        }));
        verdict = await unlessAborted(judged, limited);
      });
      await profile.watch({ url, ...verdict, checkedAt: new Date().toISOString() });
    }
  } finally {
    await session.close(new ToolHostError("Cancelled", "The check is over."));
  }
  return profile.summary().watched;
}
