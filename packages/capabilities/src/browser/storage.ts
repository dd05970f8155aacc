// Between a profile and the browser that runs on it.
import { within } from "@tool-host/protocol";
import pLimit from "p-limit";
import type { BrowserContext, Page } from "playwright-core";
import { type Cookie, cookieKey, Origin, type Profile } from "./profile.ts";

/** A larger database is a cache of the site's, and would have to pass through the host's memory. */
const MAX_DATABASE_BYTES = 4 * 2 ** 20;
const READ_MS = 10_000;

const byKey = <T>(items: T[], keyOf: (item: T) => string) =>
  new Map(items.map((item) => [keyOf(item), item]));
const byOrigin = (origins: Origin[]) => byKey(origins, ({ origin }) => origin);
const isEmpty = ({ localStorage, indexedDB }: Origin) =>
  localStorage.length === 0 && !(Array.isArray(indexedDB) && indexedDB.length > 0);

function changesBetween<T>(before: Map<string, T>, after: Map<string, T>): Map<string, T | undefined> {
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  const changed = keys.filter((key) => JSON.stringify(before.get(key)) !== JSON.stringify(after.get(key)));
  return new Map(changed.map((key) => [key, after.get(key)]));
}

const LOCAL_STORAGE = `Object.entries(localStorage).map(([name, value]) => ({ name, value }))`;

/** The origin is the browser's word, since a page could name another's. */
async function localStorageOf(page: Page): Promise<Origin | undefined> {
  const url = page.url();
  const localStorage = await within(
    500,
    page.evaluate(LOCAL_STORAGE).catch(() => undefined),
  );
  return page.url() === url && /^https?:/.test(url)
    ? Origin.safeParse({ origin: new URL(url).origin, localStorage }).data
    : undefined;
}

export class Storage {
  /** Hosts that tabs have been at and that are not stored yet, with whether someone signed in there. */
  private readonly sites = new Map<string, boolean>();
  private readonly known = new Set<string>();
  private readonly visitedOrigins = new Set<string>();
  private readonly oneAtATime = pLimit(1);
  private readonly epoch: string;
  /** As the browser had them when they were last stored. */
  private cookies = new Map<string, Cookie>();
  private origins = new Map<string, Origin>();

  constructor(
    private readonly profile: Profile,
    private readonly context: BrowserContext,
  ) {
    this.epoch = profile.file.read().epoch;
    context.on("framenavigated", (frame) => {
      if (/^https?:/.test(frame.url())) this.visitedOrigins.add(new URL(frame.url()).origin);
    });
  }

  /** Whether the owner has signed out, reset or restored since. */
  get isOutdated(): boolean {
    return this.profile.file.read().epoch !== this.epoch;
  }

  async load(): Promise<void> {
    const { cookies, origins } = this.profile.file.read();
    if (origins.length > 0) await this.context.setStorageState({ cookies: [], origins });
    const add = (some: Cookie[]) => this.context.addCookies(some);
    // Another browser may have taken a cookie that this one refuses.
    await add(cookies).catch(() => Promise.allSettled(cookies.map((cookie) => add([cookie]))));
    this.cookies = await this.readCookies();
    this.origins = byOrigin(origins);
  }

  noteVisit(host: string, isSignIn: boolean): void {
    if (isSignIn || !this.known.has(host)) this.sites.set(host, isSignIn || this.sites.get(host) === true);
    this.known.add(host);
  }

  /** Stores the cookies, and the local storage of these tabs. It is quick enough to follow each call. */
  saveOpen(pages: Page[]): Promise<void> {
    return this.save(async () => {
      const read = await Promise.all(pages.map(localStorageOf));
      const open = read.flatMap((each) => (each ? { ...this.origins.get(each.origin), ...each } : []));
      return [...this.origins.values(), ...open];
    });
  }

  /** Stores all. With `isLast`, a database that is too large is dropped, so that the others can be read. */
  saveAll(isLast: boolean): Promise<void> {
    return this.save(async () => {
      const read = () => within(READ_MS, this.readAll(isLast));
      return (
        (this.visitedOrigins.size > 0 ? await read().catch(() => undefined) : undefined) ?? [
          ...this.origins.values(),
        ]
      );
    });
  }

  private async readAll(isLast: boolean): Promise<Origin[]> {
    let indexedDB = true;
    let isUsed = false;
    const session = await this.context.newCDPSession(
      this.context.pages().at(-1) ?? (await this.context.newPage()),
    );
    for (const origin of this.visitedOrigins) {
      const { usageBreakdown } = await session.send("Storage.getUsageAndQuota", { origin });
      const bytes = usageBreakdown.find(({ storageType }) => storageType === "indexeddb")?.usage ?? 0;
      isUsed ||= bytes > 0;
      if (bytes <= MAX_DATABASE_BYTES) continue;
      if (isLast) await session.send("Storage.clearDataForOrigin", { origin, storageTypes: "indexeddb" });
      else indexedDB = false;
    }
    const { origins } = await this.context.storageState({ indexedDB: indexedDB && isUsed });
    // What this browser has not visited is as it was, whatever form it is read back in.
    const untouched = [...this.origins.values()].filter(({ origin }) => !this.visitedOrigins.has(origin));
    const visited = origins.filter(({ origin }) => this.visitedOrigins.has(origin));
    return [
      ...untouched,
      ...visited.map((each) => ({ ...(!indexedDB && this.origins.get(each.origin)), ...each })),
    ];
  }

  private async readCookies(): Promise<Map<string, Cookie>> {
    return byKey(
      (await this.context.cookies()).map((cookie) => ({ ...cookie })),
      cookieKey,
    );
  }

  private save(readOrigins: () => Promise<Origin[]>): Promise<void> {
    return this.oneAtATime(async () => {
      const cookies = await this.readCookies();
      const origins = new Map([...byOrigin(await readOrigins())].filter(([, origin]) => !isEmpty(origin)));
      const changes = {
        cookies: changesBetween(this.cookies, cookies),
        origins: changesBetween(this.origins, origins),
        sites: new Map(this.sites),
      };
      if (changes.cookies.size + changes.origins.size === 0 && ![...changes.sites.values()].includes(true))
        return;
      await this.profile.store(this.epoch, changes);
      [this.cookies, this.origins] = [cookies, origins];
      for (const [site, isSignIn] of changes.sites)
        if (this.sites.get(site) === isSignIn) this.sites.delete(site);
    });
  }
}
