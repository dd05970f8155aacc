// What an X server can tell that the engine does not.
import { ToolHostError } from "@tool-host/protocol";
import { type Client, createClient, type Display, type Extensions } from "x11";
import type { Box, Point } from "./geometry.ts";

const [VIEWABLE, INPUT_OUTPUT] = [2, 1];
/** In WM_NORMAL_HINTS. */
const [HAS_INCREMENTS, WIDTH_INCREMENT] = [64, 9];

/** The reply to a request. The library takes an error for unhandled unless its callback says otherwise. */
export const reply = <T>(request: (done: (error: Error | null, value: T) => unknown) => void) =>
  new Promise<T>((resolve, reject) =>
    request((error, value) => (error ? reject(error) : resolve(value), true)),
  );

export class XDisplay {
  readonly client: Client;
  readonly root: number;

  private constructor(readonly display: Display) {
    this.client = display.client;
    this.root = display.screen[0].root;
  }

  static async open(): Promise<XDisplay> {
    try {
      return new XDisplay(await reply<Display>((done) => createClient(done).on("error", done)));
    } catch {
      throw new ToolHostError(
        "DesktopFailed",
        "The display does not answer, or does not let tool-host in. Start the host again from the desktop.",
      );
    }
  }

  extension<Name extends keyof Extensions>(name: Name): Promise<Extensions[Name]> {
    return reply((done) => this.client.require(name, done));
  }

  async activeWindow(): Promise<number | undefined> {
    return (await this.numbers(this.root, "_NET_ACTIVE_WINDOW"))[0];
  }

  /** GTK counts a window's controls in units of this many pixels, and says so only here. */
  async sizeStep(window: number): Promise<number> {
    const hints = await this.numbers(window, "WM_NORMAL_HINTS");
    return (hints[0] ?? 0) & HAS_INCREMENTS ? (hints[WIDTH_INCREMENT] ?? 1) : 1;
  }

  /** Whether a panel, where the tray is, or a notification is on top there. */
  async isDesktopsOwn({ x, y }: Point): Promise<boolean> {
    const kinds = await Promise.all(
      ["DOCK", "NOTIFICATION"].map((kind) => this.atom(`_NET_WM_WINDOW_TYPE_${kind}`)),
    );
    for (let window = this.root; window !== 0;) {
      if ((await this.numbers(window, "_NET_WM_WINDOW_TYPE")).some((kind) => kinds.includes(kind)))
        return true;
      const parent = window;
      const asking = reply<{ child: number }>((done) =>
        this.client.TranslateCoordinates(this.root, parent, x, y, done),
      );
      window = (await asking.catch(() => undefined))?.child ?? 0;
    }
    return false;
  }

  /** A screen locker lays a window over everything, past the window manager. `own` are this program's. */
  async isCovered(own: number[]): Promise<boolean> {
    const { client, root } = this;
    const size = (window: number) => reply<Omit<Box, "x" | "y">>((done) => client.GetGeometry(window, done));
    const { children } = await reply<{ children: number[] }>((done) => client.QueryTree(root, done));
    for (const window of children.reverse().filter((each) => !own.includes(each))) {
      const asking = reply<{ mapState: number; overrideRedirect: number; klass: number }>((done) =>
        client.GetWindowAttributes(window, done),
      );
      const state = await asking.catch(() => undefined);
      if (state?.mapState !== VIEWABLE || state.klass !== INPUT_OUTPUT) continue;
      const [whole, own = whole] = [await size(root), await size(window).catch(() => undefined)];
      return Boolean(state.overrideRedirect) && own.width >= whole.width && own.height >= whole.height;
    }
    return false;
  }

  async monitors(): Promise<Box[]> {
    const several = await this.extension("xinerama").then(
      (xinerama) => reply<Box[]>((done) => xinerama.QueryScreens(done)),
      () => [],
    );
    if (several.length > 0) return several;
    const { width, height } = await reply<Omit<Box, "x" | "y">>((done) =>
      this.client.GetGeometry(this.root, done),
    );
    return [{ x: 0, y: 0, width, height }];
  }

  private atom(name: string): Promise<number> {
    return reply((done) => this.client.InternAtom(false, name, done));
  }

  /** None of a window that has gone. */
  private async numbers(window: number, name: string): Promise<number[]> {
    const atom = await this.atom(name);
    const asking = reply<{ data: Buffer }>((done) =>
      this.client.GetProperty(0, window, atom, 0, 0, 32, done),
    );
    const { data } = await asking.catch(() => ({ data: Buffer.alloc(0) }));
    return Array.from({ length: data.length >> 2 }, (_, at) => data.readUInt32LE(4 * at));
  }
}
