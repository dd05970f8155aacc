import { resolve } from "node:path";
import { ToolHostError } from "@tool-host/protocol";
import type { GivenArguments, Launcher } from "../clients/client.ts";

const namesIn = (list = "") => list.split(/\s+/).filter(Boolean);

/** A prompt may begin with a dash too, as a list does. */
const isFlag = (word: string) => /^--?[^\s-]/.test(word);

/** Sorts what the person typed after `--`, and refuses all that the client's list does not name. */
export function sortArguments({ title, allowed }: Launcher, typed: string[]): GivenArguments {
  const [commands, switches, paths, settings] = [
    allowed.commands,
    allowed.switches,
    allowed.paths,
    allowed.settings,
  ].map(namesIn) as [string[], string[], string[], string[]];
  const valued = [...namesIn(allowed.values), ...paths, ...settings];
  const given: GivenArguments = { settings: [], rest: [] };
  const refusal = (word: string, advice: string) =>
    new ToolHostError(
      "InvalidInput",
      `launch does not pass ${word} on to ${title}, since it could make the session work on this machine. ${advice}`,
    );
  const left = [...typed];
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    if (!isFlag(word)) {
      if (!commands.includes(word) && !allowed.takesWord(word, given.rest))
        throw refusal(word, `Leave it out. If it is a prompt, see the examples in tool-host launch --help.`);
      given.rest.push(word);
      continue;
    }
    const [, flag = word, joined] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    if (switches.includes(flag)) {
      given.rest.push(word);
      continue;
    }
    if (!valued.includes(flag))
      throw refusal(
        flag,
        `Leave it out. These are passed on: ${[...commands, ...switches, ...valued].join(" ")}`,
      );
    const value = joined ?? left.shift();
    if (value === undefined || isFlag(value))
      throw new ToolHostError("InvalidInput", `${flag} needs a value after it.`);
    if (settings.includes(flag)) given.settings.push([flag, value]);
    // The client starts in another folder than the person is in.
    else given.rest.push(flag, paths.includes(flag) ? resolve(value) : value);
  }
  return given;
}
