// How the supervisor of a confined job has its sites judged: by the host, and by the host's files while none runs.
import { basename, dirname, join } from "node:path";
import {
  DECISIONS,
  holdsFor,
  judgeSite,
  MODES,
  type PolicyContext,
  ruleSchema,
  type Site,
  type SiteAuthorizer,
  siteEffect,
} from "@tool-host/core";
import { askLocal, followLocal, StateFile } from "@tool-host/platform";
import { throwIfAborted, ToolHostError, WireApprovalRequest } from "@tool-host/protocol";
import * as z from "zod";
import { hubsOf, withHubs } from "../sites/hubs.ts";
import type { SupervisorInput } from "./record.ts";

const Verdict = z.object({
  decision: z.enum(DECISIONS),
  reason: z.object({ code: z.string(), en: z.string(), zh: z.string() }),
});

/** First the question, and then who said yes. */
const Asking = z.union([WireApprovalRequest, z.string()]);

// Only what bears on sites, since a later version may have written the rest.
const StoredPolicy = z.object({ rules: z.array(z.looseObject({ kind: z.string() })) });
const StoredPairings = z.object({
  pairings: z.array(
    z.object({ pairingId: z.string(), mode: z.enum(MODES), hub: z.object({ url: z.url() }) }),
  ),
});

/** `started` is the policy that the job began under. */
export function jobSites(
  { folder, leasesFolder, about }: SupervisorInput,
  started: PolicyContext,
): SiteAuthorizer {
  const [jobId, hostFolder] = [basename(folder), dirname(leasesFolder)];
  const host = join(hostFolder, "control.sock");
  const tell = <T>(request: object, schema: z.ZodType<T>) => askLocal(host, request, schema);
  const stored = <T extends object>(name: string, schema: z.ZodType<T>) =>
    new StateFile(join(hostFolder, name), { version: 1, schema }, () => {
      throw new ToolHostError("PolicyDenied", `The owner's ${name} is missing.`);
    });
  const [policyFile, pairingsFile] = [
    stored("policy.json", StoredPolicy),
    stored("pairings.json", StoredPairings),
  ];

  async function judgeWithoutHost(site: Site) {
    const { pairings } = pairingsFile.read();
    const pairing = pairings.find(({ pairingId }) => pairingId === about.holder);
    if (!pairing) throw new ToolHostError("PolicyDenied", "The pairing has ended.");
    const ofSites = policyFile.read().rules.filter(({ kind }) => kind === siteEffect.kind);
    const rules = z.array(ruleSchema([siteEffect])).parse(ofSites);
    const policy = {
      ...started,
      mode: pairing.mode,
      now: Date.now(),
      rules: rules.filter((rule) => holdsFor(rule, about.holder)),
      ownPorts: undefined,
    };
    return judgeSite(site, await withHubs(policy, hubsOf(pairings), site));
  }

  return {
    judge: async (site) =>
      (await tell({ type: "judge-site", jobId, site }, Verdict)) ?? judgeWithoutHost(site),
    async ask(site, signal, onPosted) {
      let by: string | undefined;
      const hear = (told: z.infer<typeof Asking>) =>
        typeof told === "string" ? (by = told) : onPosted(told);
      await followLocal(host, { type: "ask-site", jobId, site }, Asking, hear, signal);
      throwIfAborted(signal);
      if (by !== undefined) return by;
      throw new ToolHostError("HostOffline", "No host is running, so nobody could be asked.");
    },
    record: (event) => void tell({ type: "record-site", jobId, event }, z.boolean()).catch(() => undefined),
  };
}
