// The program that decodes one image. In a process of its own, a decoder can neither crash the host nor leave it large.
import { type Failure, messageOf, toFailure, ToolHostError } from "@tool-host/protocol";
import type { Metadata, Region, Sharp } from "sharp";
import { MAX_EDGE_PIXELS, MAX_HELD_MEGAPIXELS, MAX_STREAMED_MEGAPIXELS, MAX_WIDTH_PIXELS } from "./limits.ts";

export interface Size {
  width: number;
  height: number;
}

export interface ConvertRequest {
  bytes: Buffer;
  /** Counting from 1. Without it, the whole. */
  part: number | undefined;
  /** Model APIs take its format and its length. */
  mayKeep: boolean;
}

/** An image as a model is shown it. */
export interface Converted {
  /** Of the whole original, upright. */
  size: Size;
  /** Missing when the original will do. */
  shown?: Size & { mimeType: string; bytes: Buffer };
  turned?: boolean;
  /** A very tall or wide image can be shown in this many parts. */
  parts?: number;
  /** What of the original is shown, if not all. */
  region?: Region;
}

export type ConvertReply = Converted | { error: Failure };

/** Many models scale a longer edge down to this, and small print is then lost. */
const PART_PIXELS = 1568;
/** More than a line of text, so that each line is whole in some part. */
const OVERLAP_PIXELS = 64;
/** Every image is sent again with each turn, and a request holds 32 MB at most. */
const AIMED_BYTES = 1 << 20;
const JPEG_QUALITIES = [85, 60, 30];
const MAX_CAUSE_CHARS = 200;
const DECODERS = ["Jpeg", "Png", "Webp", "Nsgif", "Heif"];

function partsOf({ width, height }: Size): Region[] {
  const [short, long] = [Math.min(width, height), Math.max(width, height)];
  if (long <= MAX_EDGE_PIXELS || long <= 2 * short) return [{ left: 0, top: 0, width, height }];
  const length = Math.max(short, PART_PIXELS);
  const step = length - OVERLAP_PIXELS;
  return Array.from({ length: Math.ceil((long - OVERLAP_PIXELS) / step) }, (_, index) => {
    const [start, span] = [index * step, Math.min(length, long - index * step)];
    return height > width
      ? { left: 0, top: start, width, height: span }
      : { left: start, top: 0, width: span, height };
  });
}

function requireBounded({ width, height }: Size, isStreamed: boolean): void {
  const megapixels = isStreamed ? MAX_STREAMED_MEGAPIXELS : MAX_HELD_MEGAPIXELS;
  if (width * height <= megapixels * 1e6 && width <= MAX_WIDTH_PIXELS) return;
  throw new ToolHostError(
    "LimitExceeded",
    `has ${width}×${height} pixels, and the limit for its kind is ${megapixels} million, ${MAX_WIDTH_PIXELS} in a row. ` +
      "Read a smaller copy.",
  );
}

async function load<T>(library: Promise<{ default: T }>): Promise<T> {
  try {
    return (await library).default;
  } catch {
    const problem = "must be converted, and the image library does not load on that machine.";
    throw new ToolHostError(
      "FileIoError",
      `${problem} Install tool-host again, or read a smaller PNG or JPEG.`,
    );
  }
}

/** Drawings and screenshots stay sharp as PNG where that is small enough. */
async function encode(image: Sharp, { format }: Metadata) {
  const { data: pixels, info } = await image.raw().toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info;
  const sharp = await load(import("sharp"));
  const scaled = () => sharp(pixels, { raw: { width, height, channels } });
  const png = format === "jpeg" || format === "heif" ? undefined : await scaled().png().toBuffer();
  if (png && png.length <= AIMED_BYTES) return { width, height, mimeType: "image/png", bytes: png };
  let bytes: Buffer = Buffer.alloc(0);
  for (const quality of JPEG_QUALITIES) {
    bytes = await scaled().flatten({ background: "white" }).jpeg({ quality }).toBuffer();
    if (bytes.length <= AIMED_BYTES) break;
  }
  return { width, height, mimeType: "image/jpeg", bytes };
}

async function convert({ bytes, part, mayKeep }: ConvertRequest): Promise<Converted> {
  const sharp = await load(import("sharp"));
  // libvips picks a decoder by the content. Those of other formats, such as SVG, can be made to do more than draw.
  sharp.block({ operation: ["VipsForeignLoad"] });
  sharp.unblock({ operation: DECODERS.map((format) => `VipsForeignLoad${format}Buffer`) });
  // Cameras write JPEGs that draw warnings and look right.
  let image = sharp(bytes, { failOn: "error", limitInputPixels: false, autoOrient: true });
  const about = await image.metadata();
  const turned = (about.orientation ?? 1) > 1;
  const isStreamed = ["jpeg", "png"].includes(about.format) && !about.isProgressive;
  requireBounded(about, isStreamed && !(turned && part !== undefined));
  let size: Size = about.autoOrient;
  if (about.compression === "hevc") {
    const { data, width, height } = await (await load(import("heic-decode")))({ buffer: bytes });
    size = { width, height };
    image = sharp(data, { raw: { ...size, channels: 4 } });
  }

  const parts = partsOf(size);
  const chosen = parts[(part ?? 1) - 1];
  if (!chosen) throw new ToolHostError("InvalidInput", `has no part ${part}. Its last is ${parts.length}.`);
  const region = part !== undefined && parts.length > 1 ? chosen : undefined;
  if (region) image.extract(region);
  image.resize(MAX_EDGE_PIXELS, MAX_EDGE_PIXELS, { fit: "inside", withoutEnlargement: true });
  // Also when the original will do, since only decoding shows damage.
  const shown = await encode(image, about);
  const isSame = shown.width === size.width && shown.height === size.height && !turned;
  if (isSame && mayKeep) return { size };
  return { size, shown, turned, region, ...(parts.length > 1 && { parts: parts.length }) };
}

function failureOf(error: unknown): Failure {
  if (error instanceof ToolHostError) return toFailure(error);
  const cause = messageOf(error).split("\n")[0]?.slice(0, MAX_CAUSE_CHARS);
  return toFailure(
    new ToolHostError("EncodingError", `is a damaged image (${cause}). Make or fetch it again.`),
  );
}

process.once("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.once("message", (request: ConvertRequest) => {
  void convert(request)
    .catch((error: unknown) => ({ error: failureOf(error) }))
    .then((reply: ConvertReply) => process.send?.(reply));
});
