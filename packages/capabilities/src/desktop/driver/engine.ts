// What is used of cua-driver, which captures the screen, reads the accessibility tree and sends input on all three systems.
import { messageOf, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { type Box, type Point, scaled } from "./geometry.ts";

const Window = z.object({
  window_id: z.number(),
  pid: z.number().nullish(),
  title: z.string().nullish(),
  app_name: z.string().nullish(),
  z_index: z.number().nullish(),
  bounds: z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() }),
});

const Element = z.object({
  role: z.string(),
  depth: z.number().nullish(),
  label: z.string().nullish(),
  value: z.unknown().optional(),
  enabled: z.boolean().nullish(),
  selected: z.boolean().nullish(),
  checked: z.boolean().nullish(),
  frame: z.object({ x: z.number(), y: z.number(), w: z.number(), h: z.number() }).nullish(),
});
export type Element = z.infer<typeof Element>;

export interface DesktopWindow {
  id: number;
  pid: number | undefined;
  title: string;
  box: Box;
}

export interface Capture {
  /** In base64. Two are equal if their pictures are. */
  png: string;
  width: number;
  height: number;
}

const MAX_ELEMENTS = 1000;
const TREE_MS = 1500;

export class Engine {
  /** How many pixels of a capture one unit of the system's own has: 2 on a Mac's dense screen. */
  density = 1;

  private constructor(
    private readonly call: (
      tool: string,
      input?: object,
    ) => Promise<{ data: unknown; text: string; png?: string }>,
  ) {}

  static async start(): Promise<Engine> {
    // With ImageMagick on the PATH, it would capture with that, in six times the time.
    if (process.platform === "linux") process.env.PATH = "/nonexistent";
    const { CuaDriver } = await import("@trycua/cua-driver").catch((error: unknown) => {
      const library = /lib[\w.-]+\.so[.\d]*(?=: cannot open)/.exec(messageOf(error))?.[0];
      throw new ToolHostError(
        "DesktopFailed",
        `The engine that drives desktops does not load. ${library ? `Install the package that has ${library}.` : "Install tool-host again on this machine."}`,
      );
    });
    const options = { embedded: true, claudeCodeCompatibility: false };
    const driver = CuaDriver.create(options);
    const engine = new Engine(async (tool, input = {}) => {
      const {
        isError,
        text,
        structuredJson = "{}",
        images,
      } = await driver.callTool(tool, JSON.stringify(input));
      if (isError)
        throw new ToolHostError(
          text.startsWith("Unknown key") ? "InvalidInput" : "DesktopFailed",
          text.slice(0, 500),
        );
      return { data: JSON.parse(structuredJson) as unknown, text, png: images[0]?.dataBase64 };
    });
    await engine.call("set_agent_cursor_enabled", { enabled: false });
    return engine;
  }

  async permissions() {
    const Said = z
      .object({ accessibility: z.boolean(), screen_recording: z.boolean(), atspi: z.boolean() })
      .partial();
    return Said.parse((await this.call("check_permissions", { prompt: false })).data);
  }

  async capture(): Promise<Capture> {
    const { data, png = "" } = await this.call("get_desktop_state");
    const size = z
      .object({ screenshot_width: z.int(), screenshot_height: z.int(), screen_width: z.number() })
      .parse(data);
    this.density = size.screenshot_width / size.screen_width;
    return { png, width: size.screenshot_width, height: size.screenshot_height };
  }

  /** The front one first. */
  async windows(): Promise<DesktopWindow[]> {
    const { windows } = z
      .object({ windows: z.array(Window) })
      .parse((await this.call("list_windows", { on_screen_only: true })).data);
    return windows
      .sort((a, b) => (b.z_index ?? 0) - (a.z_index ?? 0))
      .map((each) => ({
        id: each.window_id,
        pid: each.pid ?? undefined,
        title: each.title || (each.app_name ?? ""),
        box: scaled(each.bounds, this.density),
      }));
  }

  /** A window's controls, and its fixed texts, which are only in the engine's outline. A program may tell of neither. */
  async tree({ id, pid }: DesktopWindow): Promise<{ elements: Element[]; texts: string[] }> {
    const input = {
      pid,
      window_id: id,
      include_screenshot: false,
      tree_format: "both",
      max_elements: MAX_ELEMENTS,
      timeout_ms: TREE_MS,
    };
    const { data, text } = await this.call("get_window_state", input).catch(() => ({ data: {}, text: "" }));
    const labels = text.matchAll(/^ *- label = "(.*?)"$/gms);
    return {
      elements: z.object({ elements: z.array(Element) }).safeParse(data).data?.elements ?? [],
      texts: [...new Set([...labels].flatMap(([, said]) => said || []))],
    };
  }

  async pointer(): Promise<Point> {
    const { x, y } = z
      .object({ x: z.number(), y: z.number() })
      .parse((await this.call("get_cursor_position")).data);
    return { x: x * this.density, y: y * this.density };
  }

  /** As the person's own mouse and keyboard would. Its way of typing in the background cuts text that is not ASCII. */
  async input(
    tool: "click" | "drag" | "scroll" | "move_cursor" | "type_text" | "press_key" | "hotkey",
    input: object,
  ): Promise<void> {
    await this.call(tool, { scope: "desktop", ...input });
  }

  async raise({ id, pid }: DesktopWindow): Promise<void> {
    await this.call("bring_to_front", { pid, window_id: id });
  }

  async launch(name: string, args: string[]): Promise<void> {
    await this.call("launch_app", { name, additional_arguments: args });
  }

  /** The commands of the programs that have an entry in the menu. */
  async installed(): Promise<string[]> {
    const { apps } = z
      .object({ apps: z.array(z.object({ launch_path: z.string().nullish() })) })
      .parse((await this.call("list_apps")).data);
    return [
      ...new Set(apps.flatMap(({ launch_path: line }) => /^(?:\S*\/)?(\S+)/.exec(line ?? "")?.[1] ?? [])),
    ];
  }
}
