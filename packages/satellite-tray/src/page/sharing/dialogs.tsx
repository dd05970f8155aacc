import { useState } from "preact/hooks";
import type { FolderChoice, PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { Dialog } from "../parts/controls.tsx";
import { useReply } from "../parts/use-reply.ts";
import { Endings, WHILE_OPEN } from "./endings.tsx";
import { FolderPicker } from "./folders.tsx";
import { ModeChoice, useRecommendedMode } from "./mode-choice.tsx";
import { words } from "./words.ts";

interface PairingDialogProps {
  pairing: PairingView;
  onClose: () => void;
}

export function ShareDialog({ pairing, onClose }: PairingDialogProps) {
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

/** With `only`, the mode has been chosen already, and what is left to ask is whether to end what runs. */
export function ModeDialog({ pairing, only, onClose }: PairingDialogProps & { only?: PairingView["mode"] }) {
  const [mode, setMode] = useState(only ?? pairing.mode);
  const change = { pairing: pairing.id, mode };
  const { reply: running, problem } = useReply("endedByMode", change, WHILE_OPEN);
  return (
    <Dialog
      title={words.changeTitle(pairing.name)}
      verb={running?.length ? words.endAndChange : words.change}
      look={running?.length ? "danger" : "primary"}
      confirm={(running ?? problem) && (() => ask("setMode", change))}
      onClose={onClose}
    >
      {only ? (
        <p>
          <strong>{words.modes[only][0]}</strong>
          <small>{words.modes[only][1]}</small>
        </p>
      ) : (
        <ModeChoice mode={mode} choose={setMode} />
      )}
      <Endings running={running} why={words.endsByMode} />
    </Dialog>
  );
}

const asPrefix = (path: string) => path.replaceAll("\\", "/").replace(/\/?$/, "/");

export function UnshareDialog({
  pairing,
  workspace: { id, path },
  onClose,
}: PairingDialogProps & { workspace: PairingView["workspaces"][number] }) {
  const change = { pairing: pairing.id, workspace: id };
  const outer = pairing.workspaces.find(
    (other) => other.id !== id && asPrefix(path).startsWith(asPrefix(other.path)),
  );
  const { reply: running, problem } = useReply("endedByUnsharing", change, WHILE_OPEN);
  return (
    <Dialog
      title={words.unshareTitle}
      verb={words.unshare}
      look="danger"
      confirm={(running ?? problem) && (() => ask("unshare", change))}
      onClose={onClose}
    >
      <p class="note">
        <bdi class="path">{path}</bdi>
      </p>
      <p>{words.unshareText}</p>
      {outer && (
        <p class="caution">
          {words.stillReached} <bdi>{outer.path}</bdi>
        </p>
      )}
      <Endings running={running} why={words.endsUnfinished} />
    </Dialog>
  );
}

/** This is the way out in an emergency, so it does not wait for the list. */
export function RevokeDialog({ pairing, onClose }: PairingDialogProps) {
  const { reply: running } = useReply("endedByUnsharing", { pairing: pairing.id }, WHILE_OPEN);
  return (
    <Dialog
      title={words.revokeTitle(pairing.name)}
      verb={words.revoke}
      look="danger"
      confirm={() => ask("revoke", { pairing: pairing.id })}
      onClose={onClose}
    >
      <p>{words.revokeText}</p>
      <Endings running={running} why={words.endsUnfinished} />
    </Dialog>
  );
}
