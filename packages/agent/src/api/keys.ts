import { join } from "node:path";
import { StateFile } from "@tool-host/platform";
import { checkName, digest, randomId, suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { AgentState } from "../machines/agent-state.ts";
import { EVERYWHERE, Reach, ReachTerms } from "../machines/reach.ts";

/** Strict, because a misspelt limit would be no limit. */
const ApiKey = z.strictObject({
  name: z.string(),
  /** The key is 256 random bits, so a plain hash hides it. */
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  groups: z.array(z.string()),
  /** A key that was stored without it was made to reach everything. */
  reach: ReachTerms.default(EVERYWHERE),
  /** Requests a minute. */
  rate: z.int().positive(),
  /** Its holder speaks for the agent's person. */
  approver: z.boolean(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().optional(),
});
export type ApiKey = z.infer<typeof ApiKey>;

/** A machine on which a key has started jobs: its id, or `local`. It outlasts the key until they are ended. */
const JobSite = z.object({ keyId: z.string(), name: z.string(), machine: z.string() });
export type JobSite = z.infer<typeof JobSite>;

const Stored = z.object({ keys: z.array(ApiKey), jobSites: z.array(JobSite).optional() });

/** Not its name, which a later key may have too. */
export const idOf = (key: ApiKey) => key.hash.slice(0, 16);

export const siteId = ({ keyId, machine }: JobSite) => `${keyId} ${machine}`;

const hashOf = (secret: string) => digest("api key", secret).toString("hex");

/** The keys of the HTTP API. Each use sees the file as it is now. */
export class ApiKeys {
  private readonly file: StateFile<z.infer<typeof Stored>>;

  constructor(private readonly state: AgentState) {
    this.file = new StateFile(join(state.folder, "api-keys.json"), { version: 1, schema: Stored }, () => ({
      keys: [],
    }));
  }

  all(): ApiKey[] {
    return this.file.read().keys;
  }

  live(): ApiKey[] {
    return this.all().filter(
      ({ expiresAt }) => expiresAt === undefined || Date.parse(expiresAt) > Date.now(),
    );
  }

  find(secret: string): ApiKey | undefined {
    const wanted = hashOf(secret);
    return this.live().find(({ hash }) => hash === wanted);
  }

  /** The places that a key with these terms reaches, for people. */
  placesOf({ reach }: Pick<ApiKey, "reach">): string[] {
    return new Reach(reach).describe(this.state.paired);
  }

  /** Resolves to the secret, which is stored nowhere. */
  async create(terms: Omit<ApiKey, "hash" | "createdAt">): Promise<string> {
    const [name, secret] = [checkName(terms.name, "A key's name"), `thk_${randomId(32)}`];
    await this.file.update(({ keys }) => {
      if (keys.some((key) => key.name === name))
        throw new ToolHostError(
          "InvalidInput",
          `There is already a key ${name}. Revoke it, or choose another name.`,
        );
      keys.push({ ...terms, hash: hashOf(secret), createdAt: new Date().toISOString() });
    });
    return secret;
  }

  /** Takes a key's name, or the key itself, as when one has been found lying about. Resolves to its name. */
  revoke(typed: string): Promise<string> {
    return this.file.update(({ keys }) => {
      const key = keys.find(({ name, hash }) => name === typed || hash === hashOf(typed));
      const names = keys.map(({ name }) => name);
      if (!key) throw new ToolHostError("InvalidInput", `There is no such key. ${suggest(typed, names)}`);
      keys.splice(keys.indexOf(key), 1);
      return key.name;
    });
  }

  async noteSite(site: JobSite): Promise<void> {
    const isIn = (sites: JobSite[] = []) => sites.some((each) => siteId(each) === siteId(site));
    if (isIn(this.file.read().jobSites)) return;
    await this.file.update((stored) => isIn(stored.jobSites) || (stored.jobSites ??= []).push(site));
  }

  async forgetSite(site: JobSite): Promise<void> {
    await this.file.update((stored) => {
      stored.jobSites = stored.jobSites?.filter((each) => siteId(each) !== siteId(site));
    });
  }

  /** Those of keys that have been revoked, have expired, or were taken out of the file. */
  orphanedSites(): JobSite[] {
    const live = new Set(this.live().map(idOf));
    return this.file.read().jobSites?.filter(({ keyId }) => !live.has(keyId)) ?? [];
  }
}
