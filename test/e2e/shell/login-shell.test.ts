import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { pair } from "../../rig/pair.ts";
import { mayUse, needs } from "../../rig/programs.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const START_UP = `
export NVM_DIR=~/.nvm API_TOKEN=hidden-1
. $NVM_DIR/nvm.sh
greet() { echo "hello $1" hidden-2 | cut -d' ' -f1,2; }
alias hi='greet you'
ls() { echo replaced; }
export BUILD=/nowhere
clean() { echo "would remove $BUILD/*"; }
echo Welcome
`;

function homeWith(more = "") {
  return scratch({
    ".bash_profile": ". ~/.bashrc",
    ".bashrc": START_UP + more,
    ".zshrc": START_UP + more,
    ".nvm/nvm.sh": 'nvm() { export CHOSEN="$2"; }',
  });
}

const wayIn = (text: string) => /secrets from it: (.*) '\w+ …'/.exec(text)[1];
const setupIn = (text: string) => /needs it with: (.*)\]/.exec(text)[1];

onBothTargets((open) => {
  test.for(["bash", "zsh"])(
    "what a command misses of %s is named, with a way that works",
    async (shell, context) => {
      const { call } = await open({
        files: { a: "" },
        env: { HOME: homeWith(), SHELL: needs(context, shell) },
      });
      const run = async (command: string) => (await call("Exec", { command })).text;
      const nvm = 'nvm use 22; echo "chose $CHOSEN"';
      expect(await run(`${setupIn(await run(nvm))} ${nvm}`)).toBe("chose 22\n[Exit code 0.]");
      for (const command of ["greet you", "hi"]) {
        const text = await run(command);
        expect(text).not.toContain("hidden-");
        expect(await run(`${wayIn(text)} '${command}'`)).toBe("hello you\n[Exit code 0.]");
      }
      const way = wayIn(await run("echo 'bash: 行 1: clean: 未找到命令'; exit 127"));
      expect(await run(`${way} 'set; env'`)).not.toContain("hidden-1");
      const stopped = await run(`${way} clean`);
      expect(stopped).toContain("do not get BUILD");
      expect(stopped).not.toContain("would remove");
      for (const command of ['echo "[$API_TOKEN]"', "echo KeyError: API_TOKEN; exit 1"]) {
        const text = await run(command);
        expect(text).toMatch(/do not get API_TOKEN .*env\.pass/);
        expect(text).not.toContain("hidden-");
      }
      // A rule that allows `ls` allows the program.
      expect(await run("ls")).toBe("a\n[Exit code 0.]");
      for (const command of ["no-such-thing", "echo $HOME $PWD $UNSET", "API_TOKEN=1; echo $API_TOKEN"])
        expect(await run(command)).not.toContain("login shell");
    },
  );

  test.for(["on the PATH", "elsewhere"])(
    "micromamba %s is activated as the result says",
    async (where, context) => {
      const [program, home] = [mayUse(context, "micromamba"), homeWith()];
      const root = `${home}/mamba`;
      writeFiles(root, { "envs/x/conda-meta/history": "" });
      const init = ["shell", "init", "--shell", "bash", "--root-prefix", root];
      execFileSync(program, init, { env: { HOME: home, PATH: "/usr/bin:/bin" } });
      const path = where === "elsewhere" ? "/usr/bin:/bin" : `${dirname(program)}:$PATH`;
      writeFiles(home, { ".bash_profile": `. ~/.bashrc; PATH=${path}` });
      const { call } = await open({ env: { HOME: home, SHELL: "/bin/bash" } });
      const command = "micromamba activate x && echo $CONDA_PREFIX";
      const { text } = await call("Exec", { command });
      const again = await call("Exec", { command: `${setupIn(text)} ${command}` });
      expect(again.text).toBe(`${root}/envs/x\n[Exit code 0.]`);
    },
  );
});

test("in the sandbox, the way that is named works once the owner lets it out", async (context) => {
  needs(context, "bwrap");
  const rig = await pair({ mode: "sandbox", env: { HOME: homeWith(), SHELL: "/bin/bash" } });
  const talk = await rig.connect();
  const run = async (command: string, more = {}) =>
    (await talk.call("Exec", { command, ...TO_THE_END, ...more })).text;
  const [greeting, nvm] = [await run("greet you"), await run("nvm use 22")];
  for (const text of [greeting, nvm]) expect(text).toContain("pass unsandboxed");
  const lines = {
    "hello you": `${wayIn(greeting)} 'greet you'`,
    22: `${setupIn(nvm)} nvm use 22; echo $CHOSEN`,
  };
  for (const [printed, line] of Object.entries(lines)) {
    expect(await run(line)).not.toMatch(/hello you|^22$|login shell|needs it with/m);
    const [text] = await Promise.all([run(line, { unsandboxed: true }), rig.answer(true)]);
    expect(text).toBe(`${printed}\n[Exit code 0.]`);
  }
});
