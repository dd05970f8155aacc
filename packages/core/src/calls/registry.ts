import { suggest, ToolHostError } from "@tool-host/protocol";

interface Named {
  name: string;
  group: string;
  actsAs?: string;
}

/** Model APIs refuse dots, so `A.B` is also called `A_B`. */
export function modelName(name: string): string {
  return name.replaceAll(".", "_");
}

/** The tools on offer. They may come and go while calls are running. */
export class Registry<T extends Named> {
  private readonly tools = new Map<string, T>();
  private readonly namesEver = new Set<string>();
  private readonly listeners = new Set<() => void>();

  constructor(tools: readonly T[] = []) {
    for (const tool of tools) this.add(tool);
  }

  /** Returns a function that removes the tool again. */
  add(tool: T): () => void {
    const key = modelName(tool.name);
    if (!/^[\w-]{1,64}$/.test(key)) {
      throw new ToolHostError(
        "InvalidInput",
        `${tool.name} is no name for a tool. Use 1 to 64 letters, digits, _ or -.`,
      );
    }
    if (this.tools.has(key))
      throw new ToolHostError("InvalidInput", `There is already a tool ${tool.name}. Choose another name.`);
    this.tools.set(key, tool);
    this.namesEver.add(key.toLowerCase());
    this.changed();
    return () => {
      if (this.tools.get(key) === tool && this.tools.delete(key)) this.changed();
    };
  }

  find(name: string): T | undefined {
    return this.tools.get(modelName(name));
  }

  /** Whether a tool has, or once had, this name in any case. */
  hasHad(name: string): boolean {
    return this.namesEver.has(modelName(name).toLowerCase());
  }

  /** Finds a tool by either spelling, among `groups` if they are given. */
  get(name: string, groups?: readonly string[]): T {
    const tool = this.find(name);
    if (tool && (groups?.includes(tool.group) ?? true)) return tool;
    const names = this.list(groups).map((each) => each.name);
    throw new ToolHostError(
      "ToolNotFound",
      `There is no tool ${name} here. ${suggest(name.slice(0, 64), names)}`,
    );
  }

  /** The tools that a model or a person can call. */
  list(groups?: readonly string[]): T[] {
    return this.all().filter((tool) => tool.actsAs === undefined && (groups?.includes(tool.group) ?? true));
  }

  /** Also the tools that only the product calls. */
  all(): T[] {
    return [...this.tools.values()];
  }

  /** Returns a function that stops listening. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Tells the listeners. Whoever offers tools beside these calls it too. */
  changed(): void {
    for (const listener of this.listeners) listener();
  }
}
