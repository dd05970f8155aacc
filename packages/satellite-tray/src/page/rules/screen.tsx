import { useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { ApprovalList, RuleView } from "../../view/rules.ts";
import { ask } from "../api.ts";
import { Button, Form, Select } from "../parts/controls.tsx";
import { formatTime, language } from "../language.ts";
import { common } from "../parts/words.ts";
import { words } from "./words.ts";

function RuleRow({ rule, about }: { rule: RuleView; about?: View["ruleKinds"][number] }) {
  const { kind, raw, match, access, use, decision, expiresAt, allowsEverything, pairing, agent, exact } =
    rule;
  const limits = [
    pairing && (agent === undefined ? words.forNobody : words.onlyFor(agent)),
    exact && words.onlyIn(exact.folder),
    access && words.accesses[access],
    use && words.onlyFor(about?.uses?.[use]?.[language] ?? use),
    expiresAt && words.until(formatTime(expiresAt)),
  ].filter(Boolean);
  return (
    <li class="row">
      <p>
        {exact ? words.exactCommand : about?.label[language]} <code>{match}</code>
        <small>{limits.join(" · ")}</small>
        {allowsEverything && <small class="caution">{words.allowsEverything}</small>}
      </p>
      <span class={`tag ${decision === "allow" ? "good" : "warn"}`}>{common.decisions[decision]}</span>
      <Button
        label={`${words.remove} ${match}`}
        act={() => ask("removeRule", { kind, raw, access, use, pairing, expiresAt })}
      >
        {words.remove}
      </Button>
    </li>
  );
}

function NewRule({ pairings, ruleKinds }: Pick<View, "pairings" | "ruleKinds">) {
  const [kind, setKind] = useState("command");
  const [match, setMatch] = useState("");
  const [decision, setDecision] = useState<RuleView["decision"]>("deny");
  const [pairing, setPairing] = useState("");
  const addable = ruleKinds.filter(({ example }) => example !== undefined);
  const kinds = Object.fromEntries(addable.map(({ kind, label }) => [kind, label[language]]));
  const agents = {
    "": words.allAssistants,
    ...Object.fromEntries(pairings.map(({ id, name }) => [id, name])),
  };
  const submit = () =>
    ask("addRule", { kind, match, decision, pairing: pairing || undefined }).then(() => setMatch(""));
  return (
    <div class="card">
      <h2 class="name">{words.addRule}</h2>
      <Form verb={words.add} submit={submit}>
        <Select label={words.ruleAbout} value={kind} options={kinds} choose={setKind} />
        <label class="field wide">
          {words.ruleText}
          <input
            required
            spellcheck={false}
            placeholder={addable.find((each) => each.kind === kind)?.example}
            value={match}
            onInput={({ currentTarget }) => setMatch(currentTarget.value)}
          />
        </label>
        <Select label={words.ruleThen} value={decision} options={common.decisions} choose={setDecision} />
        {(pairings.length > 1 || pairing !== "") && (
          <Select<string> label={words.ruleFor} value={pairing} options={agents} choose={setPairing} />
        )}
      </Form>
    </div>
  );
}

function Approvals({ capability, title, approvals }: ApprovalList) {
  if (approvals.length === 0) return null;
  return (
    <section>
      <h2>{title[language]}</h2>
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
  const kinds = new Map(ruleKinds.map((each) => [each.kind, each]));
  return (
    <>
      <section>
        <h2>{common.tabs.rules}</h2>
        <p class="muted">{words.rulesNote}</p>
        {rules.length === 0 ? (
          <p class="card empty muted">{words.noRules}</p>
        ) : (
          <ul class="card list">
            {rules.map((rule) => (
              <RuleRow key={JSON.stringify(rule)} rule={rule} about={kinds.get(rule.kind)} />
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
