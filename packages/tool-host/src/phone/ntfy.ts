// The little of ntfy's HTTP API that is used: https://docs.ntfy.sh/publish/ and https://docs.ntfy.sh/subscribe/api/
import { createInterface } from "node:readline";
import { orUndefined, proxyFor, systemCode, ToolHostError, unlessAborted } from "@tool-host/protocol";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import * as z from "zod";
import { answersTopic, isOnThisMachine, type PhoneAddress } from "./address.ts";
import { isFault, type ServerFault, serverFault } from "./problems.ts";

/** ntfy sends a keepalive every 45 s. */
const SILENCE_MS = 100_000;
/** Of any one response. It ends an endless line and a flood alike, and an honest subscription after some weeks. */
const MAX_RESPONSE_BYTES = 4 * 1024 * 1024;

const Event = z.object({
  id: z.string(),
  event: z.string(),
  message: z.string().optional(),
  sequence_id: z.string().optional(),
});
type Event = z.infer<typeof Event>;

export interface Notification {
  title: string;
  message: string;
  /** A later one with the same id replaces it. */
  sequenceId?: string;
  /** A button posts its `answer` to the answers' topic. */
  buttons?: { label: string; answer: string }[];
}

interface Call {
  method?: Dispatcher.HttpMethod;
  body?: string;
  /** As anyone could make it, and as a button does. */
  isAnonymous?: boolean;
}

function faultOfStatus(status: number): ServerFault {
  if (status === 401 || status === 403) return "denied";
  if (status === 429) return "limited";
  return status >= 500 ? "failing" : "foreign";
}

/** One topic on one server. It follows no redirect, which would carry the topic to an address that nobody chose. */
export class Ntfy {
  private readonly dispatcher: Dispatcher;
  private readonly isProxied: boolean;

  /** `patienceMs` bounds each request, and the start of a subscription. */
  constructor(
    private readonly address: PhoneAddress,
    private readonly patienceMs: number,
  ) {
    const limits = { bodyTimeout: SILENCE_MS, maxResponseSize: MAX_RESPONSE_BYTES };
    const proxy = this.proxy();
    this.isProxied = proxy !== undefined;
    this.dispatcher = proxy ? new ProxyAgent({ uri: proxy.href, ...limits }) : new Agent(limits);
  }

  /** Tells it from any other web server, and names no topic. */
  async requireHealthy(): Promise<void> {
    const health = z.object({ healthy: z.boolean() });
    const [reply] = await this.call("/v1/health", health, { isAnonymous: true });
    if (!reply?.healthy) throw this.fault(reply ? "failing" : "foreign");
  }

  async isReadableByAnyone(): Promise<boolean> {
    try {
      await this.call(`/${this.address.topic}/auth`, z.object({}), { isAnonymous: true });
      return true;
    } catch (error) {
      if (isFault(error, "denied")) return false;
      throw error;
    }
  }

  /**
   * Resolves to the message's id. It is sent as JSON and as plain text, so nothing in it is a header or Markdown.
   * The priority stays the usual one: Android would show a higher one as a banner, with its buttons and its text cut.
   */
  async publish({ title, message, sequenceId, buttons }: Notification): Promise<string> {
    const { server, topic } = this.address;
    const url = `${server}/${answersTopic(this.address)}`;
    const body = JSON.stringify({
      topic,
      // The server decodes a title as it would a mail header.
      title: title.replaceAll("=?", "= ?"),
      message,
      sequence_id: sequenceId,
      // No login goes with a button: it would give the whole account to all who can read one topic.
      actions: buttons?.map(({ label, answer }) => {
        return { action: "http", label, url, method: "POST", body: answer, clear: true };
      }),
    });
    const [published] = await this.call("/", Event, { method: "POST", body });
    if (!published) throw this.fault("foreign");
    return published.id;
  }

  /** Takes a notification off the phones. A server that is too old to know how is no fault. */
  async withdraw(sequenceId: string): Promise<void> {
    await this.call(`/${this.address.topic}/${sequenceId}`, Event, { method: "DELETE" }).catch(
      (error: unknown) => {
        if (!isFault(error, "foreign")) throw error;
      },
    );
  }

  /** The notifications that the server holds and that were not withdrawn. */
  async held(): Promise<{ id: string; sequenceId: string }[]> {
    const held = new Map<string, string>();
    for (const { id, event, sequence_id = id } of await this.call(
      `/${this.address.topic}/json?poll=1`,
      Event,
    )) {
      if (event === "message") held.set(sequence_id, id);
      if (event === "message_delete") held.delete(sequence_id);
    }
    return [...held].map(([sequenceId, id]) => ({ id, sequenceId }));
  }

  /** Does what a button does, and reads the answers as the host does. */
  async requireAnswerable(): Promise<void> {
    const path = `/${answersTopic(this.address)}`;
    await this.call(`${path}/auth`, z.object({}));
    await this.call(path, Event, { method: "POST", body: "test", isAnonymous: true }).catch(
      (error: unknown) => {
        throw isFault(error, "denied") ? this.fault("buttons") : error;
      },
    );
  }

  /** Passes on the answers that the server holds, and all that follow. It ends only by rejecting. */
  async listen(onOpen: () => void, onAnswer: (answer: string) => void): Promise<never> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), this.patienceMs);
    try {
      const path = `/${answersTopic(this.address)}/json?since=all`;
      for await (const { event, message } of this.lines(path, Event, late.signal)) {
        if (event === "open") {
          clearTimeout(timer);
          onOpen();
        }
        if (event === "message" && message !== undefined) onAnswer(message);
      }
    } finally {
      clearTimeout(timer);
    }
    throw this.fault("unreachable");
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async call<T>(path: string, schema: z.ZodType<T>, call?: Call): Promise<T[]> {
    const replies: T[] = [];
    for await (const reply of this.lines(path, schema, AbortSignal.timeout(this.patienceMs), call))
      replies.push(reply);
    return replies;
  }

  /** Every response is JSON, one value a line. */
  private async *lines<T>(path: string, schema: z.ZodType<T>, late: AbortSignal, call: Call = {}) {
    const { method = "GET", body, isAnonymous } = call;
    const [{ server, login }, { dispatcher }] = [this.address, this];
    const headers = login === undefined || isAnonymous ? {} : { authorization: login };
    let response: Dispatcher.ResponseData | undefined;
    try {
      const requesting = request(server + path, { method, body, headers, dispatcher, signal: late });
      // A request that still waits for its connection does not see the signal.
      response = await unlessAborted(requesting, late);
      if (response.statusCode !== 200) throw this.fault(faultOfStatus(response.statusCode));
      for await (const line of createInterface({ input: response.body })) {
        const parsed = schema.safeParse(orUndefined((): unknown => JSON.parse(line)));
        if (!parsed.success) throw this.fault("foreign");
        yield parsed.data;
      }
    } catch (error) {
      if (late.aborted) throw this.fault("slow");
      throw error instanceof ToolHostError ? error : this.fault(this.faultOfError(error));
    } finally {
      response?.body.on("error", () => undefined).destroy();
    }
  }

  private faultOfError(error: unknown): ServerFault {
    const code = systemCode(error) ?? "";
    if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) return "certificate";
    if (/^HPE_|^ERR_SSL|EXCEEDED_MAX_SIZE|HEADERS_OVERFLOW/.test(code)) return "foreign";
    if (code.endsWith("_TIMEOUT")) return "slow";
    return this.isProxied ? "proxy" : "unreachable";
  }

  private proxy(): URL | undefined {
    const { server } = this.address;
    try {
      return isOnThisMachine(new URL(server)) ? undefined : proxyFor(server);
    } catch {
      throw this.fault("proxy");
    }
  }

  private fault(fault: ServerFault): ToolHostError {
    return serverFault(this.address.server, fault);
  }
}
