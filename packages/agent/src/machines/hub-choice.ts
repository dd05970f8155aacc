import { hostname } from "node:os";
import {
  askHub,
  type Enrolment,
  greetHub,
  hasCode,
  parseEnrolment,
  parseHubUrl,
  suggest,
  toName,
  ToolHostError,
  voucherOf,
} from "@tool-host/protocol";
import { type AgentState, onHubs } from "./agent-state.ts";

type Address = { id: string; url: string };

async function isEnrolled(state: AgentState, hub: Address): Promise<boolean> {
  if ((await state.credentials.get("identity")) === undefined) return false;
  const login = { role: "agent", identity: await state.identity() } as const;
  try {
    await askHub(hub, { type: "sync", inviteIds: [] }, { login });
    return true;
  } catch (error) {
    if (hasCode(error, "AuthenticationFailed")) return false;
    throw error;
  }
}

async function enroll(state: AgentState, hub: Address, enrolment: Enrolment): Promise<void> {
  const agent = { keys: (await state.identity()).keys, name: toName(hostname(), "agent") };
  const login = { role: "agent", identity: voucherOf(enrolment) } as const;
  try {
    await askHub(hub, { type: "enroll", agent }, { login });
  } catch (error) {
    if (!hasCode(error, "InviteInvalid")) throw error;
    throw new ToolHostError(
      "InviteInvalid",
      "The hub refused this link: it has expired, has been used, or is mistyped. Ask for a new one from tool-host hub enroll.",
    );
  }
}

/** The hub that a link or an address names, once it has enrolled this agent. A link is spent only if it is needed. */
async function reach(state: AgentState, typed: string): Promise<Address> {
  const enrolment = parseEnrolment(typed);
  if (!enrolment && /\/i\/[0-9a-f]{20}|^tool-host:/.test(typed))
    throw new ToolHostError(
      "InviteInvalid",
      "That is an invite, for tool-host join on the machine with the files.",
    );
  const url = enrolment ? parseHubUrl(enrolment.hubUrl, "The link's hub") : parseHubUrl(typed.trim(), "That");
  const hub = { url, id: await greetHub({ url, id: enrolment?.hubId }) };
  if (await isEnrolled(state, hub)) return hub;
  if (!enrolment)
    throw new ToolHostError(
      "AuthenticationFailed",
      `The hub at ${url} has not enrolled this agent. On its machine, run tool-host hub enroll, and give the link here. To give a host its hub's new address, use tool-host hub address.`,
    );
  await enroll(state, hub, enrolment);
  return hub;
}

/** Chooses the hub of new invites: a link from `hub enroll`, the address of a hub that knows this agent, or `local`. */
export async function useHub(state: AgentState, typed: string): Promise<void> {
  const { hubs } = state.hubs.read(); // First, since a damaged file must not cost the link.
  const hub = typed === "local" ? undefined : await reach(state, typed);
  await state.hubs.update((stored) => {
    stored.current = hub?.id;
    if (hub) stored.hubs = [...stored.hubs.filter(({ id }) => id !== hub.id), hub];
  });
  // A hub only claims its id, so any link could name that of another.
  const before = hubs.find(({ id }) => id === hub?.id)?.url;
  if (hub && before !== undefined && before !== hub.url)
    state.notify(
      `Warning: this hub says that it is the one from ${before}, whose machines are now dialled at ${hub.url}. If it has not moved, run: tool-host hub use ${before}`,
    );
}

/** Forgets a hub on another machine, with the invites and revocations that wait for it. It may be gone for good. */
export async function leaveHub(state: AgentState, typed: string): Promise<string> {
  const [url, { hubs }] = [parseHubUrl(typed.trim(), "That"), state.hubs.read()];
  const ids = hubs.flatMap((hub) => (hub.url === url ? [hub.id] : []));
  const isThere = ({ hub }: { hub?: string }) => hub !== undefined && ids.includes(hub);
  if (ids.length === 0) {
    const known = hubs.map((hub) => hub.url);
    throw new ToolHostError("InvalidInput", `This agent uses no hub at ${url}. ${suggest(url, known)}`);
  }
  const closed = await state.machines.update((stored) => {
    const names = stored.machines.filter(isThere).map(({ name }) => name);
    const invites = stored.invites.filter(isThere);
    if (names.length > 0)
      throw new ToolHostError(
        "InvalidInput",
        `First revoke the machines that are paired through it: ${names.join(", ")}.`,
      );
    stored.invites = stored.invites.filter((invite) => !isThere(invite));
    stored.unsent = stored.unsent.filter((revocation) => !isThere(revocation));
    return invites;
  });
  await state.credentials.delete(...closed.map(({ id }) => id));
  await state.hubs.update((stored) => {
    stored.hubs = stored.hubs.filter(({ id }) => !ids.includes(id));
    if (isThere({ hub: stored.current })) stored.current = undefined;
  });
  return url;
}

/** The hub of new invites, and each other that still has a machine. `url` is `local` for this machine's own. */
export function hubsInUse(state: AgentState): { url: string; current: boolean; machines: string[] }[] {
  const [{ current, hubs }, { machines }] = [state.hubs.read(), state.machines.read()];
  return [{ id: undefined, url: "local" }, ...hubs]
    .map(({ id, url }) => ({
      url,
      current: id === current,
      machines: onHubs(machines)
        .filter(({ hub }) => hub === id)
        .map(({ name }) => name),
    }))
    .filter((hub) => hub.current || hub.machines.length > 0);
}
