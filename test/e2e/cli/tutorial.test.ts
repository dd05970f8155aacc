import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { stopRunningHub } from "@tool-host/platform";
import { expect, test } from "vitest";
import { CLI, Machine } from "../../rig/machine.ts";
import { textOf } from "../../rig/recipe.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

// Follows docs/quick-start.md as a reader does, on two real terminals. A `sh` block is typed, and a `text` block is
// what must then be shown, in the terminal that the page last named in bold.

const STEP = /\*\*(agent|owner)'s terminal\*\*|press (Ctrl-C)|```sh\n(.*?)```|```text\n(.*?)```/gs;
const PROMPT = /READY (\d+)>$/gm;
const WAIT = { timeout: 30_000 };

/** A `…` stands for part of a line, or on a line of its own for any number of lines. Lines and columns may be padded. */
function patternOf(output: string): RegExp {
  const linePattern = (line: string) =>
    line
      .replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")
      .replaceAll("…", ".*")
      .replace(/ {2,}/g, " +");
  const lines = output.trimEnd().split("\n");
  const source = lines.map((line) => (line === "…" ? "(?:.*\n)*?" : ` *${linePattern(line)}(?:\n|$)`));
  return new RegExp(`^${source.join("")}`, "m");
}

function openTerminal(machine: Machine) {
  const { pty, shown } = atTerminal(machine, `PS1='READY $?>\\n' exec bash --norc --noediting`);
  const screen = () => stripVTControlCharacters(shown()).replaceAll("\r", "");
  const statuses = () => [...screen().matchAll(PROMPT)].map(([, status]) => Number(status));
  let [typed, seen] = [0, 0];

  /** Waits until every command that was typed has ended, and succeeded. */
  async function finished() {
    await expect.poll(statuses, WAIT).toHaveLength(typed + 1);
    expect(statuses().filter(Boolean), screen()).toEqual([]);
  }

  async function waitFor(output: string) {
    await expect.poll(() => screen().slice(seen), WAIT).toMatch(patternOf(output));
    return patternOf(output).exec(screen().slice(seen));
  }

  return {
    screen,
    finished,
    interrupt: () => pty.write("\x03"),
    async type(line: string) {
      await finished();
      [typed, seen] = [typed + 1, screen().length];
      pty.write(`${line}\r`);
    },
    /** Where the output shows a question with its answer, that answer is typed. */
    async shows(output: string) {
      const [, question, answer] = /^(.*\[y\/N[\w/]*\] )(\w)$/ms.exec(output) ?? [];
      if (question !== undefined) {
        await waitFor(`${question}…`);
        pty.write(`${answer}\r`);
      }
      const found = await waitFor(output);
      seen += found.index + found[0].length;
    },
  };
}

test("the quick start's commands print what it shows", { timeout: 180_000 }, async () => {
  const bin = scratch({ "tool-host": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  chmodSync(join(bin, "tool-host"), 0o755);
  const computer = new Machine(afterTest, { PATH: bin + delimiter + process.env.PATH });
  const tour = join(computer.env.HOME, "tour");

  // A hub comes back on its last port. So this keeps the tour off the default one, which a real hub may have.
  const env = { TOOL_HOST_HOME: join(tour, "agent") };
  await computer.start(["hub", "--port", "0"], { env }).says(/The hub listens/);
  await stopRunningHub(env.TOOL_HOST_HOME);
  afterTest(() => stopRunningHub(env.TOOL_HOST_HOME));

  const terminals = { agent: openTerminal(computer), owner: openTerminal(computer) };
  const link = () => /^ {2}(http:\S+)$/m.exec(terminals.agent.screen())[1];
  let terminal;
  for (const [, name, interrupt, commands, output] of textOf("quick-start.md").matchAll(STEP)) {
    if (name) terminal = terminals[name];
    // A command's output shows before its call has ended, and stopping the host then would cut the call short.
    else if (interrupt) await terminals.agent.finished().then(terminal.interrupt);
    else if (output) await terminal.shows(output);
    else
      for (const line of commands.trimEnd().split("\n")) await terminal.type(line.replace("THE LINK", link));
  }
  await Promise.all([terminals.agent.finished(), terminals.owner.finished()]);
  expect(existsSync(tour)).toBe(false);
});
