import type { Duplex } from "node:stream";
import tls, { type TLSSocket } from "node:tls";
import { ToolHostError } from "./errors.ts";
import { deferred } from "./waiting.ts";

/** Bytes to and from the other end, such as a relay's. */
export interface Carrier {
  stream: Duplex;
  readonly bytesRead: number;
  /** Set once a handshake has crossed it. */
  hasWorked?: boolean;
  /** Its connection has been reset, though it may not have closed yet. */
  readonly isReset?: boolean;
}

const PSK_IDENTITY = "tool-host";
/** What a socket is for, as ALPN names it. */
export const ALPN = { channel: "h2", bulk: "tool-host-bulk" };

/** An external pre-shared key goes with SHA-256, which leaves this as the fastest suite. */
const TLS_OPTIONS = {
  minVersion: "TLSv1.3",
  ciphers: "TLS_AES_128_GCM_SHA256",
  ecdhCurve: "X25519",
} satisfies tls.TlsOptions;

function notPaired(): ToolHostError {
  return new ToolHostError(
    "AuthenticationFailed",
    "The other end did not prove that it holds this pairing's key, so nothing was sent. If this goes on, pair again.",
  );
}

/** Waits for `start` to settle the handshake, and destroys `pipe` unless it succeeds in time. */
async function handshake(
  pipe: Duplex,
  timeoutMs: number,
  start: (done: (socket: TLSSocket) => void, failed: (error?: Error) => void) => void,
): Promise<TLSSocket> {
  const secured = deferred<TLSSocket>();
  const cut = () =>
    secured.reject(
      new ToolHostError("HostOffline", "The link was lost while it was being set up. Try again."),
    );
  const timer = setTimeout(cut, timeoutMs);
  // TLS closes the pipe just before it says why it refused, and that reason is the one to give.
  pipe.once("close", () => setImmediate(cut));
  if (pipe.destroyed) cut();
  else
    start(secured.resolve, (error) =>
      error && !/^ERR_SSL|CERT|SIGN/.test(String(Reflect.get(error, "code")))
        ? cut()
        : secured.reject(notPaired()),
    );
  try {
    return await secured.promise;
  } catch (error) {
    pipe.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** The agent's side of TLS 1.3 with the pairing's key. */
export function connectSecurely(
  pipe: Duplex,
  key: Buffer,
  timeoutMs: number,
  ALPNProtocols = [ALPN.channel],
): Promise<TLSSocket> {
  return handshake(pipe, timeoutMs, (done, failed) => {
    const socket = tls.connect({
      ...TLS_OPTIONS,
      ALPNProtocols,
      socket: pipe,
      pskCallback: () => ({ psk: key, identity: PSK_IDENTITY }),
      // A server may ignore the key and show a certificate. No authority is trusted, so none is accepted...
      ca: [],
      rejectUnauthorized: true,
      checkServerIdentity: () => undefined,
    });
    socket.on("error", failed);
    socket.once("secureConnect", () => {
      // ...and the key must have been used, together with a fresh X25519 exchange for forward secrecy.
      const exchange = socket.getEphemeralKeyInfo();
      if (socket.isSessionReused() && exchange && "name" in exchange && exchange.name === "X25519")
        done(socket);
      else failed();
    });
  });
}

/** The host's side. It has no certificate, so a client without the key cannot finish. */
export function acceptSecurely(pipe: Duplex, key: Buffer, timeoutMs: number): Promise<TLSSocket> {
  return handshake(pipe, timeoutMs, (done, failed) => {
    // This server never listens. It is new each time, so no session ticket of another connection opens it.
    const server = tls.createServer({
      ...TLS_OPTIONS,
      ALPNProtocols: [ALPN.bulk, ALPN.channel],
      ca: [], // Or it would load the system's authorities, which takes 50 ms.
      pskCallback: (_socket, identity) => (identity === PSK_IDENTITY ? key : null),
    });
    server.on("tlsClientError", failed);
    server.once("secureConnection", (socket) => done(socket.on("error", () => pipe.destroy())));
    server.emit("connection", pipe);
  });
}
