// The agent's end of a forward: the listener, the tool that opens it, and the command that keeps it open.
import type { Socket } from "node:net";
import {
  type AgentCommand,
  type Caller,
  defineAgentTool,
  type Place,
  PlacedError,
  withNotes,
} from "@tool-host/core";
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
  unlessAborted,
} from "@tool-host/protocol";
import { FORWARD_TOOL, ForwardInput, forwardStream, loadTunnel } from "./forward.ts";
import type { Found } from "./wire.ts";

const ENDED_UNSEEN =
  "The lease ended while the link was down, as when the host restarts. Forward the port again.";

const NO_SERVER =
  "Nothing listens on that port there yet. Start the server, or check which port it took. The forward stays open.";
const KEEPS_OUTSIDE =
  "To reach a sandboxed server on that port instead, stop this forward, start the server, and forward again.";

const leaseLost = (why: string) => toFailure(new ToolHostError("LeaseLost", why));

async function listen(remotePort: number, localPort: number | undefined, accept: (socket: Socket) => void) {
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
class Forward {
  localPort = 0;
  /** As the host saw it when the forward was opened. */
  found: Found = {};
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
    const onReady = (found: Found) => {
      this.found = found;
      ready.resolve(undefined);
    };
    const tunnel = new (await loadTunnel()).Tunnel(pipe, { onReady });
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
      let failure = fault ?? (outcome.ok ? leaseLost(outcome.text) : outcome.error);
      // Unlike other calls, a forward leaves nothing to look into when its outcome is lost.
      if (failure.code === "RemoteOutcomeUnknown") failure = leaseLost(ENDED_UNSEEN);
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

class Forwards {
  readonly open = new Set<Forward>();
}

export const forwardTool = defineAgentTool({
  name: FORWARD_TOOL,
  description:
    "Make a TCP port on the remote machine's loopback, such as a dev server's, reachable on the local machine's. " +
    "It returns the local port at once, and stays open until Disconnect or stop. The server may start later. " +
    "Calling it again gives the same forward.",
  group: forwardStream.group,
  input: ForwardInput,
  hostCall: ({ remotePort }) => ({ tool: forwardStream, input: { remotePort } }),
  localPart({ remotePort, stop }) {
    if (stop) return undefined;
    return {
      code: "listen",
      fields: { remotePort },
      en: `Open a port on this machine that leads to the other machine's port ${remotePort}`,
      zh: `在这台电脑上打开一个端口，通向另一台电脑的端口 ${remotePort}`,
    };
  },
  readOnly: false,
  rare: true,
  admitsItself: true,
  oneCallNotice: "The forward ends with this command. To keep one open, use tool-host forward.",

  async run({ remotePort, localPort, stop, target = "remote" }, context) {
    if (target === "local")
      throw new ToolHostError("InvalidInput", "A forward leads to another machine. Name a paired one.");
    context.requireLocal("The port that a forward opens");
    const place = await context.route.resolve(target, context.signal);
    await context.admit(place);
    const there = `port ${remotePort} of ${place.label}`;
    const forwards = context.agent.use(Forwards).open;
    const same = [...forwards].filter(
      (each) =>
        each.place === place &&
        each.remotePort === remotePort &&
        (!localPort || each.localPort === localPort),
    );
    if (stop) {
      await Promise.all(same.map((each) => each.stop()));
      const text = same.length > 0 ? `Stopped forwarding ${there}.` : `There was no forward of ${there}.`;
      return { target: place.target, text, data: { remotePort, stopped: same.length } };
    }

    const forward = same[0] ?? new Forward(place, remotePort);
    if (same.length === 0) {
      await forward.open(localPort, context);
      forwards.add(forward);
      void forward.ended.then(() => forwards.delete(forward));
    }
    const url = `http://localhost:${forward.localPort}`;
    const { side, listens } = forward.found;
    const where = side ? `${there}, ${side === "sandbox" ? "in" : "outside"} its sandbox` : there;
    return {
      target: place.target,
      text: withNotes(
        `Port ${forward.localPort} on this machine now leads to ${where}. For a web server, open ${url}`,
        [same.length === 0 && listens === false && NO_SERVER, side === "machine" && KEEPS_OUTSIDE],
      ),
      data: { localPort: forward.localPort, remotePort, url },
    };
  },
});

function parsePorts(text: string) {
  const [, local, remote] = /^(?:(\d+):)?(\d+)$/.exec(text.trim()) ?? [];
  const [localPort, remotePort] = [local === undefined ? undefined : Number(local), Number(remote)];
  if (remotePort >= 1 && Math.max(remotePort, localPort ?? 0) <= 65535) return { localPort, remotePort };
  throw new Error(
    "Give ports up to 65535, as in 5173 or 8080:5173, and no address: both ends are on loopback.",
  );
}

export const forwardCommand: AgentCommand = {
  name: "forward",
  description: "Reach a port of a machine's loopback from here",
  example: "forward workstation 5173",
  arguments: [
    { usage: "<place>", description: "MACHINE or MACHINE/WORKSPACE" },
    {
      usage: "<ports>",
      description: "REMOTE or LOCAL:REMOTE; a LOCAL of 0 is any free port",
      parse: parsePorts,
    },
  ],
  async run({ agent, signal, call, notice, fail }, target: string, ports: ReturnType<typeof parsePorts>) {
    if (!(await call(FORWARD_TOOL, { ...ports, target })).ok) return;
    const [open] = agent.use(Forwards).open;
    if (!open) throw new ToolHostError("LeaseLost", "The forward ended as soon as it began. Try again.");
    notice("Press Ctrl-C to stop.");
    open.onProgress = ({ kind, message }) => kind === "approved" || notice(`${open.place.label}: ${message}`);
    const failure = await unlessAborted(open.ended, signal).catch(() => undefined);
    open.onProgress = undefined;
    if (failure) fail(failure);
  },
};
