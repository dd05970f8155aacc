import { messageOf, ToolHostError } from "@tool-host/protocol";
import { JobStore } from "@tool-host/system";
import { AgentProcess } from "../agent.ts";
import type { AgentState } from "../machines/agent-state.ts";
import type { ApiKeys, JobSite } from "./keys.ts";

/** How long one machine gets. An owner's rule may turn the kill into a question that nobody answers. */
const ENDING_MS = 20_000;

/** An agent with the key's id reaches that key's jobs and no others, through any workspace of the machine. */
async function endOnHost({ home, notify }: AgentState, { keyId, machine }: JobSite): Promise<void> {
  const agent = new AgentProcess({ home, onNotice: notify, oneCall: true, keyId });
  const signal = AbortSignal.timeout(ENDING_MS);
  try {
    const host = (await agent.directory.list({ signal })).find(({ id }) => id === machine);
    const workspace = host?.workspaces.find(({ busy }) => !busy) ?? host?.workspaces[0];
    // A host ends the jobs by itself with the pairing, or with the last workspace.
    if (!host || (host.online && !workspace)) return;
    const [router, target] = [agent.conversation(), `${machine}/${workspace?.id ?? ""}`];
    const call = async (tool: string, input: object) => {
      const result = await router.call(tool, { ...input, target }, { signal });
      if (result.ok) return result.data;
      throw ToolHostError.from(result.error);
    };
    for (const service of agent.services) await service.endDetached?.(call);
  } finally {
    await agent.close();
  }
}

const endHere = ({ home, folder, notify }: AgentState, { keyId }: JobSite) =>
  new JobStore(home, folder, notify).endAll((job) => job.keyId === keyId, "key-ended");

/** Ends the jobs at `sites`. Resolves to a sentence for each site where that failed, which stays on record. */
export async function endKeyJobs(
  state: AgentState,
  keys: ApiKeys,
  sites = keys.orphanedSites(),
): Promise<string[]> {
  const attempts = sites.map(async (site) => {
    try {
      await (site.machine === "local" ? endHere : endOnHost)(state, site);
      await keys.forgetSite(site);
      return [];
    } catch (error) {
      return [`Jobs of the key ${site.name} may still run. ${messageOf(error)}`];
    }
  });
  return (await Promise.all(attempts)).flat();
}
