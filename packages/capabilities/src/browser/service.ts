import { defineEvent, type HostEnvironment, type HostService } from "@tool-host/core";
import { messageOf, orUndefined } from "@tool-host/protocol";
import { Profile } from "./profile.ts";

const CHECK_MS = 7 * 24 * 60 * 60 * 1000;
/** A page that could not be loaded is tried again sooner. */
const RETRY_MS = 24 * 60 * 60 * 1000;
const LOOK_MS = 60 * 60 * 1000;

export const signedOut = defineEvent<{ site: string }>("policy", "browser-signed-out", {
  en: ({ site }) => `signed the browser out of ${site}`,
  row: ({ site }) => ({ title: { en: "Browser signed out", zh: "已让浏览器退出登录" }, subject: site }),
});

export function hostService(host: HostEnvironment): HostService {
  const [profiles, closed] = [new Map<string, Profile>(), new AbortController()];
  function profileOf(holder: string): Profile {
    if (!profiles.has(holder)) profiles.set(holder, new Profile(host.folder, holder));
    return profiles.get(holder) as Profile;
  }
  const holders = () => host.livePairings().map(({ pairingId }) => pairingId);

  async function checkWhatIsDue(): Promise<void> {
    for (const holder of holders()) {
      const isDue = orUndefined(() => profileOf(holder).file.read())?.watched.some(
        ({ checkedAt, status }) =>
          !checkedAt || Date.now() - Date.parse(checkedAt) > (status === "unknown" ? RETRY_MS : CHECK_MS),
      );
      if (!isDue) continue;
      const pages = await (await import("./login-check.ts")).checkLogins(host, holder, closed.signal);
      for (const { url, status, why } of pages)
        if (status === "expired") host.notify(`The browser's login at ${url} has expired: ${why}.`);
    }
  }

  let [lookedAt, checking] = [0, Promise.resolve()];
  return {
    get files() {
      return holders().map((holder) => profileOf(holder).file);
    },
    logins: {
      summary: (holder) => profileOf(holder).summary(),
      async signOut(holder, site) {
        await profileOf(holder).signOut(site);
        const agent = host.livePairings().find(({ pairingId }) => pairingId === holder)?.agent.name;
        await host.audit.tryAppend({ ...signedOut.of({ site }), agent });
      },
    },
    // A running host calls this every few seconds. The clock is used, since timers stand still while a machine sleeps.
    policyChanged() {
      if (Date.now() - lookedAt < LOOK_MS) return;
      lookedAt = Date.now();
      checking = checking.then(checkWhatIsDue).catch((error: unknown) => {
        if (!closed.signal.aborted)
          host.notify(`The browser's logins could not be checked: ${messageOf(error)}`);
      });
    },
    close() {
      closed.abort();
      return checking;
    },
  };
}
