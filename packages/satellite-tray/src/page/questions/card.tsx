// A card, as a question and a row of history both show it.
import type { Card, CardAction, CardList, CardValue } from "@tool-host/core";
import {
  ArrowDownToLine,
  ArrowUpFromLine,
  CircleHelp,
  Eye,
  FolderInput,
  Globe,
  Keyboard,
  type LucideIcon,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
} from "lucide-preact";
import { language } from "../language.ts";
import { Badge, PathList, type Tone } from "../parts/display.tsx";

const LOOKS: Record<CardAction, { icon: LucideIcon; tone?: Tone }> = {
  read: { icon: Eye },
  search: { icon: Search },
  write: { icon: Pencil, tone: "good" },
  move: { icon: FolderInput, tone: "good" },
  delete: { icon: Trash2, tone: "bad" },
  "copy-out": { icon: ArrowUpFromLine, tone: "warn" },
  "copy-in": { icon: ArrowDownToLine, tone: "good" },
  run: { icon: SquareTerminal, tone: "warn" },
  type: { icon: Keyboard, tone: "warn" },
  connect: { icon: Globe, tone: "warn" },
  other: { icon: CircleHelp },
};

export function CardIcon({ action, isDangerous }: Pick<Card, "action" | "isDangerous">) {
  const { icon, tone } = LOOKS[action];
  return <Badge icon={icon} tone={isDangerous ? "bad" : tone} />;
}

const textOf = (value: CardValue) => (typeof value === "string" ? value : value[language]);

const List = ({ name, items, total = items.length }: CardList) => (
  <div class="card-list" role="group" aria-label={name[language]}>
    <small>{name[language]}</small>
    <PathList paths={items.map(textOf)} more={total - items.length} />
  </div>
);

/** The command, the facts and the lists. A command never scrolls inside its box, where its end could be missed. */
export function CardBody({
  card: { command, facts = [], lists = [] },
}: {
  card: Pick<Card, "command" | "facts" | "lists">;
}) {
  return (
    <>
      {command !== undefined && <pre>{command}</pre>}
      {facts.length > 0 && (
        <dl class="facts card-facts">
          {facts.map(({ name, value }) => (
            <>
              <dt>{name[language]}</dt>
              <dd>{typeof value === "string" ? <code>{value}</code> : value[language]}</dd>
            </>
          ))}
        </dl>
      )}
      {lists.map((list) => (
        <List {...list} />
      ))}
    </>
  );
}
