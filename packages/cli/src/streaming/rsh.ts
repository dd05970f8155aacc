// `exec --rsh`: ssh's way with arguments, for programs that take another in its place.
import { ToolHostError } from "@tool-host/protocol";

const refused = (why: string) => new ToolHostError("InvalidInput", `exec --rsh ${why}`);

/** git passes these on to an ssh, and each only asks for something that it can do without. */
const NEEDLESS = /^(SendEnv|BatchMode)[= ]/i;

/** Options come before the place. All after it is one line for the shell there, with a space between the words. */
export function rshCall(words: readonly string[]): { place: string; line: string } {
  const rest = [...words];
  for (let word; (word = rest[0])?.startsWith("-") && rest.shift() !== "--";) {
    const value = word === "-o" ? rest.shift() : word.replace(/^-o/, "");
    if (word === "-l")
      throw refused("takes no user, since commands run as the machine's owner. Leave out USER@.");
    if (!/^-[46Tqx]+$/.test(word) && !NEEDLESS.test(value ?? ""))
      throw refused(`does not take ssh's ${word}.`);
  }
  const [place, ...command] = rest;
  if (command[0] === "--") command.shift();
  if (place === undefined || command.length === 0) throw refused("needs a place, and then a command.");
  if (/[@,]/.test(place))
    throw refused("takes one machine, and no user: commands run as the machine's owner.");
  // rsync and git would take a slash for the start of a path.
  return { place: place.replace("+", "/"), line: command.join(" ") };
}
