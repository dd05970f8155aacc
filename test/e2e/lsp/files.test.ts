import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { SERVERS_ON_PATH } from "../../rig/lsp.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

const SLOW = { timeout: 120_000 };
const SETTINGS = {
  compilerOptions: { strict: true, lib: ["es5"], types: [], module: "preserve", resolveJsonModule: true },
};

async function served(files, mode = "workspace") {
  const all = { "tsconfig.json": JSON.stringify(SETTINGS), ...files };
  const rig = await pair({ files: all, mode, config: SERVERS_ON_PATH, approver: "agent" });
  const talk = await rig.connect({ onApproval: () => true });
  const ask = async (operation, filePath, line?, character?) =>
    (await talk.call("LSP", { operation, filePath, line, character })).text;
  return { ...rig, talk, ask };
}

test("diagnostics follow imported JSON, a linked folder and an edited package", SLOW, async () => {
  const elsewhere = scratch({ "b.ts": "export const b = 1;" });
  const { dir, ask } = await served({
    "data.json": '{ "a": 1 }',
    "node_modules/c/index.d.ts": "export const c: number;",
    "main.ts": `import { a } from "./data.json";\nimport { b } from "./linked/b";\nimport { c } from "c";
export const all: number[] = [\na,\nb,\nc];\n`,
  });
  symlinkSync(elsewhere, join(dir, "linked"));
  const wrongLines = async () => (await ask("diagnostics", "main.ts")).match(/(?<=^main\.ts:)\d+/gm)?.join();
  expect(await wrongLines()).toBeUndefined();
  writeFiles(dir, { "data.json": '{ "a": "" }' });
  expect(await wrongLines()).toBe("5");
  writeFiles(elsewhere, { "b.ts": 'export const b = "";' });
  expect(await wrongLines()).toBe("5,6");
  writeFiles(dir, { "node_modules/c/index.d.ts": "export const c: string;" });
  expect(await wrongLines()).toBe("5,6,7");
});

const VAULT = {
  "vault/key.ts": 'export const key = "opensesame";\n',
  "use.ts": 'import { key } from "./vault/key";\nconst copy = key;\nexport const wrong: "plain" = copy;\n',
  "vault/key.py": "from typing import Final\nKEY: Final = 'opensesame'\n",
  "use.py": "from vault.key import KEY\nwrong: int = KEY\n",
};

test("a text in a denied file is not shown as the type of something else", SLOW, async () => {
  const { host, ask } = await served(VAULT);
  await host.ok("policy", "path", "vault", "deny");
  expect(await ask("hover", "use.ts", 2, 7)).toContain('const copy: "[hidden]"');
  expect(await ask("diagnostics", "use.ts")).toContain(`'"[hidden]"' is not assignable to type '"plain"'`);
  expect(await ask("diagnostics", "use.py")).toContain("Literal['[hidden]']");
});

test("a server in the sandbox is not sent a denied file that changes", SLOW, async (context) => {
  needs(context, "bwrap");
  const { dir, host, ask, talk } = await served(VAULT, "sandbox");
  await host.ok(
    "config",
    "set",
    "lsp.ts",
    `/bin/sh -c "tee /tmp/heard | typescript-language-server --stdio"`,
  );
  await host.ok("policy", "path", "vault", "deny");
  expect(await ask("diagnostics", "use.ts")).toContain("Cannot find module");
  writeFiles(dir, { "vault/key.ts": "export const key = 'hidden-change';", "open.ts": "'open-change';" });
  await ask("diagnostics", "use.ts");
  const heard = await talk.call("Exec", { command: "grep -ao '[a-z]*-change' /tmp/heard", ...TO_THE_END });
  expect(heard.data.output).toBe("open-change\n");
});
