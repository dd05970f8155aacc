import { createPrivateKey, X509Certificate } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import {
  type CheckResult,
  type DoctorRun,
  EnrolledAgents,
  fault,
  findRunningHub,
  fine,
  hubFolder,
  listensEverywhere,
  loadPlatformChecks,
  note,
  publicAddress,
  type RunningHub,
} from "@tool-host/platform";
import { messageOf, systemCode } from "@tool-host/protocol";
import { readRecord, recordPaths } from "./records.ts";
import { type HubSettings, readPem, settingsFile } from "./settings.ts";

const RENEW_DAYS = 14;

/** A hub that is given any flag drops those that it had, its certificate and `--listen` too. */
const withFlags = (added: string) => `Restart the hub with the flags that it has now, and ${added}`;

/** Reads each of the hub's records, since one that is damaged keeps it from starting. */
function countPairings(doctor: DoctorRun): number {
  const records = recordPaths(doctor.home).map((path) => doctor.read(path, () => readRecord(path)));
  return records.filter((record) => record?.claim && !record.revocation).length;
}

async function checkIdlePort({ listen = "127.0.0.1", port }: HubSettings): Promise<CheckResult> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen({ host: listen, port }), "listening");
    return fine(`Port ${port} is free for the hub.`);
  } catch (error) {
    if (systemCode(error) !== "EADDRINUSE")
      return fault(
        `The hub cannot listen there (${messageOf(error)}).`,
        withFlags("--listen ADDRESS --port PORT"),
      );
    return fault(
      `Another program uses port ${port}.`,
      `End it. Or: ${withFlags("--port PORT")}, and on each host: tool-host hub address URL`,
    );
  } finally {
    server.close();
  }
}

async function checkLivePort({ url, listen, port }: RunningHub, signal: AbortSignal): Promise<CheckResult> {
  const socket = connect(port, new URL(url).hostname.replace(/^\[|\]$/g, ""));
  await once(socket, "connect", { signal }).finally(() => socket.on("error", () => undefined).destroy());
  return fine(`The hub listens on ${listen}, port ${port}.`);
}

const NEW_CERTIFICATE =
  "Get a certificate, and restart the hub with its flags and --tls-cert FILE --tls-key FILE";

function checkCertificate(
  { cert, key }: { cert: string; key: string },
  running: RunningHub | undefined,
): CheckResult {
  const stored = new X509Certificate(readPem(cert));
  if (!stored.checkPrivateKey(createPrivateKey(readPem(key))))
    return fault(`${key} is not the key of ${cert}.`, NEW_CERTIFICATE);
  const shown = running?.certificate === undefined ? stored : new X509Certificate(running.certificate);
  const fix =
    shown.fingerprint256 === stored.fingerprint256
      ? NEW_CERTIFICATE
      : "To load the new one: tool-host hub stop && tool-host hub";
  const days = Math.floor((Date.parse(shown.validTo) - Date.now()) / 86_400_000);
  if (days < 0) return fault(`The hub's certificate expired on ${shown.validTo}.`, fix);
  const message = `The hub's certificate lasts until ${shown.validTo}.`;
  return days < RENEW_DAYS ? note(message, fix) : fine(message);
}

/** Dials the address that invites hold. From here, a firewall in front of this machine does not show. */
async function checkAddress(hub: RunningHub): Promise<CheckResult> {
  const { id, certificate, publicUrl } = hub;
  const url = publicAddress(hub, undefined);
  if (hub.onDemand && !listensEverywhere(hub.listen) && publicUrl === undefined)
    return fine(`Invites hold ${url}. The hub listens beyond loopback once one is open.`);
  const trusting = () =>
    new https.Agent({ ca: [certificate ?? "", ...rootCertificates], allowPartialTrustChain: true });
  const isOwnTls = certificate !== undefined && url.startsWith("https:");
  const agent = isOwnTls ? trusting() : publicUrl === undefined ? new http.Agent() : undefined;
  const fix =
    publicUrl === undefined
      ? "tool-host invite --host ADDRESS"
      : `Have that address lead to this hub, with WebSockets; a proxy on another machine needs --listen. Or: ${withFlags("--public-url URL")}`;
  const results = await (await loadPlatformChecks()).checkReach({ url, id, agent }, fix);
  const failure = results.find(({ level }) => level === "problem");
  // Without --public-url the address is only a guess, which each invite can replace.
  if (failure && publicUrl === undefined)
    return note(`Invites hold ${url} by default. ${failure.message}`, fix);
  if (failure) return { ...failure, message: `Invites hold ${url}. ${failure.message}` };
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname)
    ? note(
        `Invites hold ${url}, which only this machine reaches.`,
        withFlags("--listen ADDRESS, or --public-url URL"),
      )
    : fine(`Invites hold ${url}, and the hub answers there.`);
}

export async function checkHub(doctor: DoctorRun): Promise<void> {
  const file = settingsFile(doctor.home);
  const settings = doctor.read(file.path, () => file.readStored())?.settings;
  doctor.read(join(hubFolder(doctor.home), "agents.json"), () => new EnrolledAgents(doctor.home).list());
  const asked: { hub?: RunningHub | null } = {};
  const restart = "If the hub is suspended, as after Ctrl-Z, resume it with fg. Otherwise restart it.";
  await doctor.check({ id: "hub.running", fix: restart }, async () => {
    asked.hub = (await findRunningHub(doctor.home)) ?? null;
    const count = countPairings(doctor);
    const pairings = `${count} ${count === 1 ? "pairing" : "pairings"}`;
    if (asked.hub) return fine(`The hub runs, as process ${asked.hub.pid}, for ${pairings}.`);
    return (count > 0 ? fault : note)(`The hub is not running, and has ${pairings}.`, "tool-host hub");
  });
  const { hub } = asked;
  const tls = settings?.tls;
  await Promise.all([
    hub && doctor.check({ id: "hub.port", fix: restart }, (signal) => checkLivePort(hub, signal)),
    hub === null && settings && doctor.check({ id: "hub.port" }, () => checkIdlePort(settings)),
    tls &&
      doctor.check({ id: "hub.tls", fix: NEW_CERTIFICATE }, () => checkCertificate(tls, hub ?? undefined)),
    hub && doctor.check({ id: "hub.address", fix: withFlags("--public-url URL") }, () => checkAddress(hub)),
  ]);
}
