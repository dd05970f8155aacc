import { readSitePattern, readWebAddress, splitPattern, type WatchedPage } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand, PAIRING_FLAG } from "../declare.ts";
import { loadAgentState, loadHost } from "../roles.ts";
import { showLiveView } from "../streaming/live-view.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, listing, localTime, report, section, table } from "../terminal/output.ts";

interface Flags extends JsonFlag {
  pairing?: string;
  local?: boolean;
}

const loadBrowser = () => import("@tool-host/capabilities/browser");

async function loadPairing(flags: Flags) {
  const [{ host, state }, { Profile }] = [await loadHost(), await loadBrowser()];
  const { pairingId } = host.choosePairing(state.pairings.read().pairings, flags.pairing);
  return { host, state, pairingId, profile: new Profile(state.folder, pairingId) };
}

async function loadProfile(flags: Flags) {
  if (!flags.local) return (await loadPairing(flags)).profile;
  return new (await loadBrowser()).Profile((await loadAgentState()).folder, "local");
}

const STATUSES = { "signed-in": "signed in", expired: "expired", unknown: "not known" };

const watchedRows = (watched: WatchedPage[]) =>
  table(
    watched.map(({ url, status, why, checkedAt }) => [
      url,
      status ? STATUSES[status] : "not checked yet",
      checkedAt ? localTime(checkedAt) : "",
      why ?? "",
    ]),
  );

async function logins(flags: Flags): Promise<void> {
  const summary = (await loadProfile(flags)).summary();
  const rows = summary.sites.map(({ site, signedInAt }) => [
    site,
    signedInAt ? localTime(signedInAt) : "not seen; it has cookies or storage",
  ]);
  report(flags, summary, [
    ...listing(["SITE", "SIGNED IN"], rows, "The browser keeps nothing of any site."),
    ...section("Checked pages:", watchedRows(summary.watched)),
    ...section("Earlier copies:", summary.generations),
  ]);
}

async function signOut(typed: string, flags: Flags): Promise<void> {
  const read = readSitePattern(typed);
  if ("problem" in read) throw new ToolHostError("InvalidInput", read.problem);
  const site = splitPattern(read.pattern).name.replace(/^\*\./, "");
  if (flags.local) await (await loadProfile(flags)).signOut(site);
  else {
    const { host, state, pairingId } = await loadPairing(flags);
    await host.signOutBrowser(state, pairingId, site);
  }
  report(flags, { site }, [
    `The browser has forgotten ${site}. The site itself may still list that session.`,
  ]);
}

async function check(flags: Flags): Promise<void> {
  const { state, pairingId } = await loadPairing(flags);
  const { checkLogins } = await (await loadBrowser()).loadLoginCheck();
  const watched = await checkLogins(state, pairingId, interruption());
  report(
    flags,
    { watched },
    watched.length > 0
      ? watchedRows(watched)
      : ["No page is checked. Add one with tool-host browser watch URL."],
  );
  if (watched.some(({ status }) => status !== "signed-in")) process.exitCode = 1;
}

const keptAs = (generation: string | undefined) =>
  generation && `What it had comes back with: tool-host browser restore ${generation}`;

export function declareBrowser(program: Command): void {
  const browser = command(program, "browser", "See and manage the logins of an agent's browser", "logins");
  const ofPairing = (usage: string, description: string, example?: string) =>
    dataCommand(browser, usage, description, example).option(...PAIRING_FLAG);
  const ofProfile = (...declared: Parameters<typeof ofPairing>) =>
    ofPairing(...declared).option("--local", "the browser of this machine's own agent");

  ofProfile(
    "logins",
    "List the sites that it is signed in to, the checked pages and the earlier copies",
  ).action(logins);
  ofProfile("sign-out <site>", "Make it forget a site", "example.org").action(signOut);
  ofPairing(
    "watch <url>",
    "Check each week, and in doctor, that this page needs no new login",
    "https://example.org/account",
  ).action(async (typed: string, flags: Flags) => {
    const url = readWebAddress(typed).href;
    await (await loadProfile(flags)).watch({ url });
    report(flags, { url }, [`${url} will be checked. To check it now: tool-host browser check`]);
  });
  ofPairing("unwatch <url>", "Stop checking a page", "https://example.org/account").action(
    async (typed: string, flags: Flags) => {
      const url = readWebAddress(typed).href;
      await (await loadProfile(flags)).unwatch(url);
      report(flags, { url }, [`${url} is no longer checked.`]);
    },
  );
  ofPairing("check", "Check those pages now").action(check);
  ofProfile("reset", "Make it forget all sites, after keeping a copy").action(async (flags: Flags) => {
    const kept = await (await loadProfile(flags)).reset();
    report(flags, { kept }, ["The browser has forgotten all sites.", keptAs(kept)]);
  });
  ofProfile("restore [copy]", "Go back to an earlier copy (default: the newest)").action(
    async (copy: string | undefined, flags: Flags) => {
      const kept = await (await loadProfile(flags)).restore(copy);
      report(flags, { kept }, ["Restored.", keptAs(kept)]);
    },
  );
  command(
    browser,
    "view <place>",
    "On the agent's machine: use a browser with no window that was handed over",
    "workstation",
  ).action(async (place: string) => showLiveView(await (await loadBrowser()).loadViewer(), place));
}
