// The checks that `doctor` makes for more than one role.
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import {
  bypassProxy,
  hearHub,
  type HubAddress,
  isCrowded,
  messageOf,
  plainHubAdvice,
  PROTOCOL_VERSION,
  proxyFor,
  proxyVariable,
  systemCode,
  within,
} from "@tool-host/protocol";
import { Credentials } from "./credentials.ts";
import { type CheckResult, type DoctorRun, fault, fine } from "./doctor.ts";
import { atHost, findRunningHub, publicAddress } from "./local-hub.ts";

const ANSWER_MS = 8_000;

async function silenceOf(proxy: URL): Promise<string | undefined> {
  const port = Number(proxy.port) || (proxy.protocol === "https:" ? 443 : 80);
  const socket = connect(port, proxy.hostname.replace(/^\[|\]$/g, ""));
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(ANSWER_MS / 2) });
    return undefined;
  } catch (error) {
    return systemCode(error)?.replace("ABORT_ERR", "no answer");
  } finally {
    socket.on("error", () => undefined).destroy();
  }
}

function proxyFault(message: string, url: string): CheckResult {
  const fix = `Correct ${proxyVariable(url) ?? "the proxy"}, or go without it: ${bypassProxy(url)}`;
  return { ...fault(message, fix), id: "proxy" };
}

async function explain(
  error: unknown,
  url: string,
  proxy: URL | undefined,
  fix: string,
): Promise<CheckResult> {
  if (isCrowded(error))
    return fault(
      `The hub at ${url} runs, but has too many connections that have not logged in.`,
      "Try again in a minute. If this stays, tell whoever runs the hub.",
    );
  const code = systemCode(error) ?? "";
  const cause = messageOf(error) || code;
  const via = proxy ? ` through the proxy ${proxy.host}` : "";
  const message = `No hub answers at ${url}${via} (${cause}).`;
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID" || code === "CERT_HAS_EXPIRED")
    return fault(
      message,
      `Give the hub a current certificate for ${new URL(url).hostname}. Otherwise: ${fix}`,
    );
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code))
    return fault(message, "For a private authority, name its file: export NODE_EXTRA_CA_CERTS=FILE");
  const plain = plainHubAdvice(error);
  if (plain !== undefined) return fault(message, `${plain} ${fix}`);
  if (!proxy) return fault(message, fix);
  const silence = await silenceOf(proxy);
  if (silence !== undefined)
    return proxyFault(`The proxy ${proxy.host} cannot be reached (${silence}).`, url);
  if (code === "HTTP_407")
    return proxyFault(`The proxy ${proxy.host} wants another user name or password.`, url);
  return fault(message, `${fix} To go without the proxy: ${bypassProxy(url)}`);
}

/** Whether the right hub answers at an address, in this protocol. `fix` is for when it does not. */
export async function checkReach(hub: HubAddress, fix: string): Promise<CheckResult[]> {
  const { url, id } = hub;
  let proxy: URL | undefined;
  try {
    proxy = hub.agent ? undefined : proxyFor(url);
  } catch (error) {
    return [proxyFault(messageOf(error), url)];
  }
  try {
    const { protocol, hubId } = await hearHub(hub, AbortSignal.timeout(ANSWER_MS));
    if (id !== undefined && hubId !== id) return [fault(`Another hub answers at ${url}.`, fix)];
    const version =
      protocol === PROTOCOL_VERSION
        ? fine(`The hub speaks protocol ${protocol}.`)
        : fault(
            `The hub speaks protocol ${protocol}, and this machine ${PROTOCOL_VERSION}.`,
            `Upgrade tool-host on ${protocol < PROTOCOL_VERSION ? "the hub's" : "this"} machine, and restart it.`,
          );
    return [
      fine(`The hub answers at ${url}.`),
      { ...fine(`The hub is reached ${proxy ? `through ${proxy.host}` : "without a proxy"}.`), id: "proxy" },
      { ...version, id: "protocol" },
    ];
  } catch (error) {
    return [await explain(error, url, proxy, fix)];
  }
}

/** Another address at which that hub answers, if it runs from the state folder `home`. */
export async function newAddressOf({ url, id }: HubAddress, home: string): Promise<string | undefined> {
  const own = await within(ANSWER_MS / 8, findRunningHub(home)).catch(() => undefined);
  if (!own || own.id !== id) return undefined;
  const others = [atHost(own.url, new URL(url).hostname), own.url, publicAddress(own, undefined)];
  const answers = await Promise.all(
    others.map((other) => hearHub({ url: other }, AbortSignal.timeout(ANSWER_MS / 4)).catch(() => undefined)),
  );
  return others.find((other, at) => other !== url && answers[at]?.hubId === id);
}

/** The credential store itself waits 30 s, for a person to unlock it. */
const UNLOCK_SECONDS = 35;

/** Reads the secrets called `names` of one role. Resolves to those that it has, or to undefined if its store fails. */
export async function checkKeys(
  doctor: DoctorRun,
  role: "agent" | "host",
  names: string[],
): Promise<Map<string, string> | undefined> {
  const [folder, secrets] = [join(doctor.home, role), new Map<string, string>()];
  const credentials = new Credentials(folder);
  const path = join(folder, "credentials.json");
  const stored = doctor.read(path, () => ({ store: credentials.store }));
  if (!stored) return undefined;
  const fix = "Sign in to the desktop or unlock its credential store, and run tool-host doctor there.";
  const works = await doctor.check(
    { id: "credentials", subject: role, seconds: UNLOCK_SECONDS, fix },
    async () => {
      try {
        for (const name of names) {
          const secret = await credentials.get(name);
          if (secret === undefined) continue;
          doctor.hide(secret);
          secrets.set(name, secret);
        }
      } catch (error) {
        return fault(messageOf(error), fix);
      }
      if (stored.store === undefined) return undefined;
      return fine(`Keys are kept in ${stored.store === "file" ? path : "the system's credential store"}.`);
    },
  );
  return works ? secrets : undefined;
}
