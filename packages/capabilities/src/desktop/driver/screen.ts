// Looking at the screen: waiting until it is still, and what is on it then.
import { setTimeout as sleep } from "node:timers/promises";
import { ToolHostError, visible } from "@tool-host/protocol";
import type { Seen } from "../messages.ts";
import { type Control, controlsOf, isSame, MAX_MARKS, nameOf, quoted } from "./controls.ts";
import type { Capture, DesktopWindow, Engine } from "./engine.ts";
import { type Box, overlap, type Point, scaled } from "./geometry.ts";
import { encode, looksAlike, type Picture, pictureOf, scaleOf } from "./picture.ts";
import type { XDisplay } from "./x-display.ts";

/** The screen is still once it has not changed for this long, and is taken as it is after `RESTLESS_MS`. */
const STILL_MS = 80;
const RESTLESS_MS = 500;
const MAX_WINDOWS = 30;
const MAX_TEXTS = 30;

interface Reading {
  windows: DesktopWindow[];
  controls: Control[];
  texts: string[];
  treeMs: number;
}

export const titleOf = ({ title }: DesktopWindow) => visible(Array.from(title).slice(0, 80).join(""));

/** One state of the screen. What is worked out from it holds for as long as later captures equal it. */
class Frame {
  /** A program that has just started may tell of its controls only later. */
  hasNoControls = false;
  private reading: Promise<Reading> | undefined;
  private drawing: Promise<{ picture: Picture; jpeg: string }> | undefined;

  constructor(
    readonly capture: Capture,
    private readonly readTree: () => Promise<Reading>,
  ) {}

  read(): Promise<Reading> {
    return (this.reading ??= this.readTree().then(
      (reading) => ((this.hasNoControls = reading.controls.length === 0), reading),
    ));
  }

  draw(): Promise<{ picture: Picture; jpeg: string }> {
    return (this.drawing ??= Promise.all([pictureOf(this.capture), this.read()]).then(
      async ([picture, { controls }]) => ({
        picture,
        jpeg: await encode(
          picture,
          controls.slice(0, MAX_MARKS).map(({ box }) => box),
        ),
      }),
    ));
  }
}

export class Screen {
  /** Shown in place of the whole screen, if the batch ends with it. */
  zoom: Box | undefined;
  private frame: Frame | undefined;
  private captureMs = 0;
  private isSettled = false;
  private hadInput = false;
  /** What the agent was last shown. */
  private shown: { picture: Picture; marks: Control[]; text: string } | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly x: XDisplay | undefined,
  ) {}

  /** Time has passed, or input has been sent. */
  unsettle(byInput: boolean): void {
    this.isSettled = false;
    this.hadInput ||= byInput;
    this.zoom = undefined;
    if (this.frame?.hasNoControls) this.frame = undefined;
  }

  /** The one that has the keyboard first. */
  async windows(): Promise<DesktopWindow[]> {
    const [windows, active] = await Promise.all([this.engine.windows(), this.x?.activeWindow()]);
    return windows.sort((a, b) => Number(b.id === active) - Number(a.id === active));
  }

  async bounds(): Promise<Box> {
    const { width, height } = (this.frame ?? (await this.capture())).capture;
    return { x: 0, y: 0, width, height };
  }

  /** From the pixels of a screenshot to those of the screen. */
  async fromShown({ x, y }: Point): Promise<Point> {
    const { capture } = await this.capture();
    const scale = scaleOf(capture);
    if (x >= capture.width * scale || y >= capture.height * scale)
      throw new ToolHostError(
        "InvalidInput",
        `That lies outside the screenshot, which is ${Math.round(capture.width * scale)} by ${Math.round(capture.height * scale)}.`,
      );
    return { x: Math.floor((Math.floor(x) + 0.5) / scale), y: Math.floor((Math.floor(y) + 0.5) / scale) };
  }

  async zoomTo(part: Box): Promise<void> {
    await this.fromShown(part);
    this.zoom = overlap(scaled(part, 1 / scaleOf((await this.capture()).capture)), await this.bounds());
  }

  /** The front window's controls as they are now. */
  async read(): Promise<Reading> {
    if (this.frame?.hasNoControls) this.frame = undefined;
    return (await this.capture()).read();
  }

  /** The control that had this mark, where it is now. */
  async marked(mark: number): Promise<Control> {
    const was = this.shown?.marks[mark - 1];
    if (!was)
      throw new ToolHostError(
        "ElementNotFound",
        `The last screenshot of this connection has no mark ${mark}. Take one first, or use name.`,
      );
    const control = (await this.read()).controls.find((each) => isSame(each, was));
    if (control) return control;
    throw new ToolHostError(
      "ElementNotFound",
      `Mark ${mark} (${nameOf(was)}) has changed, or its window is no longer in front.`,
    );
  }

  /** With `isLast`, the view is worked out while the screen is watched, since it is mostly still from the start. */
  async settle(isLast: boolean, signal: AbortSignal): Promise<number> {
    const began = performance.now();
    let [frame, since] = [await this.capture(), began];
    for (;;) {
      if (isLast) frame.draw().catch(() => undefined);
      const due = Math.min(since + STILL_MS, began + RESTLESS_MS);
      await sleep(Math.max(0, due - performance.now()), undefined, { signal });
      const [before, at] = [frame, performance.now()];
      frame = await this.capture();
      if (frame === before || due >= began + RESTLESS_MS) break;
      since = at;
    }
    this.isSettled = true;
    return performance.now() - began;
  }

  async see(signal: AbortSignal): Promise<Seen> {
    const settlingMs = this.isSettled ? 0 : await this.settle(true, signal);
    const frame = this.frame as Frame;
    const [{ windows, controls, texts, treeMs }, { picture, jpeg }] = await Promise.all([
      frame.read(),
      frame.draw(),
    ]);
    const [front, ...others] = windows;
    const marks = controls.slice(0, MAX_MARKS);
    const text = [
      front
        ? `Window "${titleOf(front)}"${marks.length > 0 ? "" : " tells of no controls. Use x and y."}`
        : "No window is open.",
      ...(texts.length > 0 ? [`It says: ${texts.slice(0, MAX_TEXTS).map(quoted).join(", ")}`] : []),
      ...marks.map((control, at) => `[${at + 1}] ${nameOf(control)}${control.details}`),
      ...(controls.length > marks.length
        ? [`${controls.length - marks.length} more controls have no mark. Use name, or x and y.`]
        : []),
      ...(others.length > 0
        ? [
            `Behind it: ${others
              .slice(0, MAX_WINDOWS)
              .map((each) => `"${titleOf(each)}"`)
              .join(", ")}`,
          ]
        : []),
    ].join("\n");
    const isSame = this.hadInput && this.shown?.text === text && looksAlike(this.shown.picture, picture);
    const { zoom, captureMs } = this;
    const { width, height } = picture;
    [this.shown, this.hadInput] = [{ picture, marks, text }, false];
    const heading = zoom
      ? `A close view. x and y still count in the whole screenshot, which is ${width} by ${height}.`
      : `Screenshot of ${width} by ${height}.`;
    return {
      picture: zoom ? await encode(await pictureOf(frame.capture, zoom), []) : jpeg,
      text: `${heading}${isSame ? " Nothing on the screen changed." : ""}\n${text}`.slice(0, 24_000),
      ...{ width, height, captureMs, treeMs, settlingMs },
    };
  }

  private async capture(): Promise<Frame> {
    const began = performance.now();
    const capture = await this.engine.capture();
    this.captureMs = performance.now() - began;
    if (capture.png !== this.frame?.capture.png)
      this.frame = new Frame(capture, () => this.readTree(capture));
    return this.frame;
  }

  private async readTree({ width, height }: Capture): Promise<Reading> {
    const [began, { engine, x }] = [performance.now(), this];
    const windows = await this.windows();
    const [front] = windows;
    if (!front) return { windows, controls: [], texts: [], treeMs: performance.now() - began };
    const [{ elements, texts }, step] = await Promise.all([engine.tree(front), x?.sizeStep(front.id)]);
    const controls = controlsOf(
      elements,
      front,
      { x: 0, y: 0, width, height },
      step === undefined ? { density: engine.density } : { step },
    );
    return { windows, controls, texts, treeMs: performance.now() - began };
  }
}
