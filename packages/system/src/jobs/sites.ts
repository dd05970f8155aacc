// How the supervisor of a confined job has its sites judged: by the host, and by the stored rules while none runs.
import { basename, dirname, join } from "node:path";
import {
  DECISIONS,
  holdsFor,
  judgeSite,
  type PolicyContext,
  ruleSchema,
  type SiteAuthorizer,
  siteEffect,
} from "@tool-host/core";

import { askLocal, followLocal, runningHubPorts, StateFile } from "@tool-host/platform";
import { throwIfAborted, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { SupervisorInput } from "./record.ts";

const Verdict = z.object({
  decision: z.enum(DECISIONS),
  reason: z.object({ code: z.string(), en: z.string(), zh: z.string() }),
});

const StoredPolicy = z.object({ rules: z.array(z.looseObject({ kind: z.string() })) });

/** `started` is the policy that the job began under. */
export function jobSites(
  { folder, leasesFolder, about }: SupervisorInput,
  started: PolicyContext,
): SiteAuthorizer {
  const [jobId, hostFolder] = [basename(folder), dirname(leasesFolder)];
  const host = join(hostFolder, "control.sock");
  const stored = new StateFile(join(hostFolder, "policy.json"), { version: 1, schema: StoredPolicy }, () => {
    throw new ToolHostError("PolicyDenied", "The owner's policy is missing.");
  });
  const tell = <T>(request: object, schema: z.ZodType<T>) => askLocal(host, request, schema);

  function storedPolicy(): PolicyContext {
    const ofSites = stored.read().rules.filter(({ kind }) => kind === siteEffect.kind);
    const rules = z.array(ruleSchema([siteEffect])).parse(ofSites);
    return {
      ...started,
      now: Date.now(),
      rules: rules.filter((rule) => holdsFor(rule, about.holder)),
    };
  }

  return {
    async judge(site) {
      const verdict = await tell({ type: "judge-site", jobId, site }, Verdict);
      if (verdict) return verdict;
      const ports = site.locality === "machine" ? await runningHubPorts(started.stateFolder) : [];
      return judgeSite(site, { ...storedPolicy(), ownPorts: new Set(ports) });
    },
    async ask(site, signal) {
      let by: string | undefined;
      const request = { type: "ask-site", jobId, site };
      await followLocal(host, request, z.string(), (who) => (by = who), signal);
      throwIfAborted(signal);
      if (by !== undefined) return by;
      throw new ToolHostError("HostOffline", "No host is running, so nobody could be asked.");
    },
    record: (event) => void tell({ type: "record-site", jobId, event }, z.boolean()).catch(() => undefined),
  };
}
