// Carries out one batch's actions, one at a time, for as long as the host and the person at the screen let it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { throwIfAborted, toFailure, ToolHostError, visible } from "@tool-host/protocol";
import type { Action, ActionName, ActionOf } from "../input.ts";
import type { Acted, Request } from "../messages.ts";
import { type Control, nameOf } from "./controls.ts";
import type { DesktopWindow, Engine } from "./engine.ts";
import { centreOf, holds, type Point } from "./geometry.ts";
import { IN_USE_MS, isSessionLocked, locked, PointerWatch, takenOver } from "./owner.ts";
import { Screen, titleOf } from "./screen.ts";
import { showElsewhere, showOnX, type Sign, type SignWords } from "./sign.ts";
import type { XDisplay } from "./x-display.ts";
import type { XKeyboard } from "./x-keyboard.ts";

/** Between these, a person or a question can stop the typing. */
const PIECE_CHARACTERS = 8;
/** A dialog may ignore Enter while it still checks what was typed, as GTK's for saving does for 150 ms. */
const BEFORE_ENTER_MS = 300;
const DRAG_MS = 200;
const OPEN_MS = 20_000;
const NAME_MS = 4000;
const WAIT_SECONDS = 10;
const LOOK_AGAIN_MS = 100;
const UNLOCKED_MS = 200;

/** How the owner's window and a live view end their titles, before the browser's own name. */
const OWN_TITLE = /^tool-host($| [-–—] )|· tool-host($| )/;

const KEY_NAMES: Record<string, string> = {
  control: "ctrl",
  command: "cmd",
  option: "alt",
  meta: "super",
  win: "super",
  esc: "escape",
  del: "delete",
};

/** The engine's name for a key. */
function keyNamed(given: string): string {
  const name = given.trim().toLowerCase();
  return KEY_NAMES[name] ?? name.replace(/^arrow|_/g, "");
}

export interface Devices {
  engine: Engine;
  /** These two under X. */
  x?: XDisplay;
  keyboard?: XKeyboard;
  /** For the programs that it opens. */
  env: Record<string, string>;
  /** The owner has clicked the sign. */
  onStop: () => void;
}

type Hit = Pick<Acted, "said" | "control" | "window">;

const notOurs = (what: string) =>
  new ToolHostError(
    "PolicyDenied",
    `${what} is the owner's alone, and gets no input. Use open and windows to reach programs.`,
  );

export class Operator {
  private readonly screen: Screen;
  private readonly pointer: PointerWatch;
  private sign: Sign | undefined;
  private typedAt = 0;
  private unlockedAt = 0;
  private idle: NodeJS.Timeout | undefined;
  /** Aborts when the batch must stop. */
  private batch = new AbortController();

  constructor(private readonly devices: Devices) {
    this.screen = new Screen(devices.engine, devices.x);
    this.pointer = new PointerWatch(devices.engine);
  }

  interrupt(why = new ToolHostError("Cancelled", "It was interrupted.")): void {
    this.batch.abort(why);
  }

  async answer(request: Request): Promise<unknown> {
    clearTimeout(this.idle);
    try {
      if (request.type === "begin") return await this.begin(request.sign);
      if (request.type === "act") return await this.act(request.action, request.isLast);
      if (request.type === "check") return await this.check();
      this.pointer.onMove = undefined;
      const seen = await this.screen.see((this.batch = new AbortController()).signal);
      if (this.sign) await this.requireUnlocked();
      return seen;
    } catch (error) {
      await this.devices.keyboard?.release();
      if (!(error instanceof ToolHostError)) throwIfAborted(this.batch.signal);
      throw error;
    } finally {
      this.idle = setTimeout(() => this.rest(), IN_USE_MS);
    }
  }

  rest(): void {
    this.sign?.close();
    this.sign = undefined;
    this.pointer.end();
  }

  private async check(): Promise<{ hasTree: boolean }> {
    const { engine, keyboard } = this.devices;
    await keyboard?.release();
    const { accessibility, screen_recording: recording, atspi } = await engine.permissions();
    const missing = [
      accessibility === false && "Accessibility",
      recording === false && "Screen Recording",
    ].filter(Boolean);
    if (missing.length > 0)
      throw new ToolHostError(
        "DesktopFailed",
        `macOS has not allowed ${missing.join(" and ")}. Its owner can allow that for tool-host in System Settings, under Privacy & Security.`,
      );
    await this.requireUnlocked();
    return { hasTree: atspi !== false };
  }

  /** Asking the session manager starts a program, so its answer is used for `trustMs`. */
  private async requireUnlocked(trustMs = 0): Promise<void> {
    const [{ x, env }, now] = [this.devices, performance.now()];
    const isDue = now - this.unlockedAt >= trustMs;
    const found = await Promise.all([x?.isCovered(this.sign?.windows ?? []), isDue && isSessionLocked(env)]);
    if (found.includes(true)) throw locked();
    if (isDue) this.unlockedAt = now;
  }

  private async begin(words: SignWords | undefined): Promise<null> {
    const { x, engine, onStop } = this.devices;
    this.batch = new AbortController();
    this.pointer.onMove = undefined;
    if (words) await (this.sign ? this.requireUnlocked() : this.check());
    if (words)
      this.sign ??= await (x
        ? showOnX(x, words, onStop)
        : showElsewhere(await this.screen.bounds(), engine.density, words, onStop));
    await this.pointer.begin(this.batch.signal);
    this.pointer.onMove = () => this.interrupt(takenOver());
    this.screen.unsettle(false);
    return null;
  }

  private async act(action: Action, isLast: boolean): Promise<Acted> {
    const [began, { signal }] = [performance.now(), this.batch];
    throwIfAborted(signal);
    if (this.sign) await this.requireUnlocked(UNLOCKED_MS);
    const isLook = ["screenshot", "zoom"].includes(action.action);
    if (!isLook) this.screen.unsettle(!["wait", "windows"].includes(action.action));
    const hit = await this.actions[action.action](action as never);
    const actionMs = performance.now() - began;
    // The action has run, so whatever stops the batch now stops only the next.
    const settlingMs = isLook ? 0 : await this.screen.settle(isLast, signal).catch(() => 0);
    return { ...hit, actionMs, settlingMs };
  }

  /** Comes just before each piece of input. Resolves to the window that would get it: that at `point`, or the front one. */
  private async guard(point?: Point): Promise<DesktopWindow | undefined> {
    const [{ x, keyboard, engine }, { sign }] = [this.devices, this];
    const [windows, held] = await Promise.all([
      point ? engine.windows() : this.screen.windows(),
      keyboard?.held(),
      this.pointer.look(),
    ]);
    throwIfAborted(this.batch.signal);
    if (held && held.keys.length + held.buttons.length > 0) throw takenOver();
    const window = point ? windows.find(({ box }) => holds(box, point)) : windows[0];
    if (!sign) return window;
    await this.requireUnlocked(UNLOCKED_MS);
    if (window && OWN_TITLE.test(window.title)) throw notOurs("The window of tool-host");
    if (point && sign.boxes.some((box) => holds(box, point))) throw notOurs("The sign");
    if (point && (x ? await x.isDesktopsOwn(point) : !window))
      throw notOurs("The panel, with its tray and its notifications,");
    return window;
  }

  /** What `look` finds within `ms`, looking again and again. */
  private async until<T>(ms: number, look: () => Promise<T | undefined>): Promise<T | undefined> {
    for (
      const until = performance.now() + ms;
      ;
      await sleep(LOOK_AGAIN_MS, undefined, { signal: this.batch.signal })
    ) {
      const found = await look();
      if (found !== undefined || performance.now() > until) return found;
    }
  }

  private async named(name: string): Promise<Control> {
    const plain = (label: string) =>
      label
        .toLowerCase()
        .replace(/(\.\.\.|[…:\s])+$/, "")
        .trim();
    const found = await this.until(NAME_MS, async () => {
      const all = (await this.screen.read()).controls.filter(({ label }) => plain(label) === plain(name));
      return all.length > 0 ? all : undefined;
    });
    if (found?.length === 1) return found[0] as Control;
    throw new ToolHostError(
      "ElementNotFound",
      `${found ? `${found.length} controls are` : "No control is"} named "${visible(name.slice(0, 100))}" in the front window. Use a mark.`,
    );
  }

  /** Where an action is aimed, if anywhere. */
  private async aim({ mark, name, x, y }: Action): Promise<{ point: Point; control?: string } | undefined> {
    const control = mark ? await this.screen.marked(mark) : name ? await this.named(name) : undefined;
    if (!control)
      return x === undefined || y === undefined
        ? undefined
        : { point: await this.screen.fromShown({ x, y }) };
    const centre = centreOf(control.box);
    return {
      point: { x: Math.floor(centre.x), y: Math.floor(centre.y) },
      control: nameOf(control).slice(0, 200),
    };
  }

  private async click(action: Action): Promise<Hit> {
    const { point, control } = (await this.aim(action)) as { point: Point; control?: string };
    const window = await this.guard(point);
    await this.pointer.own(point, () =>
      this.devices.engine.input("click", { ...point, button: action.button, count: action.count }),
    );
    return { control, window: window && titleOf(window).slice(0, 200) };
  }

  /** Runs `send` with the keyboard in a known state. */
  private async keys(send: () => Promise<void>): Promise<Hit> {
    const window = await this.guard();
    await (this.devices.keyboard?.plainly(send) ?? send());
    return { window: window && titleOf(window).slice(0, 200) };
  }

  private async type(text: string): Promise<void> {
    const { engine, keyboard } = this.devices;
    const characters = Array.from(text.replace(/\r\n?/g, "\n"));
    for (let at = 0; at < characters.length;) {
      await this.guard().catch((error: unknown) => {
        const { code, message } = toFailure(error);
        throw new ToolHostError(code, `${message} ${at} of ${characters.length} characters were typed.`);
      });
      // An Enter at the end is sent by itself.
      const last =
        characters.at(-1) === "\n" && at < characters.length - 1 ? characters.length - 1 : Infinity;
      const piece = characters.slice(at, Math.min(at + PIECE_CHARACTERS, last));
      const awkward = piece.findIndex((each) => keyboard?.isAwkward(each));
      const plain = awkward < 0 ? piece : piece.slice(0, awkward);
      await (plain.length > 0
        ? engine.input("type_text", { text: plain.join("") })
        : keyboard?.type(piece[0] as string));
      at += Math.max(1, plain.length);
      this.typedAt = performance.now();
      if (at === last) await this.beforeEnter();
    }
  }

  private async beforeEnter(): Promise<void> {
    await sleep(Math.max(0, this.typedAt + BEFORE_ENTER_MS - performance.now()));
  }

  private async open(app: string, args: string[]): Promise<Hit> {
    const { engine, env } = this.devices;
    const before = await this.screen.windows();
    let status: number | undefined;
    if (process.platform === "linux") {
      const child = spawn(app, args, { env, detached: true, stdio: "ignore" });
      child.on("exit", (code) => (status = code ?? 1)).unref();
      await once(child, "spawn").catch(async () => {
        const menu = visible((await engine.installed()).slice(0, 80).join(", "));
        throw new ToolHostError(
          "FileNotFound",
          `There is no program ${visible(app)}.${app.includes(" ") ? " Give its arguments in args." : ""} The menu has: ${menu}`,
        );
      });
    } else await engine.launch(app, args);
    const opened = await this.until(OPEN_MS, async () => {
      if (status)
        throw new ToolHostError("DesktopFailed", `${visible(app)} ended at once, with status ${status}.`);
      // A program that runs already may only come to the front, or open a tab.
      const [front] = await this.screen.windows();
      const [was] = before;
      return front &&
        (!before.some(({ id }) => id === front.id) ||
          (status === 0 && (front.id !== was?.id || front.title !== was.title)))
        ? front
        : undefined;
    });
    if (!opened)
      throw new ToolHostError(
        "Timeout",
        `${visible(app)} was started, but no window of it came to the front within ${OPEN_MS / 1000} s.`,
      );
    return { window: titleOf(opened).slice(0, 200) };
  }

  private readonly actions: { [Name in ActionName]: (action: ActionOf<Name>) => Promise<Hit> } = {
    screenshot: () => Promise.resolve({}),
    // The host's.
    handover: () => Promise.resolve({}),
    zoom: (part) => this.screen.zoomTo(part).then(() => ({})),
    click: (action) => this.click(action),
    type: async ({ text, mark, name }) => {
      const clicked = mark || name ? await this.click({ action: "click", mark, name }) : undefined;
      return { ...clicked, ...(await this.keys(() => this.type(text))) };
    },
    key: async ({ key }) => {
      if (/enter|return/i.test(key)) await this.beforeEnter();
      if (key.length === 1) return this.keys(() => this.type(key));
      const [keys, { engine }] = [key.split(/\+(?!$)/).map(keyNamed), this.devices];
      return this.keys(() =>
        keys.length > 1 ? engine.input("hotkey", { keys }) : engine.input("press_key", { key: keys[0] }),
      );
    },
    scroll: async (action) => {
      const [front] = await this.screen.windows();
      const centre = centreOf(front?.box ?? (await this.screen.bounds()));
      const { point, control } = (await this.aim(action)) ?? {
        point: { x: Math.floor(centre.x), y: Math.floor(centre.y) },
      };
      await this.guard(point);
      const input = { ...point, direction: action.direction, amount: action.count ?? 5 };
      await this.pointer.own(point, () => this.devices.engine.input("scroll", input));
      return { control };
    },
    drag: async (action) => {
      const { point: from, control } = (await this.aim(action)) as { point: Point; control?: string };
      const to = await this.screen.fromShown({ x: action.toX, y: action.toY });
      for (const point of [to, from]) await this.guard(point);
      const input = { from_x: from.x, from_y: from.y, to_x: to.x, to_y: to.y, duration_ms: DRAG_MS };
      await this.pointer.own(to, () => this.devices.engine.input("drag", input));
      return { control };
    },
    windows: async ({ window: wanted }) => {
      const all = await this.screen.windows();
      const list =
        all
          .slice(0, 50)
          .map((each) => `"${titleOf(each)}"`)
          .join(", ")
          .slice(0, 7000) || "none";
      if (!wanted) return { said: `Windows, from the front: ${list}` };
      const named = all.filter(({ title }) => title.toLowerCase().includes(wanted.toLowerCase()));
      const window = named.find(({ title }) => title === wanted) ?? named[0];
      if (!window)
        throw new ToolHostError("ElementNotFound", `No window has that in its title. There are: ${list}`);
      await this.devices.engine.raise(window);
      return { window: titleOf(window).slice(0, 200) };
    },
    open: ({ app, args = [] }) => this.open(app, args),
    wait: async ({ text, seconds }) => {
      if (!text) return sleep((seconds ?? 1) * 1000, {}, { signal: this.batch.signal });
      const limit = seconds || WAIT_SECONDS;
      const found = await this.until(limit * 1000, async () => {
        const [[front], { controls, texts }] = await Promise.all([this.screen.windows(), this.screen.read()]);
        const all = [front?.title ?? "", ...texts, ...controls.map(({ label, details }) => label + details)];
        return all.some((each) => each.toLowerCase().includes(text.toLowerCase())) ? {} : undefined;
      });
      if (found) return found;
      throw new ToolHostError(
        "Timeout",
        `"${visible(text.slice(0, 100))}" was in no title or label of the front window within ${limit} s.`,
      );
    },
  };
}
