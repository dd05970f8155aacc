import { posixLine } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, loadPlatformChecks, note } from "@tool-host/platform";
import { Identity, idOf, TWIN_FIX } from "@tool-host/protocol";
import { type LinkStatus, type LiveStatus, tellHost } from "../owner/control.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";

const pairAgain = ({ agent }: Pairing) =>
  `tool-host revoke ${agent.id}, and join a new invite from that agent.`;

const restoreKey = (pairing: Pairing) =>
  `Restore credentials.json. Only if no copy exists, run ${pairAgain(pairing)}`;

function runningResults(live: LiveStatus | undefined, isPaired: boolean, paused = false): CheckResult[] {
  const running = live
    ? fine(`The host runs, as process ${live.pid}.`)
    : (isPaired ? fault : note)("The host is not running, so no agent can reach it.", "tool-host serve");
  const waiting = live?.approvals ?? 0;
  return [
    running,
    ...((live?.paused ?? paused) ? [note("The host is paused, and refuses calls.", "tool-host resume")] : []),
    ...(waiting > 0 ? [note(`Calls wait for an approval: ${waiting}.`, "tool-host approvals watch")] : []),
  ];
}

function keyFault(pairing: Pairing, secret: string | undefined): CheckResult | undefined {
  if (secret !== undefined && idOf(new Identity(secret).keys) === pairing.machineId) return undefined;
  const message = `The key for ${pairing.agent.name} is ${secret === undefined ? "missing" : "not the one that was paired"}.`;
  return fault(message, restoreKey(pairing));
}

/** For a link that is down although the hub answers. Revoking cannot be taken back, so it comes last, if at all. */
function offlineFix(pairing: Pairing, cause: LinkStatus["cause"]): string {
  if (cause === "removed")
    return "The pairing is kept, and returns when the agent enrolls again: tool-host hub enroll on the hub's machine, then tool-host hub use LINK on the agent's.";
  if (cause === "forgotten")
    return `Restore hub/pairings on the hub's machine, and restart the hub. Only if no copy exists, run ${pairAgain(pairing)}`;
  return "The hub answers here, and the host redials within 30 s. If it stays offline, restart tool-host serve from this terminal.";
}

function linkResult(pairing: Pairing, link: LinkStatus | undefined, hubAnswers: boolean): CheckResult {
  const { name } = pairing.agent;
  if (link?.cause === "twin")
    return { ...fault((link.problem ?? "").replace(TWIN_FIX, "").trim(), TWIN_FIX), id: "pairing.twin" };
  if (link?.online) return fine(`Online for ${name}.`);
  const fix = hubAnswers
    ? offlineFix(pairing, link?.cause)
    : "See to the hub first. The host redials within 30 s.";
  return fault(`Offline for ${name}. ${link?.problem ?? "The host has not reached the hub yet."}`, fix);
}

async function reachResults(
  home: string,
  hub: NonNullable<Pairing["hub"]>,
  isOnline: boolean,
): Promise<CheckResult[]> {
  const fix =
    "Start it on its machine with tool-host hub, and open its port. If it has moved: tool-host hub address URL";
  const { checkReach, newAddressOf } = await loadPlatformChecks();
  const [results, moved] = await Promise.all([checkReach(hub, fix), newAddressOf(hub, home)]);
  if (moved !== undefined && !isOnline && results[0]?.level === "problem") {
    const readdress = posixLine(["tool-host", "hub", "address", moved]);
    return [fault(`The hub has moved from ${hub.url} to ${moved}.`, readdress)];
  }
  // A service has other proxy and certificate variables than this terminal.
  return results.map((result): CheckResult => {
    if (!isOnline || result.level !== "problem") return result;
    const message = `${result.message} The running host has not lost its link so far.`;
    return { ...result, level: "note", message };
  });
}

/**
 * Checks the running host, and each pairing's key, hub and link. It never signs in at a hub, where it would pass for a
 * second copy of the host. `pairings` is undefined if they cannot be read.
 */
export async function checkLinks(
  doctor: DoctorRun,
  state: HostState,
  pairings: Pairing[] | undefined,
  paused: boolean | undefined,
): Promise<LiveStatus | undefined> {
  const known = pairings ?? [];
  const asked: { live?: LiveStatus } = {};
  const fix =
    "If tool-host serve or tray is suspended, as after Ctrl-Z, resume it with fg. Otherwise restart it.";
  const running = doctor.check({ id: "host.running", fix }, async () => {
    asked.live = await tellHost(state, "status");
    return runningResults(asked.live, known.length > 0, paused);
  });
  const names = known.map(({ pairingId }) => pairingId);
  const keys = (await loadPlatformChecks()).checkKeys(doctor, "host", names);
  await running;

  async function checkOne(pairing: Pairing): Promise<void> {
    const { pairingId, agent, hub } = pairing;
    const link = asked.live?.links.find((each) => each.pairingId === pairingId);
    const [answers, secrets] = await Promise.all([
      !hub ||
        doctor.check({ id: "hub.reach", subject: hub.url }, () =>
          reachResults(doctor.home, hub, link?.online === true),
        ),
      keys,
    ]);
    await doctor.check(
      { id: "pairing", subject: agent.name, fix: restoreKey(pairing) },
      () =>
        (secrets && keyFault(pairing, secrets.get(pairingId))) ??
        (asked.live && linkResult(pairing, link, answers)),
    );
  }
  const unpaired = note("No agent is paired with this host.", 'tool-host join "LINK" --workspace DIR');
  await Promise.all([
    keys,
    ...known.map(checkOne),
    pairings?.length === 0 && doctor.check({ id: "pairing", subject: "host" }, () => unpaired),
  ]);
  return asked.live;
}
