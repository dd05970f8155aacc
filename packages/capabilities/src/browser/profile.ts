// What a pairing's browser keeps: cookies and sites' storage, in one file that any system and any browser can take over.
import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { entriesIn, type ProfileSummary, type WatchedPage } from "@tool-host/core";
import { parseState, StateFile, withLock, writeState } from "@tool-host/platform";
import { orUndefined, randomId, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";

const MAX_GENERATIONS = 10;
const GENERATION_MS = 24 * 60 * 60 * 1000;
/** Each costs a start some time. Those of sites that someone signed in to are kept besides. */
const MAX_ORIGINS = 20;
const MAX_SITES = 500;
const MAX_WATCHED = 50;

const Cookie = z.looseObject({
  name: z.string(),
  value: z.string(),
  domain: z.string(),
  path: z.string(),
  expires: z.number(),
});
export const Origin = z.looseObject({
  origin: z.url(),
  localStorage: z.array(z.object({ name: z.string(), value: z.string() })),
});
export type Cookie = z.infer<typeof Cookie>;
export type Origin = z.infer<typeof Origin>;

const Stored = z.strictObject({
  /** It changes when the owner takes something away. A browser that began under another may store nothing. */
  epoch: z.string(),
  cookies: z.array(Cookie),
  /** These two have the last used last. */
  origins: z.array(Origin),
  sites: z.array(z.strictObject({ site: z.string(), signedInAt: z.iso.datetime().optional() })),
  watched: z.array(
    z.strictObject({
      url: z.url(),
      status: z.enum(["signed-in", "expired", "unknown"]).optional(),
      why: z.string().optional(),
      checkedAt: z.iso.datetime().optional(),
    }),
  ),
});
type Stored = z.infer<typeof Stored>;

const FORMAT = { version: 1, schema: Stored };
const empty = (): Stored => ({ epoch: "", cookies: [], origins: [], sites: [], watched: [] });

/** What one browser has changed. A key with no value was deleted. */
export interface ProfileChanges {
  cookies: Map<string, Cookie | undefined>;
  origins: Map<string, Origin | undefined>;
  /** With whether someone signed in there. */
  sites: Map<string, boolean>;
}

export const cookieKey = ({ domain, path, name, partitionKey }: Cookie) =>
  JSON.stringify([domain, path, name, partitionKey]);

const hostOf = ({ origin }: Origin) => new URL(origin).hostname;
const isUnder = (host: string, domain: string) => `.${host}`.endsWith(`.${domain.replace(/^\./, "")}`);
/** A site's login may lie with its parent domain, or with one below it. */
const belongs = (domain: string, site: string) => isUnder(site, domain) || isUnder(domain, site);
const isLive = ({ expires }: Cookie) => expires < 0 || expires * 1000 > Date.now();

const holdsData = ({ cookies, origins }: Stored, site: string) =>
  cookies.some((cookie) => isLive(cookie) && belongs(cookie.domain, site)) ||
  origins.some((origin) => belongs(hostOf(origin), site));

function merged<T>(items: T[], keyOf: (item: T) => string, changes: Map<string, T | undefined>): T[] {
  return [
    ...items.filter((item) => !changes.has(keyOf(item))),
    ...[...changes.values()].flatMap((item) => item ?? []),
  ];
}

function removeSite(stored: Stored, site: string): void {
  stored.cookies = stored.cookies.filter(({ domain }) => !belongs(domain, site));
  stored.origins = stored.origins.filter((origin) => !belongs(hostOf(origin), site));
  stored.sites = stored.sites.filter((each) => holdsData(stored, each.site));
}

/** In a file's name, which on Windows takes no colon. */
const stampOf = (instant: string) => instant.replace(/[-:.]/g, "");
const GENERATION = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d{3})Z\.json$/;

export class Profile {
  readonly file: StateFile<Stored>;
  private readonly folder: string;

  /** `holder` is a pairing's id, or `local`. */
  constructor(sideFolder: string, holder: string) {
    this.folder = join(sideFolder, "browser", encodeURIComponent(holder));
    this.file = new StateFile(join(this.folder, "profile.json"), FORMAT, empty);
  }

  summary(): ProfileSummary {
    const stored = this.file.read();
    const sites = stored.sites.filter(({ site }) => holdsData(stored, site)).reverse();
    return { sites, watched: stored.watched, generations: this.generations() };
  }

  /** Browsers of one pairing run side by side, so each stores only what it has changed. */
  store(epoch: string, { cookies, origins, sites }: ProfileChanges): Promise<void> {
    return this.file.update((stored) => {
      if (stored.epoch !== epoch) return;
      const [newest] = this.generations();
      if (newest === undefined || Date.now() - Date.parse(newest) > GENERATION_MS) this.keepGeneration();
      const visits = [...sites].map(([site, isSignIn]) => {
        const signedInAt = isSignIn
          ? new Date().toISOString()
          : stored.sites.find((each) => each.site === site)?.signedInAt;
        return [site, { site, signedInAt }] as const;
      });
      const all = merged(stored.sites, ({ site }) => site, new Map(visits));
      stored.sites = all.filter(({ signedInAt }, at) => signedInAt ?? at >= all.length - MAX_SITES);
      stored.cookies = merged(stored.cookies, cookieKey, cookies).filter(isLive);
      const isSignedIn = (origin: Origin) =>
        all.some(({ site, signedInAt }) => signedInAt && belongs(hostOf(origin), site));
      stored.origins = merged(stored.origins, ({ origin }) => origin, origins).filter(
        (origin, at, { length }) => at >= length - MAX_ORIGINS || isSignedIn(origin),
      );
    });
  }

  /** Forgets a site in every generation too, so that no restore signs it in again. */
  signOut(site: string): Promise<void> {
    return this.file.update((stored) => {
      if (!holdsData(stored, site))
        throw new ToolHostError(
          "InvalidInput",
          `The browser keeps nothing of ${site}. See tool-host browser logins.`,
        ).explained({
          en: "The browser is signed out of that site already.",
          zh: "浏览器已经退出了那个网站。",
        });
      for (const path of this.generations().map((each) => this.pathOf(each))) {
        const old = orUndefined(() => parseState(path, readFileSync(path), FORMAT));
        if (!old) continue;
        removeSite(old, site);
        writeState(path, old, FORMAT);
      }
      removeSite(stored, site);
      stored.epoch = randomId(8);
    });
  }

  /** Resolves to the generation that keeps what there was, if there was anything. */
  reset(): Promise<string | undefined> {
    return this.replaceWith(empty());
  }

  restore(generation = this.generations()[0]): Promise<string | undefined> {
    if (generation === undefined || !this.generations().includes(generation))
      throw new ToolHostError(
        "FileNotFound",
        "There is no such earlier copy of the profile. See tool-host browser logins.",
      );
    return this.replaceWith(
      parseState(this.pathOf(generation), readFileSync(this.pathOf(generation)), FORMAT),
    );
  }

  /** Adds a page to those that are checked, or stores what a check has found. */
  watch(page: WatchedPage): Promise<void> {
    return this.file.update((stored) => {
      const at = stored.watched.findIndex(({ url }) => url === page.url);
      if (at >= 0) stored.watched[at] = page;
      else if (page.checkedAt === undefined && stored.watched.push(page) > MAX_WATCHED)
        throw new ToolHostError(
          "LimitExceeded",
          `At most ${MAX_WATCHED} pages are checked. Remove one with tool-host browser unwatch.`,
        );
    });
  }

  unwatch(url: string): Promise<void> {
    return this.file.update((stored) => {
      if (!stored.watched.some((page) => page.url === url))
        throw new ToolHostError("InvalidInput", "That page is not checked. See tool-host browser logins.");
      stored.watched = stored.watched.filter((page) => page.url !== url);
    });
  }

  /** It works on a damaged file too. */
  private replaceWith(next: Stored): Promise<string | undefined> {
    return withLock(this.file.path, () => {
      const { watched = next.watched } = orUndefined(() => this.file.read()) ?? {};
      const kept = this.keepGeneration();
      writeState(this.file.path, { ...next, watched, epoch: randomId(8) }, FORMAT);
      return kept;
    });
  }

  private generations(): string[] {
    const names = entriesIn(this.folder).filter(({ name }) => GENERATION.test(name));
    return names
      .map(({ name }) => name.replace(GENERATION, "$1-$2-$3T$4:$5:$6.$7Z"))
      .sort()
      .reverse();
  }

  private pathOf(generation: string): string {
    return join(this.folder, `${stampOf(generation)}.json`);
  }

  private keepGeneration(): string | undefined {
    if (!existsSync(this.file.path)) return undefined;
    const now = new Date().toISOString();
    // An export takes every file that ends in .json for a sound one.
    const isSound = orUndefined(() => this.file.read()) !== undefined;
    copyFileSync(this.file.path, this.pathOf(now) + (isSound ? "" : ".damaged"));
    for (const old of this.generations().slice(MAX_GENERATIONS)) rmSync(this.pathOf(old));
    return isSound ? now : undefined;
  }
}
