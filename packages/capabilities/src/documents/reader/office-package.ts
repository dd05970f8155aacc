// The zip that holds an xlsx, docx or pptx: parts that name each other through relationships.
import { posix } from "node:path";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { crc32, inflateRawSync } from "node:zlib";
import { orUndefined } from "@tool-host/protocol";
import yauzl from "yauzl";
import { MAX_PART_BYTES } from "../limits.ts";
import { damaged, locked, tooLarge } from "./faults.ts";
import { Element, parseXml } from "./xml.ts";

const DEFLATE = 8;

/** Part names are compared without regard to case or percent-encoding. */
const keyOf = (path: string) => (orUndefined(() => decodeURIComponent(path)) ?? path).toLowerCase();

export class OfficePackage {
  private constructor(
    private readonly zip: yauzl.ZipFile,
    private readonly entries: Map<string, yauzl.Entry>,
  ) {}

  static async open(bytes: Buffer): Promise<OfficePackage> {
    const entries = new Map<string, yauzl.Entry>();
    const zip = await new Promise<yauzl.ZipFile>((resolve, reject) =>
      yauzl.fromBuffer(bytes, (error, opened) => {
        if (error) return reject(damaged("it is cut short, or its list of parts is broken"));
        opened.on("entry", (entry: yauzl.Entry) => entries.set(keyOf(entry.fileName), entry));
        opened.on("error", reject).on("end", () => resolve(opened));
      }),
    );
    return new OfficePackage(zip, entries);
  }

  async mainPart(): Promise<Part | undefined> {
    return (await this.part("")).related("officeDocument").then(([main]) => main);
  }

  async part(path: string): Promise<Part> {
    const list = posix.join(posix.dirname(path), "_rels", `${posix.basename(path)}.rels`);
    return new Part(this, path, this.has(list) ? parseXml(await this.read(list)).children : []);
  }

  has(path: string): boolean {
    return this.entries.has(keyOf(path));
  }

  async read(path: string): Promise<string> {
    const entry = this.entries.get(keyOf(path));
    if (!entry) throw damaged(`it lacks ${path.slice(0, 100)}`);
    if (entry.isEncrypted()) throw locked();
    if (entry.uncompressedSize > MAX_PART_BYTES) throw tooLarge("a part that unpacks to", MAX_PART_BYTES);
    const bytes = await this.unpack(entry);
    if (crc32(bytes) !== entry.crc32) throw damaged(`${path.slice(0, 100)} fails its checksum`);
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  }

  /** In one step, which takes half the time of a stream. */
  private async unpack(entry: yauzl.Entry): Promise<Buffer> {
    const isDeflated = entry.compressionMethod === DEFLATE;
    const open = promisify<yauzl.Entry, yauzl.ZipFileOptions, Readable>(
      this.zip.openReadStream.bind(this.zip),
    );
    const stored = await buffer(await open(entry, { decodeFileData: !isDeflated }));
    const room = entry.uncompressedSize + 64;
    return isDeflated ? inflateRawSync(stored, { chunkSize: room, maxOutputLength: room }) : stored;
  }
}

export class Part {
  private readonly ids: Map<string | undefined, Element>;

  constructor(
    private readonly office: OfficePackage,
    readonly path: string,
    private readonly relationships: Element[],
  ) {
    this.ids = new Map(relationships.map((each) => [each.get("Id"), each]));
  }

  xml(): Promise<string> {
    return this.office.read(this.path);
  }

  async tree(): Promise<Element> {
    return parseXml(await this.xml());
  }

  /** The parts of this type that it names and that are there. */
  related(type: string): Promise<Part[]> {
    const named = this.relationships.filter((each) => each.get("Type")?.endsWith(`/${type}`));
    const paths = named.flatMap((each) => this.pathOf(each) ?? []).filter((path) => this.office.has(path));
    return Promise.all(paths.map((path) => this.office.part(path)));
  }

  /** The top of the first of those. It is empty if there is none. */
  async relatedTree(type: string): Promise<Element> {
    return (await (await this.related(type))[0]?.tree()) ?? new Element("");
  }

  /** Undefined for what lies outside the document, which is never followed. */
  async byId(id: string | undefined): Promise<Part | undefined> {
    const relationship = this.find(id);
    const path = relationship && this.pathOf(relationship);
    return path === undefined ? undefined : this.office.part(path);
  }

  /** The address of a link, as text. */
  addressOf(id: string | undefined, fragment?: string): string | undefined {
    const target = this.find(id)?.get("Target");
    return target !== undefined && fragment ? `${target}#${fragment}` : target;
  }

  private find(id: string | undefined): Element | undefined {
    return id === undefined ? undefined : this.ids.get(id);
  }

  private pathOf(relationship: Element): string | undefined {
    if (relationship.get("TargetMode") === "External") return undefined;
    const target = relationship.get("Target")?.replaceAll("\\", "/") ?? "";
    return posix.resolve("/", posix.dirname(this.path), target).slice(1);
  }
}
