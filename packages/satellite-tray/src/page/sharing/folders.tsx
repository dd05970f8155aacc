import { ArrowUp, Folder } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FolderChoice, FolderListing, PairingView } from "../../view/sharing.ts";
import { ask } from "../api.ts";
import { words } from "./words.ts";
import { Alert, Button, Choice, useAttempt } from "../parts/controls.tsx";
import { Badge } from "../parts/display.tsx";

interface BrowserProps {
  listing: FolderListing;
  isChosen: boolean;
  onListing: (listing: FolderListing) => void;
}

function Browser({ listing, isChosen, onListing }: BrowserProps) {
  const heading = useRef<HTMLParagraphElement>(null);
  const open = async (raw: string | undefined) => {
    onListing(await ask("browse", { raw }));
    heading.current?.focus();
  };
  return (
    <div class="browser">
      <div class="row">
        <p ref={heading} tabIndex={-1}>
          <small>{isChosen ? words.chosenFolder : words.noneChosen}</small>
          <strong>
            <bdi>{listing.path}</bdi>
          </strong>
        </p>
        <Button small icon={ArrowUp} idle={!listing.parent} act={() => open(listing.parent?.raw)}>
          {words.up}
        </Button>
      </div>
      <ul key={listing.raw}>
        {listing.folders.map(({ name, raw }) => (
          <li key={raw}>
            <Button look="quiet" icon={Folder} act={() => open(raw)}>
              <bdi>{name}</bdi>
            </Button>
          </li>
        ))}
        {listing.folders.length === 0 && <li class="muted">{words.noFolders}</li>}
        {listing.more > 0 && <li class="muted">{words.moreFolders(listing.more)}</li>}
      </ul>
    </div>
  );
}

interface PickerProps {
  agent: string;
  onChoice: (choice: FolderChoice | undefined) => void;
}

export function FolderPicker({ agent, onChoice }: PickerProps) {
  // Two attempts, since one that is under way drops the next.
  const [group, proposing, browsing] = [useId(), useAttempt(), useAttempt()];
  const [isNew, setIsNew] = useState(true);
  const [fresh, setFresh] = useState({ name: "", inside: "" });
  const [listing, setListing] = useState<FolderListing>();
  const [confirmed, setConfirmed] = useState<FolderListing>();
  // The open folder is the chosen one, unless it is vast, as the first is. A tick holds only until another is opened.
  const isChosen = listing !== undefined && (!listing.vast || confirmed === listing);
  useEffect(
    () => proposing.attempt(() => ask("propose", { name: words.sharedWith(agent) }).then(setFresh)),
    [],
  );
  useLayoutEffect(() => {
    if (isNew) onChoice(fresh.name.trim() === "" ? undefined : { create: fresh.name });
    else onChoice(isChosen ? { raw: listing.raw, vast: listing.vast } : undefined);
  }, [isNew, fresh, listing, isChosen]);
  const browse = () => {
    setIsNew(false);
    if (!listing) browsing.attempt(() => ask("browse", {}).then(setListing));
  };
  return (
    <fieldset>
      <legend>{words.whichFolder}</legend>
      <div class="pair">
        <Choice group={group} text={words.newFolder} checked={isNew} choose={() => setIsNew(true)} />
        <Choice group={group} text={words.ownFolder} checked={!isNew} choose={browse} />
      </div>
      {isNew && (
        <label class="field">
          {words.folderName}
          <input
            value={fresh.name}
            onInput={({ currentTarget }) => setFresh({ ...fresh, name: currentTarget.value })}
          />
          <small>
            {fresh.inside !== "" && fresh.name.trim() === "" && <strong>{words.needsName} </strong>}
            {words.madeIn} <bdi>{fresh.inside}</bdi>
          </small>
        </label>
      )}
      {!isNew && listing && <Browser listing={listing} isChosen={isChosen} onListing={setListing} />}
      {!isNew && listing?.vast && (
        <>
          <Alert>{words.vast}</Alert>
          <label class="choice">
            <input
              type="checkbox"
              checked={isChosen}
              onChange={({ currentTarget }) => setConfirmed(currentTarget.checked ? listing : undefined)}
            />
            <span>{words.shareVast}</span>
          </label>
        </>
      )}
    </fieldset>
  );
}

interface SharedFolderProps {
  pairing: string;
  workspace: PairingView["workspaces"][number];
  note?: string;
  children?: ComponentChildren;
}

export function SharedFolder({ pairing, workspace: { id, path }, note, children }: SharedFolderProps) {
  return (
    <div class="row item">
      <Badge icon={Folder} />
      <p>
        <strong>
          <bdi>{/[^/\\]+$/.exec(path)?.[0] ?? path}</bdi>
        </strong>
        <small>
          <bdi>{path}</bdi>
        </small>
        {note && <small class="warning">{note}</small>}
      </p>
      <div class="buttons">
        <Button
          small
          label={`${words.openFolder} ${path}`}
          act={() => ask("openFolder", { pairing, workspace: id })}
        >
          {words.openFolder}
        </Button>
        {children}
      </div>
    </div>
  );
}
