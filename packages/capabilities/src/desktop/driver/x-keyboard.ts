// Under X, the engine types as if Caps Lock were off, the first layout chosen, and no character needed AltGr.
import { setTimeout as sleep } from "node:timers/promises";
import type { Extensions } from "x11";
import { reply, type XDisplay } from "./x-display.ts";

const [KEY_PRESS, KEY_RELEASE, BUTTON_RELEASE] = [2, 3, 5];
const [CORE_KEYBOARD, CAPS_LOCK, FIRST_BUTTON] = [0x100, 2, 0x100];
/** The engine needs the other spare keys. */
const MAX_BORROWED = 10;
/** For programs to have read what a key meant, before it means something else. */
const READ_MS = 300;

const keysymOf = (character: string) => {
  const code = character.codePointAt(0) ?? 0;
  return code <= 0xff ? code : 0x1000000 + code;
};

export class XKeyboard {
  /** Spare keys that now stand for a character, by its keysym. */
  private readonly borrowed = new Map<number, number>();
  private readonly lent = new Set<number>();
  private keys: number[][] = [];

  private constructor(
    private readonly x: XDisplay,
    private readonly xtest: Extensions["xtest"],
    private readonly xkb: Extensions["xkb"],
  ) {}

  static async of(x: XDisplay): Promise<XKeyboard> {
    return new XKeyboard(x, await x.extension("xtest"), await x.extension("xkb"));
  }

  /** The keys and the buttons that are down. */
  async held(): Promise<{ keys: number[]; buttons: number[] }> {
    const { client, root } = this.x;
    const [bits, { keyMask }] = await Promise.all([
      reply<Buffer>((done) => client.QueryKeymap(done)),
      reply<{ keyMask: number }>((done) => client.QueryPointer(root, done)),
    ]);
    const keys = Array.from({ length: 256 }, (_, key) => key).filter(
      (key) => (bits[key >> 3] ?? 0) & (1 << (key & 7)),
    );
    return { keys, buttons: [1, 2, 3].filter((button) => keyMask & (FIRST_BUTTON << (button - 1))) };
  }

  /** It lets go only of what a program pressed, since the server keeps that apart from a person's own keys. */
  async release(): Promise<void> {
    const { keys, buttons } = await this.held();
    for (const key of keys) this.fake(KEY_RELEASE, key);
    for (const button of buttons) this.fake(BUTTON_RELEASE, button);
    await this.held();
  }

  /** Runs `work` with the keyboard as the engine expects it, and then as it was. */
  async plainly(work: () => Promise<void>): Promise<void> {
    const { xkb } = this;
    const { client, display } = this.x;
    const { lockedMods, lockedGroup } = await reply<{ lockedMods: number; lockedGroup: number }>((done) =>
      xkb.GetState(CORE_KEYBOARD, done),
    );
    const lock = (mods: number, group: number) =>
      xkb.LatchLockState(CORE_KEYBOARD, CAPS_LOCK, mods & CAPS_LOCK, true, group, 0, 0, false, 0);
    const isPlain = !(lockedMods & CAPS_LOCK) && lockedGroup === 0;
    if (!isPlain) lock(0, 0);
    this.keys = await reply((done) =>
      client.GetKeyboardMapping(display.min_keycode, display.max_keycode - display.min_keycode + 1, done),
    );
    try {
      await work();
    } finally {
      if (!isPlain) lock(lockedMods, lockedGroup);
      if (this.lent.size > 0) await sleep(READ_MS);
      for (const key of this.lent) client.ChangeKeyboardMapping(key, 2, [0, 0]);
      this.lent.clear();
      this.borrowed.clear();
      await this.held();
    }
  }

  /** Whether the keyboard has it only with AltGr, or in another layout. */
  isAwkward(character: string): boolean {
    const places = this.keys.flatMap((keysyms) =>
      keysyms.includes(keysymOf(character)) ? keysyms.indexOf(keysymOf(character)) : [],
    );
    return character > " " && places.some((place) => place > 1);
  }

  /** Types such a character, by lending it a key that means nothing. */
  async type(character: string): Promise<void> {
    const [{ client, display }, keysym] = [this.x, keysymOf(character)];
    const spare = this.keys.flatMap((keysyms, at) => (keysyms.some(Boolean) ? [] : display.min_keycode + at));
    const usable = spare.slice(-Math.min(MAX_BORROWED, Math.ceil(spare.length / 2)));
    if (usable.length === 0) throw new Error("The keyboard has no spare key for that character.");
    if (!this.borrowed.has(keysym)) {
      if (this.borrowed.size === usable.length) await sleep(READ_MS).then(() => this.borrowed.clear());
      const key = usable[this.borrowed.size] as number;
      this.borrowed.set(keysym, key);
      this.lent.add(key);
      client.ChangeKeyboardMapping(key, 2, [keysym, keysym]);
    }
    for (const type of [KEY_PRESS, KEY_RELEASE]) this.fake(type, this.borrowed.get(keysym) as number);
    await this.held();
  }

  private fake(type: number, detail: number): void {
    this.xtest.FakeInput(type, detail, 0, this.x.root, 0, 0);
  }
}
