import { hash } from "node:crypto";
import { basename, dirname, relative } from "node:path";
import { effectKinds } from "@tool-host/capabilities";
import { holdsFor, isBlock, isLive, isWithin, look, type Rule, ruleWarning } from "@tool-host/core";
import {
  blockOf,
  blockOver,
  checkRule,
  choosePairing,
  endedByRule,
  hasFollowed,
  type HostState,
  imposeRule,
  isGone,
  matchesOf,
  removeRule,
  withdrawApproval,
} from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import type { ActionsOf, RequestsOf } from "../view/common.ts";
import type { Matches, RULE_REQUESTS, RuleKindView, RuleReplies, RuleView } from "../view/rules.ts";
import { listToBlock, outermostShared } from "./block-picker.ts";

type Requests = RequestsOf<typeof RULE_REQUESTS>;

export const RULE_KINDS: RuleKindView[] = [
  { kind: "command", label: { en: "Commands that begin with", zh: "命令开头为" }, example: "git status" },
  { kind: "path", label: { en: "Files that match", zh: "文件匹配" }, example: "private/**" },
  { kind: "tool", label: { en: "The tool", zh: "工具" } },
  { kind: "group", label: { en: "Tools in the group", zh: "工具组" } },
  ...effectKinds.flatMap(({ kind, rules }) =>
    rules ? { kind, label: rules.label, example: rules.example, uses: rules.uses } : [],
  ),
];

/** One that has followed its folder is listed only where that is now. */
const liveRules = (state: HostState) =>
  state.rules().filter((rule) => isLive(rule, Date.now()) && !hasFollowed(state, rule));

const idOf = (rule: Rule) => hash("sha256", JSON.stringify({ ...rule, formerRoots: undefined })).slice(0, 16);

/** From its shared folder's name on, if it lies in one. */
function shortPath(state: HostState, path: string): string {
  const root = outermostShared(state).find((each) => isWithin(each, path) && each !== dirname(each));
  return root === undefined ? path : relative(dirname(root), path);
}

export function listRules(state: HostState): RuleView[] {
  const pairings = state.livePairings();
  const shared = pairings.flatMap(({ pairingId, workspaces }) =>
    workspaces.map(({ id, path }) => ({ pairingId, id, block: blockOver(state, pairingId, path) })),
  );
  return liveRules(state).map((rule) => {
    const { match, literal } = rule;
    return {
      ...rule,
      formerRoots: undefined,
      id: idOf(rule),
      raw: match,
      agent: state.agentOf(rule.pairing),
      allowsEverything: ruleWarning(rule) !== undefined,
      place: literal
        ? { name: basename(match) || match, inside: dirname(match), isFolder: look(match)?.isFile() !== true }
        : undefined,
      isGone: isBlock(rule) && isGone(rule),
      holdsFor: pairings
        .filter(({ pairingId }) => holdsFor(rule, pairingId))
        .map(({ pairingId, agent }) => ({
          pairing: agent.id,
          blocksWhole: shared.flatMap((each) =>
            each.pairingId === pairingId && each.block === rule ? each.id : [],
          ),
        })),
    };
  });
}

async function matchesView(state: HostState, rule: Rule): Promise<Matches> {
  const { found, count, isPartial } = await matchesOf(state, rule);
  return { paths: found.map(({ path }) => shortPath(state, path)), count, isPartial };
}

function typedRule(state: HostState, { pairing, ...rule }: Requests["addRule"]): Rule {
  if (!RULE_KINDS.some(({ kind, example }) => kind === rule.kind && example !== undefined))
    throw new ToolHostError("InvalidInput", "The window adds no such rules. Use tool-host policy.");
  return { ...rule, pairing: pairing && choosePairing(state.livePairings(), pairing).pairingId };
}

const pickedRules = ({ paths, replaces }: Requests["block"]) =>
  paths.map((path) => blockOf(path, { pairing: replaces?.pairing, access: replaces?.access }));

export const ruleActions = (state: HostState): ActionsOf<typeof RULE_REQUESTS, RuleReplies> => ({
  addRule: (request) => imposeRule(state, typedRule(state, request)),
  async previewRule(request) {
    const rule = checkRule(state, typedRule(state, request));
    const [matches, ends] = await Promise.all([
      rule.kind === "path" ? matchesView(state, rule) : undefined,
      endedByRule(state, rule),
    ]);
    return { matches, ends };
  },
  removeRule: ({ raw, ...key }) => removeRule(state, { ...key, match: raw }),
  async ruleMatches() {
    const typed = liveRules(state).filter(({ kind, literal }) => kind === "path" && !literal);
    const entries = typed.map(async (rule) => [idOf(rule), await matchesView(state, rule)] as const);
    return Object.fromEntries(await Promise.all(entries));
  },
  listToBlock: ({ raw, search }) => listToBlock(state, raw, search),
  async block(request) {
    const [rules, { replaces }] = [pickedRules(request), request];
    for (const rule of rules) await imposeRule(state, rule);
    if (replaces && !rules.some(({ match }) => match === replaces.raw))
      await removeRule(state, { ...replaces, match: replaces.raw });
  },
  async endedByBlock(request) {
    const ends = await Promise.all(pickedRules(request).map((rule) => endedByRule(state, rule)));
    return [...new Map(ends.flat().map((each) => [JSON.stringify(each), each])).values()];
  },
  withdraw: ({ capability, id }) => withdrawApproval(state, capability, id),
});
