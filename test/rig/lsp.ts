import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../node_modules/.bin", import.meta.url));

export const SERVERS_ON_PATH = { "env.set.PATH": [BIN, process.env.PATH].join(delimiter) };
export const PYRIGHT = `'${join(BIN, "pyright-langserver")}' --stdio`;
export const WAYWARD = `node '${fileURLToPath(new URL("./wayward-server.mjs", import.meta.url))}'`;

/** A value for `lsp.EXTENSION` that adds each run's process id to the file `pids`. */
export const recordingPid = (command: string) => `/bin/sh -c "echo $$ >> pids; exec ${command}"`;

export const TYPESCRIPT_PROJECT = {
  "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
  "shapes.ts": `export interface Shape { area(): number }
export class Square implements Shape {
  area() { return 1; }
}
export function unit(): number {
  return 1;
}
`,
  "main.ts": 'import { unit } from "./shapes";\nexport function label(): string {\n  return unit();\n}\n',
  "größe 1.ts":
    '\uFEFFimport { unit } from "./shapes";\r\nexport const size = "😀😀😀😀😀😀😀 größe 大小" + unit();\r\n',
  "limit.ts": "export const limit = 1;\n",
};

export const PYTHON_PROJECT = {
  "shapes.py": "def unit() -> int:\n    return 1\n",
  "main.py": 'from shapes import unit\r\n_ = "😀😀"; name: str = unit()\r\n',
  "other.py": "import shapes\nshapes.unit()\n",
};
