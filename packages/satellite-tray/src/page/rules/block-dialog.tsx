import { ChevronRight, File, Folder } from "lucide-preact";
import { Fragment } from "preact";
import { useRef, useState } from "preact/hooks";
import type { PickerEntry, PickerListing, RuleView } from "../../view/rules.ts";
import { ask } from "../api.ts";
import { Button, Dialog, SearchField } from "../parts/controls.tsx";
import { Tag } from "../parts/display.tsx";
import { useReply } from "../parts/use-reply.ts";
import { ProblemNote } from "../problems/note.tsx";
import { Endings, WHILE_OPEN } from "../sharing/endings.tsx";
import { Names } from "./matches.tsx";
import { words } from "./words.ts";

interface EntryProps {
  entry: PickerEntry;
  isPicked: boolean;
  toggle: () => void;
  open: () => void;
}

function Entry({ entry: { name, isFolder, isBlocked }, isPicked, toggle, open }: EntryProps) {
  return (
    <li>
      <label>
        <input type="checkbox" disabled={isBlocked} checked={isBlocked || isPicked} onChange={toggle} />
        {isFolder ? <Folder /> : <File />}
        <bdi>{name}</bdi>
      </label>
      {isBlocked && <Tag>{words.isBlocked}</Tag>}
      {isFolder && !isBlocked && (
        <Button small look="quiet" label={`${words.open} ${name}`} act={open}>
          {words.open}
          <ChevronRight />
        </Button>
      )}
    </li>
  );
}

/** The way back up. With `hasTop`, it begins at the list of shared folders. */
function Trail(props: Pick<PickerListing, "trail"> & { hasTop: boolean; open: (raw?: string) => void }) {
  const steps = [...(props.hasTop ? [{ name: words.allShared, raw: undefined }] : []), ...props.trail];
  return steps.map(({ name, raw }, at) =>
    at === steps.length - 1 ? (
      <strong key={raw}>
        <bdi>{name}</bdi>
      </strong>
    ) : (
      <Fragment key={raw}>
        <Button small look="quiet" act={() => props.open(raw)}>
          <bdi>{name}</bdi>
        </Button>
        <ChevronRight />
      </Fragment>
    ),
  );
}

/** `replaces` is a block whose folder has been renamed or removed. */
export function BlockDialog({ replaces, onClose }: { replaces?: RuleView; onClose: () => void }) {
  const [where, setWhere] = useState<{ raw?: string; search: string }>({ search: "" });
  const [picked, setPicked] = useState<PickerEntry[]>([]);
  const { reply, problem } = useReply("listToBlock", where, { afterMs: where.search === "" ? 0 : 150 });
  // The list stays until the next has come, so that nothing jumps.
  const [shown, hasTop, trail] = [useRef<PickerListing>(), useRef(false), useRef<HTMLDivElement>(null)];
  const listing = (shown.current = reply ?? shown.current);
  hasTop.current ||= listing?.trail.length === 0;
  const block = picked.length > 0 ? { paths: picked.map(({ raw }) => raw), replaces } : undefined;
  const ending = useReply("endedByBlock", block, WHILE_OPEN);
  const open = (raw?: string) => {
    setWhere({ raw, search: "" });
    trail.current?.focus();
  };
  const isPicked = ({ raw }: PickerEntry) => picked.some((each) => each.raw === raw);
  const toggle = (entry: PickerEntry) =>
    setPicked(isPicked(entry) ? picked.filter(({ raw }) => raw !== entry.raw) : [...picked, entry]);
  return (
    <Dialog
      title={words.pickTitle}
      verb={ending.reply?.length ? words.endAndBlock : words.block}
      confirm={block && (ending.reply ?? ending.problem) && (() => ask("block", block))}
      onClose={onClose}
    >
      <p class="muted">{words.pickText}</p>
      {listing?.trail.length !== 0 && (
        <SearchField
          label={words.findName}
          value={where.search}
          onInput={(search) => setWhere({ ...where, search })}
        />
      )}
      <div class="browser picker">
        <div class="row trail" ref={trail} tabIndex={-1}>
          {listing && <Trail trail={listing.trail} hasTop={hasTop.current} open={open} />}
        </div>
        <ul key={listing?.trail.at(-1)?.raw} aria-busy={!reply && !problem}>
          {listing?.entries.map((entry) => (
            <Entry
              key={entry.raw}
              entry={entry}
              isPicked={isPicked(entry)}
              toggle={() => toggle(entry)}
              open={() => open(entry.raw)}
            />
          ))}
          {listing?.entries.length === 0 && <li class="muted">{words.nothingHere}</li>}
          {!!listing?.more && <li class="muted">{words.moreEntries(listing.more)}</li>}
        </ul>
      </div>
      <ProblemNote problem={problem} />
      <small class="matches" role="status">
        {picked.length === 0 ? words.nonePicked : words.picked}
        <Names names={picked.map(({ name }) => name)} />
      </small>
      <Endings running={ending.reply} why={words.endsByBlock} />
    </Dialog>
  );
}
