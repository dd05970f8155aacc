import { readdirSync, readFileSync } from "node:fs";
import { decode } from "fast-png";
import type { TrayStatus } from "../controls.ts";

type State = TrayStatus["state"];

// The states differ in outline as well as in colour, and the colours are mid tones that suit any panel.
const FOLDER = new URL("icons/", import.meta.url);

/** Read now, because an upgrade may replace the files under a running satellite. */
const files = new Map(readdirSync(FOLDER).map((name) => [name, readFileSync(new URL(name, FOLDER))]));

export function iconFile(state: State, size: number, format: "png" | "ico"): Buffer {
  const file = files.get(`${state}-${size}.${format}`);
  if (!file) throw new Error(`There is no icon ${state}-${size}.${format}.`);
  return file;
}

/** Rows of pixels, four bytes each in the order given, with alpha not premultiplied. */
export function iconPixels(state: State, size: number, order: "rgba" | "argb"): Buffer {
  const rgba = Buffer.from(decode(iconFile(state, size, "png")).data);
  return order === "rgba"
    ? rgba
    : Buffer.from(rgba.map((_, at) => rgba[at % 4 === 0 ? at + 3 : at - 1] ?? 0));
}
