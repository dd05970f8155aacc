import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FolderChoice, Invitation, Mode } from "../../view.ts";
import { ask } from "../api.ts";
import { useArmed, useWords } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { ModeChoice } from "../parts/choice.tsx";
import { FolderPicker } from "../parts/folder-picker.tsx";
import { formatTime } from "../words/time.ts";

export function Consent({ id, name, hub, code, expiresAt, replaces }: Invitation) {
  const [words, armed, heading] = [useWords(), useArmed(), useRef<HTMLHeadingElement>(null)];
  const [folder, setFolder] = useState<FolderChoice>();
  const [mode, setMode] = useState<Mode>("workspace");
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <section class="card roomy">
      <h1 class="title" ref={heading} tabIndex={-1}>
        <bdi>{name}</bdi> {words.consentTitle}
      </h1>
      <p class="muted">{words.consentLead}</p>
      <dl class="facts">
        <dt>{words.from}</dt>
        <dd>
          <bdi>{hub}</bdi>
        </dd>
        <dt>{words.validUntil}</dt>
        <dd>{formatTime(expiresAt, words)}</dd>
        <dt>{words.code}</dt>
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
        <Button act={() => ask("decline", { id })}>{words.decline}</Button>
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
