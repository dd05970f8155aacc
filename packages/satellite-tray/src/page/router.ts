import { useLayoutEffect, useState } from "preact/hooks";

// An address is `/#/history?q=tax`. What follows the `#` is never sent anywhere.

const SCREEN_NAMES = [
  "home",
  "changes",
  "history",
  "sharing",
  "rules",
  "phone",
  "invite",
  "settings",
] as const;

export type ScreenName = (typeof SCREEN_NAMES)[number];

export interface Place {
  screen: ScreenName;
  params: URLSearchParams;
}

type Params = Record<string, string | undefined>;

const listeners = new Set<(place: Place) => void>();
let place = placeInAddress();

function placeInAddress(): Place {
  const [, name, query] = /^#\/(\w+)\??(.*)/.exec(location.hash) ?? [];
  return { screen: SCREEN_NAMES.find((each) => each === name) ?? "home", params: new URLSearchParams(query) };
}

function addressOf(screen: ScreenName, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const query = given.length > 0 ? `?${new URLSearchParams(given).toString()}` : "";
  return screen === "home" && query === "" ? "/" : `/#/${screen}${query}`;
}

function arrive(next = placeInAddress()): void {
  place = next;
  for (const listener of listeners) listener(place);
}

/** Shows a screen, as a step that Back takes back. */
export function go(screen: ScreenName, params: Params = {}): void {
  const address = addressOf(screen, params);
  if (address !== `/${location.hash}`) history.pushState(null, "", address);
  scrollTo(0, 0);
  arrive();
}

/** Shows a screen in place of this one. */
export function redirect(screen: ScreenName, params: Params = {}): void {
  history.replaceState(null, "", addressOf(screen, params));
  arrive();
}

/** Changes some of this screen's parameters. One that is empty is dropped. */
export function setParams(changes: Params): void {
  redirect(place.screen, { ...Object.fromEntries(placeInAddress().params), ...changes });
}

export function usePlace(): Place {
  const [, redraw] = useState(place);
  useLayoutEffect(() => {
    listeners.add(redraw);
    redraw(place);
    return () => listeners.delete(redraw);
  }, []);
  return place;
}

const launchInAddress = () =>
  new URLSearchParams(location.hash.startsWith("#/") ? "" : location.hash.slice(1));

/**
 * Starts to follow the address, and gives what the page was launched with. That leaves the address at once: it holds a
 * secret or a ticket, and perhaps what the tray opened the window for, which a reload must not ask for again.
 */
export function startRouter(): URLSearchParams {
  const launch = launchInAddress();
  const openedFor = new URLSearchParams([...launch].filter(([name]) => name === "at" || name === "revoke"));
  if (launch.size > 0) redirect(openedFor.size > 0 ? "sharing" : "home");
  if (openedFor.size > 0) arrive({ screen: "sharing", params: openedFor });
  // A new secret or ticket in the same tab loads nothing by itself.
  addEventListener("popstate", () => (launchInAddress().size > 0 ? location.reload() : arrive()));
  return launch;
}
