import { useId, useState } from "preact/hooks";
import type { Phrase } from "../../view/common.ts";
import type { FoundProgram, ProgramView } from "../../view/programs.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { Choice, Dialog, TextField, useArmed } from "../parts/controls.tsx";
import { DiffLines } from "../parts/diff.tsx";
import { Tag } from "../parts/display.tsx";
import { useReply } from "../parts/use-reply.ts";
import { ProblemNote } from "../problems/note.tsx";
import { words } from "./words.ts";

const OTHER = "other";

interface FoundProps {
  group: string;
  found: FoundProgram;
  checked: boolean;
  choose: () => void;
}

const Found = ({ group, found: { name, clients, server, problem }, checked, choose }: FoundProps) => (
  <label class="choice">
    <input type="radio" name={group} checked={checked} disabled={!!problem} onChange={choose} />
    <span>
      <strong>
        <bdi>{name}</bdi>
      </strong>
      <small>
        {words.setUpIn} <bdi>{clients.join(", ")}</bdi>
      </small>
      <small>{problem ? problem[language] : <bdi class="path">{server}</bdi>}</small>
    </span>
  </label>
);

interface ShareProps {
  programs: ProgramView[];
  onShared: (warnings: Phrase[]) => void;
  onClose: () => void;
}

/** Nothing is chosen at first, and nothing is started before the owner confirms. */
export function ShareDialog({ programs, onShared, onClose }: ShareProps) {
  const [group, field] = [useId(), useId()];
  const { reply, problem } = useReply("findPrograms", {});
  const [picked, setPicked] = useState<string>();
  const [typed, setTyped] = useState({ name: "", pasted: "" });
  const [isStarting, setStarting] = useState(false);
  const found = reply?.servers.filter(({ name }) => !programs.some((shared) => shared.name === name));
  const chosen = picked ?? (found?.length === 0 ? OTHER : undefined);
  const request =
    chosen === OTHER ? typed.pasted.trim() !== "" && typed : chosen !== undefined && { found: chosen };
  const share = async () => {
    if (!request) return;
    setStarting(true);
    onShared((await ask("shareProgram", request).finally(() => setStarting(false))).warnings);
  };
  return (
    <Dialog title={words.share} verb={words.confirm} confirm={request ? share : undefined} onClose={onClose}>
      <fieldset class="found-programs">
        <legend>{words.pick}</legend>
        {!reply && !problem && <p class="muted">{words.looking}</p>}
        {found?.map((each) => (
          <Found
            key={each.id}
            group={group}
            found={each}
            checked={each.id === chosen}
            choose={() => setPicked(each.id)}
          />
        ))}
        <Choice
          key={OTHER}
          group={group}
          text={words.other}
          checked={chosen === OTHER}
          choose={() => setPicked(OTHER)}
        />
      </fieldset>
      <ProblemNote problem={problem} />
      {reply && reply.unreadable.length > 0 && (
        <small class="found-programs">
          {words.unreadable}
          {reply.unreadable.map(({ client, path }) => (
            <bdi class="path">{`${client}: ${path}`}</bdi>
          ))}
        </small>
      )}
      {chosen === OTHER && (
        <>
          <div class="field">
            <label for={field}>{words.pasted}</label>
            <textarea
              id={field}
              class="pasted-settings"
              rows={4}
              spellcheck={false}
              placeholder="http://127.0.0.1:3845/mcp"
              value={typed.pasted}
              onInput={({ currentTarget }) => setTyped({ ...typed, pasted: currentTarget.value })}
            />
          </div>
          <TextField
            label={words.name}
            hint={words.nameHint}
            value={typed.name}
            onInput={(name) => setTyped({ ...typed, name })}
          />
        </>
      )}
      <p class="caution">{words.caution}</p>
      <small role="status">{isStarting && words.starting}</small>
    </Dialog>
  );
}

const TONES = { new: "good", changed: "warn", removed: undefined } as const;

/** It accepts the changes that it shows, and no later ones. */
export function ReviewDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const { reply, problem } = useReply("reviewProgram", { name });
  const isArmed = useArmed(reply?.fingerprint ?? 0);
  const accept = reply && (() => ask("acceptProgram", { name, fingerprint: reply.fingerprint }));
  return (
    <Dialog
      title={words.reviewTitle}
      verb={words.accept}
      confirm={isArmed ? accept : undefined}
      onClose={onClose}
    >
      {/* The focus would otherwise go to a button, and scroll a long list out of sight. */}
      <p tabIndex={-1} autofocus>
        {words.reviewText}
      </p>
      <ProblemNote problem={problem} />
      {reply?.changes.map((each) => (
        <div class="stack" key={each.name}>
          <h3>
            <bdi class="path">{`${name}/${each.name}`}</bdi>{" "}
            <Tag tone={TONES[each.change]}>{words.changes[each.change]}</Tag>
          </h3>
          <DiffLines diff={each.diff} />
        </div>
      ))}
    </Dialog>
  );
}
