import { Bot, ClockAlert, Eye, FolderOpen, Hand } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { EndedInvite, Invitation } from "../../view/invites.ts";
import type { Problem } from "../../view/problems.ts";
import type { FolderChoice } from "../../view/sharing.ts";
import { ask, toProblem } from "../api.ts";
import { formatTime } from "../language.ts";
import { Button, Form, onEnter, TextField, useArmed } from "../parts/controls.tsx";
import { Badge } from "../parts/display.tsx";
import { common } from "../parts/words.ts";
import { ProblemNote } from "../problems/note.tsx";
import { FolderPicker } from "../sharing/folders.tsx";
import { ModeChoice, useRecommendedMode } from "../sharing/mode-choice.tsx";
import { expectPairing } from "./first-steps.tsx";
import { words } from "./words.ts";

/** A ref for an element, in which what `selector` finds takes the focus as soon as it is `wanted`. */
function useFocusIn(selector: string, wanted = true) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (wanted) holder.current?.querySelector<HTMLElement>(selector)?.focus();
  }, [wanted]);
  return holder;
}

export function InviteForm({ problem, focused }: { problem: Problem | undefined; focused: boolean }) {
  const [link, setLink] = useState("");
  // Why it failed comes with the next view, as it does for an invite that another launch handed over.
  const submit = () =>
    ask("examine", { link }).then(
      () => setLink(""),
      () => undefined,
    );
  return (
    <div class="stack" ref={useFocusIn("input", focused)}>
      <Form verb={words.next} submit={submit}>
        <TextField label={words.inviteLink} required value={link} onInput={setLink} />
      </Form>
      {problem && (
        <div class="failure row">
          <ProblemNote problem={problem} />
          <Button small act={() => ask("dismissInviteProblem", {})}>
            {common.close}
          </Button>
        </div>
      )}
    </div>
  );
}

export function Welcome({ problem }: { problem: Problem | undefined }) {
  const [title, lead] = words.welcome;
  const promises = [
    [FolderOpen, words.youChoose],
    [Eye, words.youSee],
    [Hand, words.youStop],
  ] as const;
  return (
    <section class="card roomy">
      <div class="intro">
        <h2>{title}</h2>
        <p class="muted">{lead}</p>
      </div>
      <InviteForm problem={problem} focused />
      <ul class="promises">
        {promises.map(([icon, [name, text]]) => (
          <li>
            <Badge icon={icon} tone="good" />
            <p>
              <strong>{name}</strong>
              <small>{text}</small>
            </p>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Consent({ id, name, hub, code, expiresAt, replaces }: Invitation) {
  const [armed, card] = [useArmed(), useFocusIn("h1")];
  const [folder, setFolder] = useState<FolderChoice>();
  const [mode, setMode] = useState(useRecommendedMode());
  const allow = async () => {
    if (!folder) return;
    expectPairing(code);
    await ask("allow", { id, folder, mode }).catch((error: unknown) => {
      // This screen gives way to the one that says that the invite has ended.
      if (toProblem(error).code !== "InviteInvalid") throw error;
    });
  };
  const pressAllow = () => card.current?.querySelector<HTMLElement>(":scope > .end > .primary")?.click();
  return (
    <div class="card roomy" ref={card} onKeyDown={onEnter(pressAllow)}>
      <div class="intro">
        <Badge icon={Bot} tone="good" />
        <h1 tabIndex={-1}>
          <bdi>{name}</bdi> {words.consentTitle}
        </h1>
        <p class="muted">{words.consentLead}</p>
      </div>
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
        <div class="caution">
          {words.replaces}
          <ul>
            {replaces.map((path) => (
              <li>
                <bdi class="path">{path}</bdi>
              </li>
            ))}
          </ul>
        </div>
      )}
      <FolderPicker agent={name} onChoice={setFolder} />
      <ModeChoice mode={mode} choose={setMode} />
      <div class="buttons end">
        <small>{words.storesNothing}</small>
        <Button act={() => ask("decline", { id })}>{common.decline}</Button>
        <Button look="primary" idle={!armed || !folder} act={allow}>
          {words.allow}
        </Button>
      </div>
    </div>
  );
}

function Ended({ id, name, hasExpired, problem }: EndedInvite & { problem: Problem | undefined }) {
  return (
    <div class="card roomy" ref={useFocusIn("h1")}>
      <div class="intro" role="alert">
        <Badge icon={ClockAlert} tone="warn" />
        <h1 tabIndex={-1}>{hasExpired ? words.expired : words.ended}</h1>
        <p class="muted">
          {words.inviteFrom}
          <bdi>{name}</bdi>
          {hasExpired ? words.expiredText : words.endedText}
        </p>
        <p>{words.askAgain}</p>
      </div>
      <InviteForm problem={problem} focused={false} />
      <div class="buttons">
        <Button act={() => ask("decline", { id })}>{words.notNow}</Button>
      </div>
    </div>
  );
}

/** An invite that has ended keeps its place until the owner has read that, so that the next is not taken for it. */
export function Invite({ view: { endedInvite, invitation, inviteProblem } }: { view: View }) {
  if (endedInvite) return <Ended {...endedInvite} problem={inviteProblem} />;
  return invitation ? <Consent key={invitation.id} {...invitation} /> : null;
}
