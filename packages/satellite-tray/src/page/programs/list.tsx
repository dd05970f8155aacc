import { Blocks, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Phrase } from "../../view/common.ts";
import type { ProgramView } from "../../view/programs.ts";
import { ask } from "../api.ts";
import { language } from "../language.ts";
import { Alert, Button, Dialog } from "../parts/controls.tsx";
import { Badge, Empty, Section, Tag } from "../parts/display.tsx";
import { useReply } from "../parts/use-reply.ts";
import { ReviewDialog, ShareDialog } from "./dialogs.tsx";
import { words } from "./words.ts";

function Tools({ program: { name, offered, withheld } }: { program: ProgramView }) {
  const [isOpen, setOpen] = useState(false);
  const { reply } = useReply("programTools", isOpen ? { name } : undefined, {
    given: `${offered} ${withheld}`,
  });
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{words.tools(offered)}</summary>
      <ul class="program-tools">
        {reply?.map((tool) => (
          <li key={tool.name}>
            <code>{`${name}/${tool.name}`}</code> {tool.readOnly && <Tag>{words.onlyReads}</Tag>}
            <small>
              <bdi>{tool.text}</bdi>
            </small>
          </li>
        ))}
      </ul>
    </details>
  );
}

function Program({ program }: { program: ProgramView }) {
  const { name, server, withheld } = program;
  const [open, setOpen] = useState<"review" | "unshare">();
  const [works, setWorks] = useState(false);
  const close = () => setOpen(undefined);
  const check = async () => {
    setWorks(false);
    await ask("checkProgram", { name });
    setWorks(true);
  };
  return (
    <li class="stack">
      <div class="row">
        <Badge icon={Blocks} tone={withheld > 0 ? "warn" : undefined} />
        <p>
          <strong>
            <bdi>{name}</bdi>
          </strong>
          <small>
            <bdi class="path">{server}</bdi>
          </small>
        </p>
        <div class="buttons">
          <small role="status">{works && words.works}</small>
          <Button small label={`${words.check} ${name}`} act={check}>
            {words.check}
          </Button>
          <Button small label={`${words.unshare} ${name}`} act={() => setOpen("unshare")}>
            {words.unshare}
          </Button>
        </div>
      </div>
      {withheld > 0 && (
        <div class="row caution offer">
          <p>{words.withheld(withheld)}</p>
          <Button small act={() => setOpen("review")}>
            {words.review}
          </Button>
        </div>
      )}
      <Tools program={program} />
      {open === "review" && <ReviewDialog name={name} onClose={close} />}
      {open === "unshare" && (
        <Dialog
          title={words.unshareTitle}
          verb={words.unshare}
          look="danger"
          confirm={() => ask("unshareProgram", { name })}
          onClose={close}
        >
          <p>
            <strong>
              <bdi>{name}</bdi>
            </strong>
          </p>
          <p>{words.unshareText}</p>
        </Dialog>
      )}
    </li>
  );
}

/** The MCP servers that the owner shares. */
export function Programs({ programs }: { programs: ProgramView[] }) {
  const [isSharing, setSharing] = useState(false);
  const [warnings, setWarnings] = useState<Phrase[]>([]);
  const share = (
    <Button small icon={Plus} act={() => setSharing(true)}>
      {words.share}
    </Button>
  );
  return (
    <Section title={words.title} action={share}>
      {programs.length === 0 ? (
        <Empty icon={Blocks} title={words.none}>
          {words.offer}
        </Empty>
      ) : (
        <div class="stack">
          {warnings.map((warning) => (
            <Alert>{warning[language]}</Alert>
          ))}
          <ul class="card list programs">
            {programs.map((program) => (
              <Program key={program.name} program={program} />
            ))}
          </ul>
        </div>
      )}
      {isSharing && (
        <ShareDialog programs={programs} onShared={setWarnings} onClose={() => setSharing(false)} />
      )}
    </Section>
  );
}
