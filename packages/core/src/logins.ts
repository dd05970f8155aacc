// What an owner can see of the logins that agents' browsers keep, and do about them. A capability supplies it.

/** A page that is loaded now and then, to see whether its login still holds. */
export interface WatchedPage {
  url: string;
  /** `unknown`: it could not be loaded. These three are absent until the first check. */
  status?: "signed-in" | "expired" | "unknown";
  why?: string;
  checkedAt?: string;
}

export interface ProfileSummary {
  /** The sites that have left something in the browser. `signedInAt` is set where someone was seen to sign in. */
  sites: { site: string; signedInAt?: string }[];
  watched: WatchedPage[];
  /** When each earlier copy was made, the newest first. */
  generations: string[];
}

/** `holder` is a pairing's id. */
export interface Logins {
  /** Throws if the profile cannot be read. */
  summary(holder: string): ProfileSummary;
  signOut(holder: string, site: string): Promise<void>;
}
