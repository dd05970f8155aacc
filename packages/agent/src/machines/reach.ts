import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { Machine } from "./agent-state.ts";

/** Machines are held by id, since a name may pass to one that is paired later. */
export const ReachTerms = z.strictObject({
  /** Each is `local`, `<machineId>` or `<machineId>/<workspaceId>`. */
  places: z.array(z.string()),
  /** Every paired machine, now and later. The agent's own is not among them. */
  anyMachine: z.boolean(),
});
export type ReachTerms = z.infer<typeof ReachTerms>;

export const EVERYWHERE: ReachTerms = { places: ["local"], anyMachine: true };

/** The places where an agent may work. Only an API key's agent has fewer than all. */
export class Reach {
  constructor(readonly terms: ReachTerms = EVERYWHERE) {}

  get hasLocal(): boolean {
    return this.terms.places.includes("local");
  }

  /** `what` starts the error's sentence. */
  requireLocal(what: string): void {
    if (this.hasLocal) return;
    throw new ToolHostError(
      "PolicyDenied",
      `${what} needs the agent's own machine, which this key does not reach. Use a key that was made with --on local.`,
    );
  }

  /** As much of `machines` as is reached. */
  within<T extends { id: string; workspaces: { id: string }[] }>(machines: readonly T[]): T[] {
    return machines.flatMap((machine) => {
      const named = this.workspacesOf(machine.id);
      if (named === "all") return [machine];
      const workspaces = machine.workspaces.filter(({ id }) => named.includes(id));
      return named.length > 0 ? [{ ...machine, workspaces }] : [];
    });
  }

  /**
   * The workspace to ask `machine` for, where `typed` may leave it out. It throws unless that place is reached, and
   * says the same of a machine that is out of reach as of none at all.
   */
  admit(machine: Machine | undefined, typed: string | undefined, paired: () => readonly Machine[]) {
    const named = machine ? this.workspacesOf(machine.id) : [];
    if (machine && named === "all") return { machine, workspaceId: typed };
    const workspaceId = typed ?? (named.length === 1 ? named[0] : undefined);
    if (machine && workspaceId !== undefined && named.includes(workspaceId)) return { machine, workspaceId };
    throw new ToolHostError(
      "PolicyDenied",
      `This key does not reach that place. It reaches: ${this.describe(paired()).join(", ") || "none"}. For another, use a key that was made with --on PLACE.`,
    );
  }

  /** Its places by their names of today, without the machines that are no longer paired. */
  describe(paired: readonly Machine[]): string[] {
    const names = new Map([["local", "local"], ...paired.map(({ id, name }) => [id, name] as const)]);
    const places = this.terms.places.flatMap((place) => {
      const [id = "", ...workspace] = place.split("/");
      return names.has(id) ? [[names.get(id), ...workspace].join("/")] : [];
    });
    return this.terms.anyMachine ? [...places, "any machine"] : places;
  }

  private workspacesOf(machineId: string): string[] | "all" {
    const { places, anyMachine } = this.terms;
    if (anyMachine || places.includes(machineId)) return "all";
    const prefix = `${machineId}/`;
    return places.flatMap((place) => (place.startsWith(prefix) ? [place.slice(prefix.length)] : []));
  }
}
