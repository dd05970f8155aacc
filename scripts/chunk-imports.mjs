// As a script, a chunk reaches each name that it imports through two getters, at every use, in case its value has
// changed. Nearly none can, and those are read once instead.
import { basename } from "node:path";
import { transform } from "esbuild";

const IMPORT = /^import \{([^}]*)\} from "\.\/([^"]+)";/gm;
const EXPORTS = /^export \{([^}]*)\};/m;
const DECLARATION = /^(?:var|(?:async )?function\*?) ([\w$]+)(?: = |\()/gm;

/** `a, b as c` gives `[["a", "a"], ["b", "c"]]`. */
const pairsIn = (list = "") =>
  [...list.matchAll(/([\w$]+)(?: as ([\w$]+))?/g)].map(([, name, alias = name]) => [name, alias]);

/** The exports that have their last value once the chunk has loaded. esbuild tells: it objects to assigning a constant. */
async function constantsOf(text) {
  const declared = new Set(Array.from(text.matchAll(DECLARATION), ([, name]) => name));
  const exported = new Map(pairsIn(EXPORTS.exec(text)?.[1]).filter(([name]) => declared.has(name)));
  const asConstants = text.replace(DECLARATION, (start, name) => {
    if (!exported.has(name)) return start;
    if (start.startsWith("var")) return `const ${name} = `;
    return `const ${name} = 0; ${start.slice(0, -1)}$renamed(`;
  });
  const options = { logLevel: "silent", logOverride: { "assign-to-constant": "error" } };
  return transform(asConstants, options).then(
    () => new Set(exported.values()),
    () => new Set(),
  );
}

/** Takes and gives esbuild's output files, as ES modules. They import each other in no cycle. */
export async function bindConstantImports(chunks) {
  const constants = new Map(
    await Promise.all(chunks.map(async ({ path, text }) => [basename(path), await constantsOf(text)])),
  );
  const bind = (statement, list, file) => {
    const pairs = pairsIn(list);
    if (!pairs.every(([name]) => constants.get(file)?.has(name))) return statement;
    return `const { ${pairs.map((pair) => pair.join(": ")).join(", ")} } = require("./${file}");`;
  };
  return chunks.map(({ path, text }) => ({ path, text: text.replace(IMPORT, bind) }));
}
