import { useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { RuleView } from "../../view/rules.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { Dialog, Select, STAY, TextField } from "../parts/controls.tsx";
import { useReply } from "../parts/use-reply.ts";
import { common } from "../parts/words.ts";
import { Endings } from "../sharing/endings.tsx";
import { MatchesLine } from "./matches.tsx";
import { words } from "./words.ts";

const TYPING_MS = 200;

/** For a rule that is typed. It shows what the rule would cover before it is added. */
export function RuleDialog({
  pairings,
  ruleKinds,
  onClose,
}: Pick<View, "pairings" | "ruleKinds"> & { onClose: () => void }) {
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
  const rule = match === "" ? undefined : { kind, match, decision, pairing: pairing || undefined };
  const { reply, problem } = useReply("previewRule", rule, { afterMs: TYPING_MS });
  // Enter may come before the preview has, and must not end anything that was not named.
  const add = async (wanted: NonNullable<typeof rule>) =>
    !reply && (await ask("previewRule", wanted)).ends.length > 0 ? STAY : ask("addRule", wanted);
  return (
    <Dialog
      title={words.addRule}
      verb={reply?.ends.length ? words.endAndAdd : words.add}
      confirm={rule && !problem ? () => add(rule) : undefined}
      onClose={onClose}
    >
      <div class="new-rule">
        <Select label={words.ruleAbout} value={kind} options={kinds} choose={setKind} />
        <TextField
          label={words.ruleText}
          placeholder={addable.find((each) => each.kind === kind)?.example}
          hint={kind === "path" && words.patternHint}
          value={match}
          onInput={setMatch}
        />
        <div class="pair">
          <Select label={words.ruleThen} value={decision} options={common.decisions} choose={setDecision} />
          {(pairings.length > 1 || pairing !== "") && (
            <Select<string> label={words.ruleFor} value={pairing} options={agents} choose={setPairing} />
          )}
        </div>
        <div class="preview item" role="status">
          {problem && <small class="warning">{problem[language]}</small>}
          {rule && !problem && kind === "path" && (
            <MatchesLine matches={reply?.matches} protects={decision !== "allow"} />
          )}
          {kind === "command" && decision === "allow" && <small>{words.allowedCommands}</small>}
        </div>
      </div>
      <Endings running={reply?.ends} why={words.endsByBlock} />
    </Dialog>
  );
}
