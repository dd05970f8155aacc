import { useState } from "preact/hooks";
import type { View } from "../../view.ts";
import type { FolderChoice, PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { Alert, Button, Dialog } from "../parts/controls.tsx";
import { FolderPicker, SharedFolder } from "./folders.tsx";
import { ModeChoice, NoSandbox, useRecommendedMode } from "./mode-choice.tsx";
import { common } from "../parts/words.ts";
import { words } from "./words.ts";
import { InviteForm } from "../invite/screen.tsx";

interface PairingDialogProps {
  pairing: PairingView;
  /** An agent is connected, or a job runs outside the sandbox. */
  mayRunOutside: boolean;
  onClose: () => void;
}

function ShareDialog({ pairing, onClose }: PairingDialogProps) {
  const [folder, setFolder] = useState<FolderChoice>();
  // A mode holds for all the folders of a pairing, so sharing one more never changes it.
  const couldUseSandbox = useRecommendedMode() === "sandbox" && pairing.mode === "workspace";
  return (
    <Dialog
      title={words.addFolder}
      verb={words.share}
      confirm={folder && (() => ask("share", { pairing: pairing.id, folder }))}
      onClose={onClose}
    >
      <FolderPicker agent={pairing.name} onChoice={setFolder} />
      {couldUseSandbox && <p class="muted">{words.trySandbox}</p>}
    </Dialog>
  );
}

function ModeDialog({ pairing, mayRunOutside, onClose }: PairingDialogProps) {
  const [mode, setMode] = useState(pairing.mode);
  return (
    <Dialog
      title={pairing.name}
      verb={words.change}
      confirm={() => ask("setMode", { pairing: pairing.id, mode })}
      onClose={onClose}
    >
      <ModeChoice mode={mode} choose={setMode} />
      {mode === "sandbox" && pairing.mode !== "sandbox" && mayRunOutside && (
        <Alert>{words.leftOutside}</Alert>
      )}
    </Dialog>
  );
}

function RevokeDialog({ pairing, onClose }: PairingDialogProps) {
  return (
    <Dialog
      title={words.revokeTitle(pairing.name)}
      verb={words.revoke}
      look="danger"
      confirm={() => ask("revoke", { pairing: pairing.id })}
      onClose={onClose}
    >
      <p>{words.revokeText}</p>
    </Dialog>
  );
}

const DIALOGS = { share: ShareDialog, mode: ModeDialog, revoke: RevokeDialog };

function PairingCard({ revoking, ...about }: Omit<PairingDialogProps, "onClose"> & { revoking: boolean }) {
  const { id, name, online, hub, code, mode, approver, workspaces } = about.pairing;
  const [open, setOpen] = useState<keyof typeof DIALOGS | undefined>(revoking ? "revoke" : undefined);
  const OpenDialog = open && DIALOGS[open];
  return (
    <article class="card" aria-labelledby={`pairing-${id}`}>
      <div class="row">
        <h2 class="name" id={`pairing-${id}`}>
          <bdi>{name}</bdi>
        </h2>
        <span class={`tag ${online ? "good" : "warn"}`}>{online ? words.online : words.offline}</span>
      </div>
      <dl class="facts">
        <dt>{common.from}</dt>
        <dd>
          <bdi>{hub}</bdi>
        </dd>
        <dt>{common.code}</dt>
        <dd class="code">{code}</dd>
      </dl>
      <h3 class="label">{words.whichMode}</h3>
      <div class="row">
        <p>
          <strong>{words.modes[mode][0]}</strong>
          <small>{words.modes[mode][1]}</small>
        </p>
        <Button act={() => setOpen("mode")}>{words.change}</Button>
      </div>
      <NoSandbox mode={mode} />
      {approver === "agent" && (
        <div class="row caution">
          <p>{words.agentApproves}</p>
          <Button act={() => ask("askOwner", { pairing: id })}>{words.askMe}</Button>
        </div>
      )}
      <h3 class="label">{words.folders}</h3>
      {workspaces.map(({ id: workspace, path }) => (
        <SharedFolder key={workspace} pairing={id} workspace={{ id: workspace, path }}>
          <Button label={`${words.unshare} ${path}`} act={() => ask("unshare", { pairing: id, workspace })}>
            {words.unshare}
          </Button>
        </SharedFolder>
      ))}
      {workspaces.length === 0 && <p class="muted">{words.noneShared}</p>}
      <div class="buttons apart">
        <Button act={() => setOpen("share")}>{words.addFolder}</Button>
        <Button look="danger" act={() => setOpen("revoke")}>
          {words.revoke}
        </Button>
      </div>
      {OpenDialog && <OpenDialog {...about} onClose={() => setOpen(undefined)} />}
    </article>
  );
}

/** `params` says what the tray opened the window for. */
export function Sharing({ view, params }: { view: View; params: URLSearchParams | undefined }) {
  const mayRunOutside = view.visitors.length > 0 || view.jobs.some(({ confined }) => !confined);
  return (
    <>
      {view.pairings.map((pairing) => (
        <PairingCard
          key={pairing.id}
          pairing={pairing}
          mayRunOutside={mayRunOutside}
          revoking={params?.get("revoke") === pairing.id}
        />
      ))}
      <section class="card">
        <h2 class="name">{words.pasteInvite}</h2>
        <InviteForm problem={view.inviteProblem} focused={params?.get("at") === "invite"} />
      </section>
    </>
  );
}
