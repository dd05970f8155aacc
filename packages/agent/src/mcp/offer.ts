import type { Result } from "@tool-host/protocol";
import type { CallOptions, ToolInfo } from "../interface.ts";
import type { Router } from "../router.ts";
import { foundBy } from "../tools/tool-search.ts";

/** A conversation as an MCP client sees it: a deferred tool is listed once ToolSearch has found it. */
export class Offer {
  private readonly found = new Set<string>();
  private readonly listeners = new Set<() => void>();

  constructor(private readonly talk: Router) {}

  destinationOf(input: Record<string, unknown>): string | null {
    return this.talk.destinationOf(input);
  }

  tools(): ToolInfo[] {
    return this.talk.tools().filter(({ name, deferred }) => !deferred || this.found.has(name));
  }

  async call(name: string, input?: object, options?: CallOptions): Promise<Result> {
    const result = await this.talk.call(name, input, options);
    const known = this.found.size;
    for (const found of foundBy(name, result)) this.found.add(found);
    if (this.found.size > known) for (const listener of this.listeners) listener();
    return result;
  }

  /** Returns a function that stops listening. */
  onFound(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}
