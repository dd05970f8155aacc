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

/** The places where an agent may work. An API key's agent has fewer than all, and a remote-only one has one. */
export class Reach {
  /** The place of a remote-only agent, until its machine's id is known. */
  unbound: { machine: string; workspaceId?: string } | undefined;

  constructor(
    public terms: ReachTerms = EVERYWHERE,
    /** The one place of a remote-only agent, as its person typed it. */
    readonly only?: string,
  ) {}

  /** It reaches nothing until `bind` has been told which machine `place` stands for. */
  static remoteOnly(typed: string, place: NonNullable<Reach["unbound"]>): Reach {
    return Object.assign(new Reach({ places: [], anyMachine: false }, typed), { unbound: place });
  }

  bind({ id }: Machine): void {
    if (!this.unbound) return;
    const { workspaceId } = this.unbound;
    this.terms = { ...this.terms, places: [workspaceId === undefined ? id : `${id}/${workspaceId}`] };
    this.unbound = undefined;
  }

  get hasLocal(): boolean {
    return this.terms.places.includes("local");
  }

  /** `what` starts the error's sentence. */
  requireLocal(what: string): void {
    if (this.hasLocal) return;
    const why =
      this.only === undefined
        ? "which this key does not reach. Use a key that was made with --on local."
        : `and this session works only on ${this.only}. Do it there, with no target, or ask the user.`;
    throw new ToolHostError("PolicyDenied", `${what} needs the agent's own machine, ${why}`);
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
    throw this.refusal(paired());
  }

  /** Whether any of a machine's workspaces is reached. */
  hasMachine(id: string): boolean {
    const named = this.workspacesOf(id);
    return named === "all" || named.length > 0;
  }

  /** For a place that is out of reach, or does not exist. */
  refusal(paired: readonly Machine[]): ToolHostError {
    return new ToolHostError(
      "PolicyDenied",
      this.only === undefined
        ? `This key does not reach that place. It reaches: ${this.describe(paired).join(", ") || "none"}. For another, use a key that was made with --on PLACE.`
        : `This session works only on ${this.only}, and no call can go elsewhere. Name no other place, or ask the user.`,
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
