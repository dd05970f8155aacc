import { checkName, pickByName, suggest, ToolHostError } from "@tool-host/protocol";
import { type AgentState, type Machine, unknownMachine } from "./agent-state.ts";

/** One of the places that a list stands for. */
export interface ChosenPlace {
  /** Undefined for `local`. */
  machine?: Machine;
  workspaceId?: string;
  /** For a call. It holds the id, so it cannot come to mean another machine. */
  target: string;
  /** For people: the machine's name, with the workspace if one was named. */
  label: string;
}

/** A tag as it is stored: in lower case, and without the `@` that it is used with. */
export const toTag = (typed: string) => checkName(typed.replace(/^@/, "").toLowerCase(), "A tag");

const byName = (a: Machine, b: Machine) => a.name.localeCompare(b.name, "en", { numeric: true });

function machinesCalled(machines: Machine[], typed: string): Machine[] {
  if (!typed.startsWith("@")) {
    const machine = pickByName(machines, typed);
    if (machine) return [machine];
    throw unknownMachine(typed, machines);
  }
  const tagged = machines.filter(({ tags }) => tags?.includes(toTag(typed)));
  if (tagged.length > 0) return tagged.sort(byName);
  const known = [...new Set(machines.flatMap(({ tags = [] }) => tags))].map((tag) => `@${tag}`);
  const next = known.length > 0 ? suggest(typed, known) : "Add one with: tool-host tag MACHINE TAG";
  throw new ToolHostError("HostNotRegistered", `No machine has the tag ${typed}. ${next}`);
}

function placeOf(machine: Machine, workspaceId?: string): ChosenPlace {
  const suffix = workspaceId === undefined ? "" : `/${workspaceId}`;
  return { machine, workspaceId, target: machine.id + suffix, label: machine.name + suffix };
}

export const everyPlace = (machines: Machine[]) => machines.toSorted(byName).map((each) => placeOf(each));

/**
 * The places in a list such as `a,b/docs,@lab`, each once however it was spelled. One name that is wrong fails the whole
 * list, so that a typo runs nothing anywhere.
 */
export function placesIn(machines: Machine[], list: string): ChosenPlace[] {
  const places = new Map<string, ChosenPlace>();
  for (const typed of list.split(",").map((each) => each.trim())) {
    const [, name, workspaceId] = /^([^/]+)(?:\/(.+)?)?$/s.exec(typed) ?? [];
    if (name === undefined)
      throw new ToolHostError(
        "InvalidInput",
        `The list "${list}" has a gap. Write it as a,b,@TAG with no spaces.`,
      );
    if (/^remote$/i.test(name) || (/^local$/i.test(name) && typed !== "local"))
      throw new ToolHostError(
        "InvalidInput",
        `${typed} cannot stand in a list. Give each machine's name, or local.`,
      );
    if (typed === "local") places.set(typed, { target: typed, label: typed });
    else
      for (const machine of machinesCalled(machines, name)) {
        const key = `${machine.id}/${workspaceId ?? machine.workspaces.join("/")}`;
        if (!places.has(key)) places.set(key, placeOf(machine, workspaceId));
      }
  }
  const chosen = [...places.values()];
  // The host chooses the workspace that is left out, and might choose one that is in the list already.
  const unsure = chosen.find(
    (place) =>
      place.workspaceId === undefined &&
      chosen.some((other) => other !== place && other.machine === place.machine),
  );
  if (!unsure) return chosen;
  throw new ToolHostError(
    "InvalidInput",
    `The list has ${unsure.label} both with and without a workspace. Name the workspace each time.`,
  );
}

/** Adds or removes tags of the machines in `list`, and gives those machines as they are afterwards. */
export function retag(state: AgentState, list: string, typed: string[], remove: boolean): Promise<Machine[]> {
  const words = typed.flatMap((each) => each.split(",").filter(Boolean));
  const tags = words.map(toTag);
  return state.machines.update(({ machines }) => {
    const chosen = [...new Set(placesIn(machines, list).flatMap(({ machine }) => machine ?? []))];
    if (chosen.length === 0) throw new ToolHostError("InvalidInput", "Only a paired machine can have tags.");
    const stray = words.find((word) =>
      machines.some(({ name }) => name.toLowerCase() === word.toLowerCase()),
    );
    if (stray !== undefined && !remove)
      throw new ToolHostError(
        "InvalidInput",
        `${stray} is a machine. Put commas between machines, as in ${list},${stray}. For a tag of that name, write @${stray}.`,
      );
    const held = [...new Set(chosen.flatMap((machine) => machine.tags ?? []))];
    const absent = tags.find((tag) => remove && !held.includes(tag));
    if (absent !== undefined)
      throw new ToolHostError("InvalidInput", `${list} has no tag ${absent}. ${suggest(absent, held)}`);
    for (const machine of chosen) {
      const others = (machine.tags ?? []).filter((tag) => !tags.includes(tag));
      const now = [...new Set(remove ? others : [...others, ...tags])].sort();
      machine.tags = now.length > 0 ? now : undefined;
    }
    return chosen;
  });
}
