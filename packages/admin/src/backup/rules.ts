import { describeRule, isLive, loadGlobsBelow, prefixProblem, prefixWords, type Rule } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { expandOn, isAbsoluteOn, type PathMap, pathsOf, type System } from "./path-map.ts";

// The owner's rules on the new machine. Whatever a rule restricted before, it restricts wherever that has gone,
// and none allows what it did not allow before.

const slashed = (glob: string) => glob.replaceAll("\\", "/").replace(/(?<=.)\/+$/, "");

const ignoresCase = ({ platform }: System) => platform === "win32" || platform === "darwin";

const cannotMove = (rule: Rule, why: string) =>
  new ToolHostError(
    "InvalidInput",
    `Nothing was imported, since the rule "${describeRule(rule)}" would not hold here. ${why} Choose another folder with --map, or change the rule and export again.`,
  );

/** The full globs that `match` stands for. One that matches at any depth has no place of its own. */
function anchored(side: System, match: string, workspaces: string[]): string[] {
  const glob = slashed(expandOn(side, match.trim()));
  if (isAbsoluteOn(side, glob)) return [glob];
  if (glob.startsWith("**/") || (!glob.includes("/") && ![".", "..", "**"].includes(glob))) return [];
  return workspaces.map((root) => slashed(pathsOf(side).join(root, glob)));
}

function remapCommand(rule: Rule, map: PathMap, notes: string[]): Rule {
  const words = prefixWords(rule.match).map((word) => map.word(word));
  const match = words
    .map((word) => (map.old.platform === map.here.platform ? word : slashed(word)))
    .join(" ");
  const problem = words.some((word) => word.includes(" "))
    ? "A path in a prefix can hold no space."
    : prefixProblem(match);
  if (problem === undefined) return { ...rule, match };
  if (rule.decision !== "allow" || prefixProblem(rule.match) !== undefined) throw cannotMove(rule, problem);
  notes.push(`The rule "${describeRule(rule)}" keeps its old path. ${problem}`);
  return rule;
}

/** `workspaces` are the shared folders on the old machine, and `home` is the state folder here. */
export async function remapRules(rules: Rule[], workspaces: string[], map: PathMap, home: string) {
  const { globsBelow } = await loadGlobsBelow();
  const notes: string[] = [];
  const mappedRoots = workspaces.map((root) => map.path(root));
  const below = (side: System, glob: string, folder: string) =>
    globsBelow(glob, slashed(folder), ignoresCase(side));

  const covers = (globs: string[], place: string) =>
    globs.some((glob) => glob === slashed(place) || below(map.old, glob, place).includes(""));

  /** A place that the globs `now` cover, and whose origin those `before` did not. No rule opens the state folder. */
  const newlyCovered = (before: string[], now: string[]) =>
    now
      .flatMap((glob) => [
        glob,
        ...map.pairs
          .filter(({ to }) => to !== home)
          .flatMap(({ to }) => below(map.here, glob, to).map((rest) => slashed(`${to}/${rest}`))),
      ])
      .find((place) => !map.origins(place).some((origin) => covers(before, origin)));

  const noteForeign = (rule: Rule) =>
    notes.push(
      `The rule "${describeRule(rule)}" names a path of the old system, and matches nothing here. Import again with a --map for it.`,
    );

  /** Parts of a blocked folder may have gone other ways than the folder. */
  const remapBlock = (rule: Rule): Rule[] => {
    const match = map.path(rule.match);
    if (!map.isLocal(match)) noteForeign(rule);
    const holds = (side: System, folder: string, path: string) =>
      `${path}${pathsOf(side).sep}`.startsWith(folder + pathsOf(side).sep);
    const parts = map.pairs.filter(
      ({ from, to }) => holds(map.old, rule.match, from) && !holds(map.here, match, to),
    );
    return [match, ...parts.map(({ to }) => to)].map((each) => ({ ...rule, match: each }));
  };

  const remapPath = (given: Rule): Rule[] => {
    const { formerRoots } = given;
    const rule = formerRoots ? { ...given, formerRoots: formerRoots.map((root) => map.path(root)) } : given;
    if (rule.literal && rule.decision !== "allow") return remapBlock(rule);
    const mapped = map.path(slashed(rule.match.trim()));
    const moved = mapped === slashed(rule.match.trim()) ? rule : { ...rule, match: slashed(mapped) };
    const [before, now] = [
      anchored(map.old, rule.match, workspaces),
      anchored(map.here, moved.match, mappedRoots),
    ];
    const leavesWorkspace = map.isLocal(map.full(mapped)) || slashed(mapped).split("/").includes("..");
    const opened = rule.decision === "allow" && leavesWorkspace ? newlyCovered(before, now) : undefined;
    if (opened !== undefined) {
      notes.push(
        `The rule "${describeRule(rule)}" was left out, since here it would also allow ${opened}. If you want that, set it again.`,
      );
      return [];
    }
    const added: string[] = [];
    for (const { from, to } of map.pairs)
      for (const rest of before.flatMap((glob) => below(map.old, glob, from))) {
        const wanted = slashed(pathsOf(map.here).join(to, rest));
        // A longer prefix has taken that place elsewhere.
        if (slashed(map.path(`${from}/${rest}`)) !== wanted) continue;
        const isCovered = [...now, ...added].some((glob) =>
          below(map.here, glob, to).some((other) => other === "" || other === rest),
        );
        const isNew = !isCovered && rule.decision !== "allow";
        if ((isNew || (moved !== rule && moved.match === wanted)) && /[*?{]/.test(to))
          throw cannotMove(rule, `${to} holds a character that is a wildcard in rules.`);
        if (isNew) added.push(wanted);
      }
    // A relative rule may lead out of its workspace, to a place that has not gone the same way.
    if (rule.decision !== "allow" && moved === rule)
      for (const glob of before.map((each) => slashed(map.path(each))))
        if (map.isLocal(glob) && ![...now, ...added].includes(glob)) added.push(glob);
    for (const match of added)
      notes.push(
        `Added the rule "${describeRule({ ...rule, match })}", since "${rule.match}" covered that before.`,
      );
    if (isAbsoluteOn(map.old, slashed(rule.match)) && !map.isLocal(moved.match)) noteForeign(rule);
    return [moved, ...added.map((match) => ({ ...rule, match }))];
  };

  // What the owner allowed with one click was about a folder of the old machine.
  const lasting = rules.filter((rule) => !rule.exact);
  for (const rule of rules.filter((each) => each.exact && isLive(each, Date.now())))
    notes.push(`The rule "${describeRule(rule)}" was left out, since it was an answer on the old machine.`);
  const remapped = lasting.flatMap((rule) =>
    rule.kind === "path" ? remapPath(rule) : rule.kind === "command" ? remapCommand(rule, map, notes) : rule,
  );
  return { rules: remapped, notes };
}
