// What is used of it.
declare module "x11" {
  import type { EventEmitter } from "node:events";

  type Reply<T> = (error: Error | null, value: T) => unknown;
  type Box = Record<"x" | "y" | "width" | "height", number>;

  export interface Extensions {
    xtest: {
      FakeInput(type: number, detail: number, time: number, window: number, x: number, y: number): void;
    };
    xkb: {
      GetState(device: number, reply: Reply<{ lockedMods: number; lockedGroup: number }>): void;
      LatchLockState(
        device: number,
        affect: number,
        locks: number,
        locksGroup: boolean,
        group: number,
        affectLatches: 0,
        latches: 0,
        latchesGroup: false,
        latch: 0,
      ): void;
    };
    xinerama: { QueryScreens(reply: Reply<Box[]>): void };
  }

  export interface Client extends EventEmitter {
    require<Name extends keyof Extensions>(name: Name, reply: Reply<Extensions[Name]>): void;
    AllocID(): number;
    InternAtom(onlyIfExists: boolean, name: string, reply: Reply<number>): void;
    GetProperty(
      remove: 0,
      window: number,
      name: number,
      type: 0,
      offset: 0,
      length: number,
      reply: Reply<{ data: Buffer }>,
    ): void;
    QueryTree(window: number, reply: Reply<{ children: number[] }>): void;
    GetWindowAttributes(
      window: number,
      reply: Reply<{ mapState: number; overrideRedirect: number; klass: number }>,
    ): void;
    GetGeometry(window: number, reply: Reply<{ width: number; height: number }>): void;
    TranslateCoordinates(
      from: number,
      to: number,
      x: number,
      y: number,
      reply: Reply<{ child: number }>,
    ): void;
    QueryPointer(window: number, reply: Reply<{ keyMask: number }>): void;
    QueryKeymap(reply: Reply<Buffer>): void;
    GetKeyboardMapping(first: number, count: number, reply: Reply<number[][]>): void;
    ChangeKeyboardMapping(first: number, width: number, keysyms: number[]): void;
    CreatePixmap(id: number, drawable: number, depth: number, width: number, height: number): void;
    CreateGC(id: number, drawable: number, values: object): void;
    PutImage(
      format: 2,
      drawable: number,
      gc: number,
      width: number,
      height: number,
      x: 0,
      y: number,
      pad: 0,
      depth: number,
      data: Buffer,
    ): void;
    CreateWindow(
      id: number,
      parent: number,
      x: number,
      y: number,
      width: number,
      height: number,
      border: 0,
      depth: 0,
      kind: 0,
      visual: 0,
      values: object,
    ): void;
    MapWindow(window: number): void;
    RaiseWindow(window: number): void;
    DestroyWindow(window: number): void;
  }

  export interface Display {
    client: Client;
    screen: [{ root: number; root_depth: number }];
    min_keycode: number;
    max_keycode: number;
  }

  export function createClient(reply: Reply<Display>): EventEmitter;
}
