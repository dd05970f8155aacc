// Every feature through every interface, beside the plain way to do the same. Linux only; it needs openssh-server and git.
// `--only search,jobs` runs some parts, and `--via library,cli` some interfaces.
import { commands, jobs } from "./features/commands.mjs";
import { read, search, trees, write } from "./features/files.mjs";
import { forward } from "./features/forward.mjs";
import { INTERFACES, start, withInterfaces } from "./features/interfaces.mjs";
import { lsp } from "./features/lsp.mjs";
import { undo } from "./features/undo.mjs";
import { readFlags, usage } from "./flags.mjs";
import { alternate, formatMs } from "./versus/measure.mjs";
import { withStage } from "./versus/stage.mjs";

/** Each yields rows: `{ work, against, pace, peer, ours }`. `ours(via, name)` gives an interface's side, if it has one. */
const PARTS = { start, search, read, write, trees, commands, jobs, lsp, forward, undo };

const PACES = {
  many: { rounds: 10, burst: 20, warmUp: 5 },
  quick: { rounds: 5, burst: 4, warmUp: 3 },
  usual: { rounds: 5, warmUp: 1 },
  slow: { rounds: 3 },
  once: { rounds: 1 },
};

const flags = readFlags({ parts: Object.keys(PARTS), more: { via: { type: "string" } } });
const columns = Object.keys(INTERFACES);
const chosen = flags.via?.split(",") ?? columns;
if (chosen.some((name) => !columns.includes(name))) usage(`--via takes some of ${columns.join(",")}`);

async function measure({ pace = "usual", peer, ours }, interfaces) {
  const all = Object.entries(interfaces).map(([name, via]) => [name, ours(via, name)]);
  const sides = { ...Object.fromEntries(all.filter(([, side]) => side)), peer };
  if (!sides.cli || (pace !== "quick" && pace !== "usual")) return alternate(sides, PACES[pace]);
  // Each of its tries starts a process, so it gets fewer.
  const { cli, ...running } = sides;
  return { ...(await alternate(running, PACES[pace])), ...(await alternate({ cli }, PACES.slow)) };
}

const print = (cells) => console.log(`| ${cells.join(" | ")} |`);

print(["Work", ...columns.map((name) => INTERFACES[name].title), "Peer"]);
print(Array(columns.length + 2).fill("---"));
for (const part of flags.only) {
  // A stage for each, so that a part's figures are the same without the others.
  await withStage({}, (stage) =>
    withInterfaces(stage, chosen, async (interfaces) => {
      for await (const row of PARTS[part](stage, interfaces)) {
        const times = await measure(row, interfaces);
        const cell = (name) => (times[name] ? formatMs(times[name].median) : "");
        print([row.work, ...columns.map(cell), `${row.against}: ${cell("peer")}`]);
      }
    }),
  );
}
