import { useState } from "preact/hooks";
import type { ApprovalList, Decision, Phrase, RuleView, View } from "../../view.ts";
import { ask } from "../api.ts";
import { useAttempt, useWords } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { formatTime } from "../words/time.ts";

function RuleRow({ rule, label }: { rule: RuleView; label?: Phrase }) {
  const { kind, raw, match, access, decision, expiresAt, allowsEverything, pairing, agent, exact } = rule;
  const words = useWords();
  const limits = [
    pairing && (agent === undefined ? words.forNobody : words.onlyFor(agent)),
    exact && words.onlyIn(exact.folder),
    access && words.accesses[access],
    expiresAt && words.until(formatTime(expiresAt, words)),
  ].filter(Boolean);
  return (
    <li class="row">
      <p>
        {exact ? words.exactCommand : label?.[words.language]} <code>{match}</code>
        <small>{limits.join(" · ")}</small>
        {allowsEverything && <small class="caution">{words.allowsEverything}</small>}
      </p>
      <span class={`tag ${decision === "allow" ? "good" : "warn"}`}>{words.decisions[decision]}</span>
      <Button
        label={`${words.remove} ${match}`}
        act={() => ask("removeRule", { kind, raw, access, pairing, expiresAt })}
      >
        {words.remove}
      </Button>
    </li>
  );
}

function NewRule({ pairings, ruleKinds }: Pick<View, "pairings" | "ruleKinds">) {
  const [words, { busy, attempt }] = [useWords(), useAttempt()];
  const [kind, setKind] = useState("command");
  const kinds = ruleKinds.filter(({ example }) => example !== undefined);
  const [match, setMatch] = useState("");
  const [decision, setDecision] = useState<Decision>("deny");
  const [pairing, setPairing] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    attempt(() =>
      ask("addRule", { kind, match, decision, pairing: pairing || undefined }).then(() => setMatch("")),
    );
  };
  return (
    <form class="card" onSubmit={submit}>
      <h2 class="name">{words.addRule}</h2>
      <div class="fields">
        <label class="field">
          {words.ruleAbout}
          <select value={kind} onChange={({ currentTarget }) => setKind(currentTarget.value)}>
            {kinds.map((each) => (
              <option value={each.kind}>{each.label[words.language]}</option>
            ))}
          </select>
        </label>
        <label class="field wide">
          {words.ruleText}
          <input
            required
            spellcheck={false}
            placeholder={kinds.find((each) => each.kind === kind)?.example}
            value={match}
            onInput={({ currentTarget }) => setMatch(currentTarget.value)}
          />
        </label>
        <label class="field">
          {words.ruleThen}
          <select
            value={decision}
            onChange={({ currentTarget }) => setDecision(currentTarget.value as Decision)}
          >
            {Object.entries(words.decisions).map(([value, name]) => (
              <option value={value}>{name}</option>
            ))}
          </select>
        </label>
        {(pairings.length > 1 || pairing !== "") && (
          <label class="field">
            {words.ruleFor}
            <select value={pairing} onChange={({ currentTarget }) => setPairing(currentTarget.value)}>
              <option value="">{words.allAssistants}</option>
              {pairings.map(({ id, name }) => (
                <option value={id}>{name}</option>
              ))}
            </select>
          </label>
        )}
        <button class="primary" aria-disabled={busy}>
          {words.add}
        </button>
      </div>
    </form>
  );
}

function Approvals({ capability, title, approvals }: ApprovalList) {
  const words = useWords();
  if (approvals.length === 0) return null;
  return (
    <section>
      <h2>{title[words.language]}</h2>
      <ul class="card list">
        {approvals.map(({ id, agent, name, detail }) => (
          <li key={agent + id} class="row">
            <p>
              <code>{name}</code>{" "}
              <span class="muted">
                · <bdi>{agent}</bdi>
              </span>
              <small>{detail}</small>
            </p>
            <Button label={`${words.remove} ${name}`} act={() => ask("withdraw", { capability, id })}>
              {words.remove}
            </Button>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Rules({ rules, ruleKinds, approved, pairings }: View) {
  const labels = new Map(ruleKinds.map(({ kind, label }) => [kind, label]));
  const words = useWords();
  return (
    <>
      <section>
        <h2>{words.tabs.rules}</h2>
        <p class="muted">{words.rulesNote}</p>
        {rules.length === 0 ? (
          <p class="card empty muted">{words.noRules}</p>
        ) : (
          <ul class="card list">
            {rules.map((rule) => (
              <RuleRow key={JSON.stringify(rule)} rule={rule} label={labels.get(rule.kind)} />
            ))}
          </ul>
        )}
      </section>
      <NewRule pairings={pairings} ruleKinds={ruleKinds} />
      {approved.map((list) => (
        <Approvals key={list.capability} {...list} />
      ))}
    </>
  );
}
