import { Bot, FolderLock, FolderPlus } from "lucide-preact";
import { useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { DesktopView } from "../../view/desktops.ts";
import type { RuleView } from "../../view/rules.ts";
import type { PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { DesktopPart } from "../desktop/part.tsx";
import { InviteForm } from "../invite/screen.tsx";
import { Button } from "../parts/controls.tsx";
import { Badge, Section, Tag } from "../parts/display.tsx";
import { common } from "../parts/words.ts";
import { go } from "../router.ts";
import { ModeDialog, RevokeDialog, ShareDialog, UnshareDialog } from "./dialogs.tsx";
import { SharedFolder } from "./folders.tsx";
import { MODE_ICONS, NoSandbox } from "./mode-choice.tsx";
import { Logins } from "../logins/list.tsx";
import { Programs } from "../programs/list.tsx";
import { words } from "./words.ts";

type Workspace = PairingView["workspaces"][number];

interface PairingCardProps {
  pairing: PairingView;
  rules: RuleView[];
  desktop: DesktopView | undefined;
  revoking: boolean;
}

function PairingCard({ pairing, rules, desktop, revoking }: PairingCardProps) {
  const { id, name, online, hub, code, mode, approver, workspaces } = pairing;
  const [open, setOpen] = useState<"share" | "mode" | "revoke" | Workspace | undefined>(
    revoking ? "revoke" : undefined,
  );
  const dialog = { pairing, onClose: () => setOpen(undefined) };
  const blocked = rules.flatMap(
    ({ holdsFor }) => holdsFor.find((each) => each.pairing === id)?.blocksWhole ?? [],
  );
  return (
    <article class="card pairing" aria-labelledby={`pairing-${id}`}>
      <div class="row">
        <Badge icon={Bot} tone="good" />
        <h2 class="name" id={`pairing-${id}`}>
          <bdi>{name}</bdi>
        </h2>
        <Tag tone={online ? "good" : "warn"}>{online ? words.online : words.offline}</Tag>
      </div>

      <div class="part">
        <h3>{words.folders}</h3>
        {workspaces.map((workspace) => (
          <SharedFolder
            key={workspace.id}
            pairing={id}
            workspace={workspace}
            note={blocked.includes(workspace.id) ? words.blockedWhole : undefined}
          >
            <Button small label={`${words.unshare} ${workspace.path}`} act={() => setOpen(workspace)}>
              {words.unshare}
            </Button>
          </SharedFolder>
        ))}
        {workspaces.length === 0 && <p class="muted">{words.noneShared}</p>}
        <div class="buttons">
          <Button small icon={FolderPlus} act={() => setOpen("share")}>
            {words.addFolder}
          </Button>
          {workspaces.length > 0 && (
            <Button small icon={FolderLock} act={() => go("rules", { open: "block" })}>
              {words.blockInside}
            </Button>
          )}
        </div>
      </div>

      <div class="part">
        <h3>{words.mayDo}</h3>
        <div class="row item">
          <Badge icon={MODE_ICONS[mode]} tone={mode === "full" ? "warn" : undefined} />
          <p>
            <strong>{words.modes[mode][0]}</strong>
            <small>{words.modes[mode][1]}</small>
          </p>
          <div class="buttons">
            <Button small act={() => setOpen("mode")}>
              {words.change}
            </Button>
          </div>
        </div>
        <NoSandbox mode={mode} />
        {approver === "agent" && (
          <div class="row caution offer">
            <p>{words.agentApproves}</p>
            <Button small act={() => ask("askOwner", { pairing: id })}>
              {words.askMe}
            </Button>
          </div>
        )}
      </div>

      {desktop && <DesktopPart pairing={pairing} desktop={desktop} />}

      <div class="part origin">
        <dl>
          <dt>{common.code}</dt>
          <dd class="code">{code}</dd>
          <dt>{common.from}</dt>
          <dd>
            <bdi>{hub ?? "SSH"}</bdi>
          </dd>
        </dl>
        <Button small look="danger" act={() => setOpen("revoke")}>
          {words.revoke}
        </Button>
      </div>

      {open === "share" && <ShareDialog {...dialog} />}
      {open === "mode" && <ModeDialog {...dialog} />}
      {open === "revoke" && <RevokeDialog {...dialog} />}
      {typeof open === "object" && <UnshareDialog {...dialog} workspace={open} />}
    </article>
  );
}

/** `params` says what the tray opened the window for. */
export function Sharing({ view, params }: { view: View; params: URLSearchParams | undefined }) {
  return (
    <>
      <p class="lead">{words.lead}</p>
      {view.pairings.map((pairing) => (
        <PairingCard
          key={pairing.id}
          pairing={pairing}
          rules={view.rules}
          desktop={view.desktops[pairing.id]}
          revoking={params?.get("revoke") === pairing.id}
        />
      ))}
      <Logins logins={view.logins} />
      <Programs programs={view.programs} />
      <Section title={words.pasteInvite}>
        <div class="card">
          <InviteForm problem={view.inviteProblem} focused={params?.get("at") === "invite"} />
        </div>
      </Section>
    </>
  );
}
