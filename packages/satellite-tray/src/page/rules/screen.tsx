import {
  Asterisk,
  FileLock,
  FolderLock,
  FolderX,
  Globe,
  type LucideIcon,
  Plus,
  Puzzle,
  SquareTerminal,
  Wrench,
} from "lucide-preact";
import type { RenderableProps } from "preact";
import { useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { ApprovalList, Matches, RuleKindView, RuleView } from "../../view/rules.ts";
import type { PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { formatTime, language } from "../language.ts";
import { Button, Dialog } from "../parts/controls.tsx";
import { Badge, Empty, Section, Tag } from "../parts/display.tsx";
import { useReply } from "../parts/use-reply.ts";
import { common } from "../parts/words.ts";
import { setParams, usePlace } from "../router.ts";
import { BlockDialog } from "./block-dialog.tsx";
import { MatchesLine, matchesNothing } from "./matches.tsx";
import { RuleDialog } from "./rule-dialog.tsx";
import { SandboxOffer } from "./sandbox-offer.tsx";
import { words } from "./words.ts";

const LOOK_AGAIN_MS = 10_000;

const TONES = { allow: "good", "needs-approval": "warn", deny: "bad" } as const;
const ICONS: Partial<Record<string, LucideIcon>> = { path: Asterisk, command: SquareTerminal, site: Globe };

const isBlock = ({ kind, decision }: RuleView) => kind === "path" && decision === "deny";
const holdsFor = (rule: RuleView, { id }: PairingView) => rule.holdsFor.some(({ pairing }) => pairing === id);

function iconOf({ kind, place, isGone }: RuleView): LucideIcon {
  if (!place) return ICONS[kind] ?? Wrench;
  if (isGone) return FolderX;
  return place.isFolder ? FolderLock : FileLock;
}

function Limits({ rule, about }: { rule: RuleView; about?: RuleKindView }) {
  const { access, use, expiresAt, pairing, agent, exact } = rule;
  const limits = [
    pairing && (agent === undefined ? words.forNobody : [words.onlyFor, <bdi>{agent}</bdi>]),
    exact && [words.onlyIn, <bdi>{exact.folder}</bdi>],
    access && words.accesses[access],
    use && words.onlyForUse(about?.uses?.[use]?.[language] ?? use),
    expiresAt && words.until(formatTime(expiresAt)),
  ].filter(Boolean);
  return limits.length > 0 ? <small>{limits.map((limit, at) => [at > 0 && " · ", limit])}</small> : null;
}

interface RuleRowProps {
  rule: RuleView;
  about?: RuleKindView;
  matches?: Matches;
  remove: () => unknown;
}

function RuleRow({ rule, about, matches, remove, children }: RenderableProps<RuleRowProps>) {
  const { id, kind, match, decision, allowsEverything, exact, place, isGone } = rule;
  const misses = isBlock(rule) && (isGone || matchesNothing(matches));
  return (
    <li class="row item rule">
      <Badge icon={iconOf(rule)} tone={misses ? "warn" : undefined} />
      <p>
        {place ? (
          <>
            <strong>
              <bdi>{place.name}</bdi>
            </strong>
            <small>
              {words.inside}
              <bdi>{place.inside}</bdi>
            </small>
          </>
        ) : (
          <>
            {exact ? words.exactCommand : about?.label[language]} <code>{match}</code>
          </>
        )}
        <Limits rule={rule} about={about} />
        {isGone && <small class="warning">{words.isGone}</small>}
        {kind === "path" && !place && <MatchesLine matches={matches} protects={decision !== "allow"} />}
        {allowsEverything && <small class="warning">{words.allowsEverything}</small>}
        {children}
      </p>
      <div class="buttons">
        {!isBlock(rule) && <Tag tone={TONES[decision]}>{common.decisions[decision]}</Tag>}
        {misses && (
          <Button small act={() => setParams({ open: "block", replaces: isGone ? id : undefined })}>
            {isGone ? words.pickAgain : words.pickInstead}
          </Button>
        )}
        <Button small label={`${words.remove} ${place?.name ?? match}`} act={remove}>
          {words.remove}
        </Button>
      </div>
    </li>
  );
}

function UnblockDialog({ rule, onClose }: { rule: RuleView; onClose: () => void }) {
  return (
    <Dialog
      title={words.unblockTitle}
      verb={words.unblock}
      look="danger"
      confirm={() => ask("removeRule", rule)}
      onClose={onClose}
    >
      <p>
        <strong>
          <bdi>{rule.place?.name ?? rule.match}</bdi>
        </strong>
        {rule.place && (
          <small>
            {words.inside}
            <bdi>{rule.place.inside}</bdi>
          </small>
        )}
      </p>
      <p>{rule.isGone ? words.unblockGone : words.unblockText}</p>
    </Dialog>
  );
}

function Approvals({ capability, title, approvals }: ApprovalList) {
  if (approvals.length === 0) return null;
  return (
    <Section title={title[language]}>
      <ul class="card list">
        {approvals.map(({ id, agent, name, detail }) => (
          <li key={agent + id} class="row item">
            <Badge icon={Puzzle} />
            <p>
              <strong>
                <bdi>{name}</bdi>
              </strong>
              <small>
                {words.onlyFor}
                <bdi>{agent}</bdi> · <bdi>{detail}</bdi>
              </small>
            </p>
            <div class="buttons">
              <Button small label={`${words.remove} ${name}`} act={() => ask("withdraw", { capability, id })}>
                {words.remove}
              </Button>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function Rules({ rules, ruleKinds, approved, pairings, sandboxProblem }: View) {
  const { params } = usePlace();
  const [unblocking, setUnblocking] = useState<RuleView>();
  const given = JSON.stringify([rules.map(({ id }) => id), pairings.map(({ workspaces }) => workspaces)]);
  const { reply: matches } = useReply("ruleMatches", {}, { everyMs: LOOK_AGAIN_MS, given });
  const [blocks, others] = [rules.filter(isBlock), rules.filter((rule) => !isBlock(rule))];
  /** Those whose commands no block holds back. */
  const unbound = pairings.filter(
    (pairing) =>
      pairing.mode !== "read-only" &&
      (pairing.mode !== "sandbox" || sandboxProblem !== undefined) &&
      blocks.some((rule) => holdsFor(rule, pairing)),
  );
  const runsPastBlocks = (rule: RuleView) =>
    rule.kind === "command" &&
    rule.decision === "allow" &&
    unbound.some((pairing) => holdsFor(rule, pairing));
  const rowOf = (rule: RuleView) => (
    <RuleRow
      key={rule.id}
      rule={rule}
      about={ruleKinds.find(({ kind }) => kind === rule.kind)}
      matches={matches?.[rule.id]}
      remove={() => (isBlock(rule) ? setUnblocking(rule) : ask("removeRule", rule))}
    >
      {runsPastBlocks(rule) && <small class="warning">{words.runsPastBlocks}</small>}
    </RuleRow>
  );
  const close = () => setParams({ open: undefined, replaces: undefined });
  return (
    <>
      <p class="lead">{words.lead}</p>
      <Section
        title={words.blocked}
        action={
          <Button look="primary" icon={FolderLock} act={() => setParams({ open: "block" })}>
            {words.blockFolder}
          </Button>
        }
      >
        {blocks.length === 0 ? (
          <Empty icon={FolderLock} title={words.noBlocks}>
            {words.noBlocksText}
          </Empty>
        ) : (
          <ul class="card list">{blocks.map(rowOf)}</ul>
        )}
        {unbound.map((pairing) => (
          <div key={pairing.id} class="row caution offer">
            <SandboxOffer pairing={pairing}>
              <strong>{words.commandsIgnore}</strong> <bdi>{pairing.name}</bdi>
              {pairing.mode === "full" ? words.runsUnasked : words.runsAllowed}
            </SandboxOffer>
          </div>
        ))}
      </Section>
      <Section
        title={words.others}
        action={
          <Button icon={Plus} act={() => setParams({ open: "rule" })}>
            {words.addRule}
          </Button>
        }
      >
        {others.length === 0 ? (
          <div class="card">
            <small>{words.noOthers}</small>
          </div>
        ) : (
          <ul class="card list">{others.map(rowOf)}</ul>
        )}
      </Section>
      {approved.map((list) => (
        <Approvals key={list.capability} {...list} />
      ))}
      {params.get("open") === "block" && (
        <BlockDialog replaces={rules.find(({ id }) => id === params.get("replaces"))} onClose={close} />
      )}
      {unblocking && <UnblockDialog rule={unblocking} onClose={() => setUnblocking(undefined)} />}
      {params.get("open") === "rule" && (
        <RuleDialog pairings={pairings} ruleKinds={ruleKinds} onClose={close} />
      )}
    </>
  );
}
