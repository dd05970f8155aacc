// The file tools. A result is checked against the disk, or against what the peer finds.
import { deepEqual, equal, ok } from "node:assert/strict";
import { randomInt, randomUUID } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { COMPILER, FEW_SOURCES, logLine, PACKAGES, PYRIGHT, writeLog } from "./inputs.mjs";
import { calling, fed, overSsh, spawnSsh } from "./interfaces.mjs";

const linesIn = (text) => text.split("\n").filter(Boolean);
const RG = `${rgPath} --no-config --hidden`;

export async function* search(stage) {
  const { dir, run } = stage;
  await run("cp", ["-a", FEW_SOURCES, join(dir, "few")]);
  await run("sh", ["-c", 'cp -alT "$0" "$1" || cp -afT "$0" "$1"', PACKAGES, join(dir, "node_modules")]);
  copyFileSync(COMPILER, join(dir, "compiler.js"));

  /** `rowsOf` gives the start of each row that the tool has to have, from the peer's lines. */
  async function row(work, pace, [tool, input], line, rowsOf = (lines) => lines) {
    const expected = linesIn(await overSsh(stage, line).run()).sort();
    ok(expected.length > 0);
    const has = ({ text }) =>
      rowsOf(expected).forEach((start) => ok(`\n${text}`.includes(`\n${start}`), start));
    const peer = overSsh(stage, line, (printed) => deepEqual(linesIn(printed).sort(), expected));
    return { work, against: "rg", pace, peer, ours: calling(tool, input, has) };
  }
  const places = (lines) => lines.map((line) => /^.*?:\d+:/.exec(line)[0]);
  const grep = (work, pace, pattern, path) =>
    row(work, pace, ["GrepFiles", { pattern, path }], `${RG} -nH -M 500 '${pattern}' ${path}`, places);
  const find = (work, pace, pattern, path) =>
    row(work, pace, ["FindFiles", { pattern, path }], `${RG} --files -g '${pattern}' ${path}`);

  yield grep("GrepFiles, 9 files", "quick", "remotePort", "few");
  yield grep("GrepFiles, node_modules", "slow", "createWatchProgram\\(", "node_modules");
  const counting = ["GrepFiles", { pattern: "return", path: "compiler.js", output: "count" }];
  yield row("GrepFiles, a count in 9 MB", "usual", counting, `${RG} -cH return compiler.js`);
  yield find("FindFiles, 9 files", "quick", "*.ts", "few");
  yield find("FindFiles, node_modules", "slow", "*.wasm", "node_modules");
}

export function* read(stage) {
  const [LINES, PAGE] = [2_000_000, 200];
  const source = readFileSync(COMPILER, "utf8").split("\n");
  copyFileSync(COMPILER, join(stage.dir, "compiler.js"));
  writeLog(join(stage.dir, "small.log"), 50);
  writeLog(join(stage.dir, "large.log"), LINES);

  function row(work, pace, path, pick, lineAt) {
    const input = (offset) => ({ path, offset, limit: PAGE });
    const shown = ({ text }, offset) => ok(text.includes(`${offset}\t${lineAt(offset)}\n`));
    const line = (offset) => `tail -n +${offset} ${path} | head -n ${PAGE}`;
    const printed = (text, offset) => ok(text.startsWith(`${lineAt(offset)}\n`));
    const peer = overSsh(stage, line, printed, pick);
    return { work, against: "tail, head", pace, peer, ours: calling("ReadFile", input, shown, pick) };
  }
  const deepIn = (lines) => () => randomInt(Math.round(lines * 0.8), lines - PAGE);
  const sourceAt = (number) => source[number - 1];
  yield row("ReadFile, 4 KB", "quick", "small.log", () => 1, logLine);
  yield row("ReadFile, a page deep in 9 MB", "usual", "compiler.js", deepIn(source.length), sourceAt);
  // Of a file that has changed, the host knows no line's place.
  const afresh = () => (utimesSync(join(stage.dir, "large.log"), new Date(), new Date()), deepIn(LINES)());
  yield row("ReadFile, a page deep in 160 MB", "usual", "large.log", afresh, logLine);
  yield row(
    "ReadFile, another page of it",
    "usual",
    "large.log",
    () => randomInt(LINES * 0.7, LINES * 0.8),
    logLine,
  );
}

export function* write(stage) {
  const source = readFileSync(COMPILER, "utf8");
  for (const [size, pace, text] of [
    ["4 KB", "quick", source.slice(0, 4000)],
    ["9 MB", "usual", source],
  ]) {
    const [path, middle] = [`${text.length}.js`, text.indexOf("\n", text.length / 2) + 1];
    const marked = (mark) => `${text.slice(0, middle)}// ${mark}\n${text.slice(middle)}`;
    let mark;
    const next = () => ({ old: mark, mark: (mark = randomUUID()), content: marked(mark) });
    const holds = (_, { content }) => ok(readFileSync(join(stage.dir, path), "utf8") === content);

    const save = ({ content }) => fed(spawnSsh(stage, `cat > ${join(stage.dir, path)}`), content);
    yield {
      work: `WriteFile, ${size}`,
      against: "cat",
      pace,
      peer: { before: next, run: save, check: holds },
      ours: calling("WriteFile", ({ content }) => ({ path, content }), holds, next),
    };
    yield {
      work: `EditFile, ${size}`,
      against: "sed -i",
      pace,
      peer: overSsh(stage, ({ old, mark }) => `sed -i s/${old}/${mark}/ ${path}`, holds, next),
      ours: calling("EditFile", ({ old, mark }) => ({ path, oldText: old, newText: mark }), holds, next),
    };
  }
}

export async function* trees(stage) {
  const at = (path) => join(stage.dir, path);
  const entriesIn = (path) => readdirSync(at(path), { recursive: true }).length;
  const file = (path = randomUUID()) => (writeFileSync(at(path), path), path);
  const folder = (path = randomUUID()) => stage.run("cp", ["-a", PYRIGHT, at(path)]).then(() => path);

  /** Each try moves what `names` gives from one folder to the next. */
  function moving(work, pace, names, fill) {
    let place = randomUUID();
    mkdirSync(at(place));
    const filled = Promise.all(names.map((name) => fill(`${place}/${name}`))).then(() => entriesIn(place));
    const next = async () => {
      const [entries, from] = [await filled, place];
      mkdirSync(at((place = randomUUID())));
      return { entries, from, to: place };
    };
    const moved = (_, { entries, from, to }) => deepEqual([entriesIn(from), entriesIn(to)], [0, entries]);
    const input = ({ from, to }) => ({
      moves: names.map((name) => ({ from: `${from}/${name}`, to: `${to}/${name}` })),
    });
    const peer = overSsh(stage, ({ from, to }) => `mv ${from}/* ${to}`, moved, next);
    return { work, against: "mv", pace, peer, ours: calling("MoveFiles", input, moved, next) };
  }
  function deleting(work, pace, make) {
    const gone = (_, path) => equal(existsSync(at(path)), false);
    const ours = calling("DeleteFiles", (path) => ({ paths: [path], recursive: true }), gone, make);
    return {
      work,
      against: "rm -r",
      pace,
      peer: overSsh(stage, (path) => `rm -r ${path}`, gone, make),
      ours,
    };
  }
  const many = Array.from({ length: 1000 }, (_, number) => `photo-${number}.jpg`);
  yield moving("MoveFiles, a file", "quick", ["one"], file);
  yield deleting("DeleteFiles, a file", "quick", file);
  yield moving("MoveFiles, a list of 1,000", "once", many, file);
  yield moving("MoveFiles, a package of 5,000 files", "once", ["package"], folder);
  yield deleting("DeleteFiles, that package", "once", folder);
}
