import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Invitation } from "../../view/invites.ts";
import type { Problem } from "../../view/problems.ts";
import type { FolderChoice } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { Button, Form, useArmed } from "../parts/controls.tsx";
import { FolderPicker } from "../sharing/folders.tsx";
import { ModeChoice, useRecommendedMode } from "../sharing/mode-choice.tsx";
import { formatTime } from "../language.ts";
import { common } from "../parts/words.ts";
import { words } from "./words.ts";
import { ProblemNote } from "../problems/note.tsx";

export function InviteForm({ problem, focused }: { problem: Problem | undefined; focused: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  const [link, setLink] = useState("");
  useLayoutEffect(() => (focused ? input.current?.focus() : undefined), [focused]);
  // Why it failed comes with the next view, as it does for an invite that another launch handed over.
  const submit = () =>
    ask("examine", { link }).then(
      () => setLink(""),
      () => undefined,
    );
  return (
    <div class="stack">
      <Form verb={words.next} submit={submit}>
        <label class="field wide">
          {words.inviteLink}
          <input
            ref={input}
            required
            autocomplete="off"
            spellcheck={false}
            value={link}
            onInput={({ currentTarget }) => setLink(currentTarget.value)}
          />
        </label>
      </Form>
      {problem && (
        <div class="row">
          <ProblemNote problem={problem} />
          <Button act={() => ask("dismissInviteProblem", {})}>{common.close}</Button>
        </div>
      )}
    </div>
  );
}

export function Welcome({ problem }: { problem: Problem | undefined }) {
  const [title, lead] = words.welcome;
  return (
    <section class="card roomy">
      <h2 class="title">{title}</h2>
      <p class="muted">{lead}</p>
      <InviteForm problem={problem} focused />
    </section>
  );
}

export function Consent({ id, name, hub, code, expiresAt, replaces }: Invitation) {
  const [armed, heading] = [useArmed(), useRef<HTMLHeadingElement>(null)];
  const [folder, setFolder] = useState<FolderChoice>();
  const [mode, setMode] = useState(useRecommendedMode());
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <section class="card roomy">
      <h1 class="title" ref={heading} tabIndex={-1}>
        <bdi>{name}</bdi> {words.consentTitle}
      </h1>
      <p class="muted">{words.consentLead}</p>
      <dl class="facts">
        <dt>{common.from}</dt>
        <dd>
          <bdi>{hub}</bdi>
        </dd>
        <dt>{words.validUntil}</dt>
        <dd>{formatTime(expiresAt)}</dd>
        <dt>{common.code}</dt>
        <dd>
          <strong class="code">{code}</strong>
          <small>{words.codeNote}</small>
        </dd>
      </dl>
      {replaces && (
        <p class="caution">
          {words.replaces} <bdi>{replaces.join(", ")}</bdi>
        </p>
      )}
      <FolderPicker agent={name} onChoice={setFolder} />
      <ModeChoice mode={mode} choose={setMode} />
      <div class="buttons end">
        <small>{words.storesNothing}</small>
        <Button act={() => ask("decline", { id })}>{common.decline}</Button>
        <Button
          look="primary"
          idle={!armed || !folder}
          act={() => folder && ask("allow", { id, folder, mode })}
        >
          {words.allow}
        </Button>
      </div>
    </section>
  );
}
