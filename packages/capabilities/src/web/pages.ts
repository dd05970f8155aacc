import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MIMEType } from "node:util";
import { Worker } from "node:worker_threads";
import {
  type CallContext,
  clipped,
  type Destination,
  destinationOfUrl,
  type LeaseContext,
  type Resource,
} from "@tool-host/core";
import { makePrivateFolder } from "@tool-host/platform";
import {
  deferred,
  orUndefined,
  randomId,
  ToolHostError,
  unlessAborted,
  visible,
  within,
} from "@tool-host/protocol";
import { detect, Documents, loadSites, OpenFile } from "@tool-host/system";
import sniffEncoding from "html-encoding-sniffer";
import pLimit from "p-limit";
import { download, type Downloaded } from "./download.ts";

/** For their later parts. */
const KEPT_PAGES = 4;
const CONVERT_MS = 30_000;
const CONVERTER_MIB = 768;
const MAX_TEXT_BYTES = 4 * 2 ** 20;
/** For one lease, since each page is held in memory. */
const AT_ONCE = 4;

export interface PageSource {
  html: string;
  url: string;
}

export interface Converted {
  title?: string;
  text: string;
}

interface Page {
  url: string;
  status: number;
  title?: string;
  text: string;
}

/** What one lease has fetched, and the thread that turns HTML into Markdown without holding up the host. */
export class FetchedPages implements Resource {
  private readonly kept = new Map<string, Page>();
  private readonly openQuestions = new Set<object>();
  private readonly fetching = pLimit(AT_ONCE);
  private readonly converting = pLimit(1);
  private converter: Worker | undefined;

  constructor(private readonly lease: LeaseContext) {}

  /** `goesOn`: an earlier part was read, so the same text is wanted. */
  async get(url: URL, goesOn: boolean, context: CallContext): Promise<Page> {
    const [{ lease }, { signal }, openQuestions] = [this, context, this.openQuestions];
    const { SiteGate, SandboxServers, Refusal } = await loadSites();
    const gate = new SiteGate(context.sites(), { config: lease.config, openQuestions, use: "web" });
    try {
      const kept = goesOn ? this.kept.get(url.href) : undefined;
      if (kept && !((await gate.standing(destinationOfUrl(kept.url) as Destination)) instanceof Refusal))
        return kept;
      const loopback = context.confinement() && lease.use(SandboxServers).behind(gate);
      const page = await this.fetching(async () =>
        this.read(await download(url, { gate, loopback, isAsking: () => gate.isAsking }, signal), signal),
      );
      this.kept.delete(url.href);
      for (const old of [...this.kept.set(url.href, page).keys()].slice(0, -KEPT_PAGES))
        this.kept.delete(old);
      return page;
    } finally {
      gate.close();
    }
  }

  async close(): Promise<void> {
    await this.converter?.terminate();
  }

  private async read(downloaded: Downloaded, signal: AbortSignal): Promise<Page> {
    const { url, status } = downloaded;
    const reading = this.textOf(downloaded, signal);
    if (status >= 400) {
      const said = clipped((await reading.catch(() => undefined))?.text.replace(/\s+/g, " ") ?? "", 500);
      throw new ToolHostError("FetchFailed", `The server answered ${status}${said && `: ${visible(said)}`}`, {
        status,
      });
    }
    const { title, text } = await reading;
    if (text.length > MAX_TEXT_BYTES)
      throw new ToolHostError(
        "LimitExceeded",
        `Its text is longer than ${MAX_TEXT_BYTES / 2 ** 20} MiB. Download it with Browser or a command.`,
      );
    return { url, status, title, text };
  }

  private async textOf({ url, contentType, bytes }: Downloaded, signal: AbortSignal): Promise<Converted> {
    const type = orUndefined(() => new MIMEType(contentType));
    const charset = type?.params.get("charset") ?? undefined;
    const isHtml = type
      ? /html/.test(type.subtype)
      : /^\s*<(!doctype|html|head|body|script|title|h1|div|p)\b/i.test(bytes.toString("latin1", 0, 100));
    const document = isHtml ? undefined : await this.documentText(bytes, signal);
    if (document !== undefined) return { text: document };
    // The standard's default is a guess as well, and a worse one.
    const declared = sniffEncoding(isHtml ? bytes : bytes.subarray(0, 3), {
      transportLayerEncodingLabel: charset,
      defaultEncoding: "",
    });
    const form = await detect(bytes, { named: declared });
    if (!form)
      throw new ToolHostError(
        "EncodingError",
        `That is not text, but ${visible(type?.essence ?? "something binary")}. Download it with Browser or a command.`,
      );
    const text = form.encoding.decode(bytes.subarray(form.bom.length));
    return isHtml ? this.converting(() => this.convert({ html: text, url }, signal)) : { text };
  }

  /** Undefined unless it is a PDF or an Office file. */
  private async documentText(bytes: Buffer, signal: AbortSignal): Promise<string | undefined> {
    const real = join(makePrivateFolder(this.lease.folder), randomId(8));
    const path = { real, spelled: real, shown: "The document" };
    writeFileSync(real, bytes);
    const file = OpenFile.at(path);
    let text: OpenFile | undefined;
    try {
      const document = await this.lease
        .service(Documents)
        ?.open(file, path, { home: dirname(this.lease.sideFolder), signal });
      text = await document?.openText();
      return (await text?.read(0, Math.min(text.stats.size, 4 * MAX_TEXT_BYTES)))?.toString();
    } finally {
      text?.close();
      file.close();
      rmSync(real);
    }
  }

  private async convert(source: PageSource, signal: AbortSignal): Promise<Converted> {
    const converter = (this.converter ??= new Worker(new URL("page-converter.cjs", import.meta.url), {
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: CONVERTER_MIB, stackSizeMb: 16 },
    }));
    const answer = deferred<Converted | undefined>();
    converter
      .removeAllListeners()
      .once("message", answer.resolve)
      .on("error", () => answer.resolve(undefined));
    converter.postMessage(source);
    let converted: Converted | undefined;
    try {
      converted = await within(CONVERT_MS, unlessAborted(answer.promise, signal));
    } finally {
      if (converted) converter.unref();
      else {
        this.converter = undefined;
        void converter.terminate();
      }
    }
    if (converted) return converted;
    throw new ToolHostError(
      "LimitExceeded",
      "The page is too large or too tangled to turn into text. Open it with Browser.",
    );
  }
}
