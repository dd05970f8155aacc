import type { Socket } from "node:net";
import { forwardStream, loadTunnel, type LoopbackListener } from "@tool-host/capabilities/ports";
import {
  deferred,
  type Failure,
  messageOf,
  onAbort,
  PipeEnd,
  type Progress,
  systemCode,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import { type Caller, type Place, PlacedError } from "../routed-call.ts";

async function listen(
  remotePort: number,
  localPort: number | undefined,
  accept: (socket: Socket) => void,
): Promise<LoopbackListener> {
  const { listenOnLoopback } = await loadTunnel();
  try {
    return await listenOnLoopback(localPort ?? remotePort, accept);
  } catch (error) {
    if (localPort === undefined) return listenOnLoopback(0, accept);
    const why = systemCode(error) === "EADDRINUSE" ? "is in use" : `cannot be opened (${messageOf(error)})`;
    throw new ToolHostError(
      "InvalidInput",
      `Port ${localPort} on this machine ${why}. Choose another, or 0 for any free one.`,
    );
  }
}

/** A listener on this machine, and the call that carries its connections. They end together. */
export class Forward {
  localPort = 0;
  /** Told how the call is doing. Whoever opened the forward hears only until it is ready. */
  onProgress: ((update: Progress) => void) | undefined;

  private readonly over = deferred<Failure>();
  /** Resolves to why it ended, once the listener is closed. */
  readonly ended = this.over.promise;
  private readonly stopped = new AbortController();

  constructor(
    readonly place: Place,
    readonly remotePort: number,
  ) {}

  /** Resolves when the host has allowed it. The port is taken first, so nobody is asked in vain. */
  async open(localPort: number | undefined, { signal, ask, progress }: Caller): Promise<void> {
    const { place, remotePort } = this;
    const [pipe, ready] = [new PipeEnd(), deferred<undefined>()];
    const tunnel = new (await loadTunnel()).Tunnel(pipe, { onReady: () => ready.resolve(undefined) });
    const listener = await listen(remotePort, localPort, (socket) => tunnel.accept(socket));
    this.localPort = listener.port;
    this.onProgress = progress;
    const forget = onAbort(signal, () => this.stopped.abort(signal.reason));

    let fault: Failure | undefined;
    tunnel.run().catch((error: unknown) => {
      fault = toFailure(error);
      this.stopped.abort();
    });
    const call = place.run({
      tool: forwardStream,
      input: { remotePort },
      pipe,
      patient: true,
      signal: this.stopped.signal,
      ask,
      progress: (update) => this.onProgress?.(update),
    });
    void call.then((outcome) => {
      listener.close();
      const lost = (why: string) => toFailure(new ToolHostError("LeaseLost", why));
      const cause = fault ?? (outcome.ok ? lost(outcome.text) : outcome.error);
      // Unlike other calls, a forward leaves nothing to look into when its outcome is lost.
      const failure =
        cause.code === "RemoteOutcomeUnknown"
          ? lost(
              "The lease ended while the link was down, as when the host restarts. Forward the port again.",
            )
          : cause;
      this.over.resolve({ ...failure, message: `${place.label}: ${failure.message}` });
    });

    const failure = await Promise.race([ready.promise, this.ended]);
    forget();
    this.onProgress = undefined;
    if (failure) throw new PlacedError(place.target, failure);
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    await this.ended;
  }
}
