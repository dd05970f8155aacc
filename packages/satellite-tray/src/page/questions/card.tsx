// A card, as a question and a row of history both show it.
import type { Card, CardAction, CardList, CardValue } from "@tool-host/core";
import { language } from "../language.ts";
import { words } from "./words.ts";

/** A list that is longer is folded after this many. */
const UNFOLDED = 5;

/** Outlines on a grid of 24. */
const ICONS: Record<CardAction, string> = {
  read: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM9 12a3 3 0 1 0 6 0 3 3 0 1 0-6 0",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5 21 21",
  write: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  move: "M3 6h6l2 2h10v11H3zM8 13.5h8M13.5 11l2.5 2.5-2.5 2.5",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  "copy-out": "M4 14v6h16v-6M12 15V4M7.5 8.5 12 4l4.5 4.5",
  "copy-in": "M4 14v6h16v-6M12 4v11M7.5 10.5 12 15l4.5-4.5",
  run: "M3 5h18v14H3zM7 9.5l3 2.5-3 2.5M13 15h4",
  type: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8",
  connect: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  other: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 7.5V13M12 16.5h.1",
};

export function CardIcon({ action }: { action: CardAction }) {
  return (
    <span class={`card-icon ${action}`} aria-hidden="true">
      <svg viewBox="0 0 24 24">
        <path d={ICONS[action]} />
      </svg>
    </span>
  );
}

const Value = ({ value }: { value: CardValue }) =>
  typeof value === "string" ? <code>{value}</code> : <>{value[language]}</>;

const Items = ({ items }: Pick<CardList, "items">) => (
  <ul>
    {items.map((item) => (
      <li>
        <Value value={item} />
      </li>
    ))}
  </ul>
);

function List({ name, items, total = items.length }: CardList) {
  // A fold that hid one line would save nothing.
  const open = items.length > UNFOLDED + 1 ? UNFOLDED : items.length;
  return (
    <>
      <dt>{name[language]}</dt>
      <dd>
        <Items items={items.slice(0, open)} />
        {open < items.length && (
          <details>
            <summary>{words.showMore(items.length - open)}</summary>
            <div class="rest" tabIndex={0} role="group" aria-label={name[language]}>
              <Items items={items.slice(open)} />
            </div>
          </details>
        )}
        {total > items.length && <small>{words.unlisted(total - items.length)}</small>}
      </dd>
    </>
  );
}

/** The command, the facts and the lists. A command never scrolls inside its box, where its end could be missed. */
export function CardBody({
  card: { command, facts = [], lists = [] },
}: {
  card: Pick<Card, "command" | "facts" | "lists">;
}) {
  return (
    <>
      {command !== undefined && <pre>{command}</pre>}
      {facts.length + lists.length > 0 && (
        <dl class="card-facts">
          {facts.map(({ name, value }) => (
            <>
              <dt>{name[language]}</dt>
              <dd>
                <Value value={value} />
              </dd>
            </>
          ))}
          {lists.map((list) => (
            <List {...list} />
          ))}
        </dl>
      )}
    </>
  );
}
