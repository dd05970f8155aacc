// From a capture to what a model is shown.
import sharp from "sharp";
import type { Capture } from "./engine.ts";
import { type Box, overlap, scaled } from "./geometry.ts";

/** Model APIs scale down a larger one, after which its coordinates are no longer these. */
const MAX_EDGE_PIXELS = 1568;
const MAX_PIXELS = 1_150_000;
/** A change that is no wider is a caret that blinks. */
const CARET_PIXELS = 3;
const MARK_COLOUR = [214, 0, 132];

/** Red, green and blue. `scale` is its size against the screen's. */
export interface Picture {
  pixels: Buffer;
  width: number;
  height: number;
  scale: number;
}

const scaleFor = ({ width, height }: { width: number; height: number }, most = 1) =>
  Math.min(most, MAX_EDGE_PIXELS / Math.max(width, height), Math.sqrt(MAX_PIXELS / (width * height)));

export const scaleOf = (capture: Capture) => scaleFor(capture);

/** With `part`, that alone, enlarged. */
export async function pictureOf(capture: Capture, part?: Box): Promise<Picture> {
  const image = sharp(Buffer.from(capture.png, "base64"));
  const scale = part ? scaleFor(part, 3) : scaleOf(capture);
  const [width = 1, height = 1] = [(part ?? capture).width, (part ?? capture).height].map((length) =>
    Math.max(1, Math.round(length * scale)),
  );
  if (part) image.extract({ left: part.x, top: part.y, width: part.width, height: part.height });
  if (scale !== 1) image.resize(width, height, { fit: "fill", kernel: "cubic" });
  return { pixels: await image.removeAlpha().raw().toBuffer(), width, height, scale };
}

export function looksAlike(a: Picture, b: Picture): boolean {
  if (a.width !== b.width || a.height !== b.height) return false;
  const row = 3 * a.width;
  let [left, right] = [Infinity, -Infinity];
  for (let start = 0; start < a.pixels.length && right - left < 3 * CARET_PIXELS; start += row) {
    if (a.pixels.compare(b.pixels, start, start + row, start, start + row) === 0) continue;
    for (let at = 0; at < row; at++)
      if (a.pixels[start + at] !== b.pixels[start + at])
        [left, right] = [Math.min(left, at), Math.max(right, at)];
  }
  return right - left < 3 * CARET_PIXELS;
}

/** Each is five rows of three dots, in octal. Text from a font would take longer than all the rest. */
const DIGITS = ["75557", "26227", "71747", "71717", "55711", "74717", "74757", "71122", "75757", "75717"];
const DOT = 2;

/** A JPEG in base64, with each box outlined and numbered from 1. */
export async function encode(
  { pixels: plain, width, height, scale }: Picture,
  boxes: Box[],
): Promise<string> {
  const pixels = Buffer.from(plain);
  function fill(wanted: Box, colour = MARK_COLOUR): void {
    const box = overlap(wanted, { x: 0, y: 0, width, height });
    const bytes = Buffer.from(colour);
    for (let y = box?.y ?? 0; box && y < box.y + box.height; y++)
      pixels.fill(bytes, 3 * (y * width + box.x), 3 * (y * width + box.x + box.width));
  }
  for (const [at, box] of boxes.map((each) => scaled(each, scale)).entries()) {
    for (const y of [box.y, box.y + box.height - 1]) fill({ ...box, y, height: 1 });
    for (const x of [box.x, box.x + box.width - 1]) fill({ ...box, x, width: 1 });
    const digits = Array.from(String(at + 1), (digit) => DIGITS[Number(digit)] ?? "");
    // Text begins at the left, so the number stands at the right.
    const tag = {
      width: DOT * (4 * digits.length + 1),
      height: 7 * DOT,
      y: Math.max(0, Math.round(box.y) - 2 * DOT),
    };
    const x = Math.max(0, Math.round(box.x + box.width) - tag.width);
    fill({ ...tag, x });
    for (const [place, rows] of digits.entries())
      for (let dot = 0; dot < 15; dot++) {
        const [row, column] = [Math.floor(dot / 3), dot % 3];
        if (Number(rows[row]) & (4 >> column))
          fill(
            { x: x + DOT * (1 + 4 * place + column), y: tag.y + DOT * (1 + row), width: DOT, height: DOT },
            [255, 255, 255],
          );
      }
  }
  const jpeg = sharp(pixels, { raw: { width, height, channels: 3 } }).jpeg({
    quality: 80,
    chromaSubsampling: "4:4:4",
    optimiseCoding: false,
  });
  return (await jpeg.toBuffer()).toString("base64");
}
