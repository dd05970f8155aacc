import type { Tool } from "@tool-host/core";
import { hasCode } from "@tool-host/protocol";
import type { Machine } from "../machines/agent-state.ts";
import type { Directory } from "../machines/directory.ts";
import type { HubUse } from "../machines/hub-access.ts";
import { type ChosenPlace, placesIn } from "../machines/tags.ts";
import { parsePlace } from "../remote/remotes.ts";

/** The name of a machine that has yet to join must not pass for the prefix of another's. */
async function refuseInvited(directory: Directory, machines: Machine[], list: string, use?: HubUse) {
  const paired = new Set(machines.map(({ name }) => name.toLowerCase()));
  for (const { machine } of list.split(",").map((each) => parsePlace(each.trim())))
    if (!paired.has(machine.toLowerCase()) && directory.isNamed(machine)) await directory.find(machine, use);
}

/**
 * The places in `list`. A tag stands only for machines within reach. A name that is unknown or out of reach fails the
 * whole list, and with a limited reach the two cannot be told apart.
 */
export async function placesWithin(directory: Directory, list: string, use?: HubUse): Promise<ChosenPlace[]> {
  const { reach } = directory;
  // A remote-only agent reaches nothing until its place has been looked up.
  if (reach.unbound) await directory.findPlace(reach.unbound, use);
  const all = await directory.all(use);
  const reached = all.filter(({ id }) => reach.hasMachine(id));
  // The others keep their names, or one of those could pass for the prefix of a machine within reach.
  const machines = all.map((each) => (reached.includes(each) ? each : { ...each, tags: undefined }));
  let places: ChosenPlace[];
  try {
    await refuseInvited(directory, all, list, use);
    places = placesIn(machines, list);
  } catch (error) {
    if (reach.terms.anyMachine) throw error;
    // That error may name other machines. What is wrong with the list itself can be said without them.
    try {
      placesIn(reached, list);
    } catch (own) {
      if (hasCode(own, "InvalidInput")) throw own;
    }
    throw reach.refusal(all);
  }
  for (const { machine, workspaceId } of places)
    if (machine) reach.admit(machine, workspaceId, () => all);
    else reach.requireLocal("This list");
  return places;
}

/** A host may have named itself, and `..` or `.git` must not choose where its files land. */
const PLAIN_NAME = /^[\p{L}\p{N}](?:[\p{L}\p{N}._ -]*[\p{L}\p{N}])?$/u;

/** A name for a folder that is this place's alone. */
function folderOf({ machine, workspaceId }: ChosenPlace): string {
  const { name = "local", id = name } = machine ?? {};
  // No name holds an @, so this is no other machine's folder.
  const suffix = workspaceId === undefined ? "" : `@${workspaceId.replaceAll(/[/\\]/g, "-")}`;
  return (PLAIN_NAME.test(name) ? name : id) + suffix;
}

/** The arguments of one place's call. `input` has been checked against the tool's schema. */
export function inputAt(place: ChosenPlace, { fansOut }: Pick<Tool, "fansOut">, input: object): object {
  return { ...input, ...fansOut?.ownArguments?.(input, folderOf(place)), target: place.target };
}
