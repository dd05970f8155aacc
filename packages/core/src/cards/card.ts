// What the owner is told of one call. Window, terminal, notifications and history all show this.
import { orUndefined } from "@tool-host/protocol";
import type { Caution, Words } from "../fact.ts";

/** What a call does to the owner's things. It picks the icon and the colour, and lets history fold reads. */
export type CardAction =
  | "read"
  | "search"
  | "write"
  | "move"
  | "delete"
  /** A copy leaves this computer. */
  | "copy-out"
  | "copy-in"
  | "run"
  | "type"
  | "connect"
  | "other";

/** `needless`: the call changes nothing. */
export type Undoability = "needless" | "possible" | "impossible" | "unknown";

/** A string is a name, a path or something else of the user's, and is shown as it is. */
export type CardValue = string | Words;

export interface CardFact {
  name: Words;
  value: CardValue;
  /** It may be a password, so no notification has it. */
  isSensitive?: boolean;
}

export interface CardList {
  name: Words;
  items: CardValue[];
  /** How many there are, if `items` may have been cut. The audit log keeps the first 100. */
  total?: number;
}

/** How a call would change a file. */
export interface Preview {
  /** The file, without the detours that the call may have spelled. */
  path: string;
  /** `unknown`: what the file holds could not be compared, so `diff` has only what the call itself says. */
  against: "file" | "nothing" | "unknown";
  /**
   * As in a unified diff: each line begins with `+`, `-` or a space, or is `@` between parts, or `\` after a last line
   * with no ending. A line keeps its CR unless all lines end alike, before and after.
   */
  diff: string;
  /** How many lines are left out or cut short. */
  more: number;
  /** The encoding that is written, where it is not the file's own. Other programs may then read other text. */
  encoding?: string;
}

export type CardCaution = Caution & { code: string };

/** Its texts are raw. Whatever shows them spells out hidden characters. */
export interface Card {
  action: CardAction;
  /** What follows the assistant's name in a question: "wants to delete your folder Wedding". */
  wish: Words;
  /** The same for a row of history, whatever came of it: "Delete the folder Wedding". */
  title: Words;
  command?: string;
  /** What is typed into a program, which may take it for a command. A fact shows it. */
  typed?: string;
  facts?: CardFact[];
  lists?: CardList[];
  /** Left out where it would say nothing, as of a connection. */
  undo?: Undoability;
  /** Allow is then not the main button. A grave caution has the same effect. */
  isDangerous?: boolean;
  /** A question adds those of the call's effects and of policy's reasons. */
  cautions?: CardCaution[];
  /**
   * Set only if the call is this and no more, and the card has every argument that bears on what a yes allows. Such a
   * question may be allowed from a notification, so when in doubt, leave it out.
   */
  only?: "command" | "site" | "port" | "read";
  /** Why `only` is left out, where `action` does not tell: "it keeps running after the assistant leaves". */
  beyond?: Words;
  /** The button that says yes, if that is not "Allow once". */
  allow?: Words;
  /** The call's arguments that the card or its preview spell out, and that a question need not list again. */
  shows?: string[];
}

/** A card as the audit log holds it. Once released, a code and its fields keep their meaning. */
export interface StoredCard {
  code: string;
  fields?: object;
}

/** A call's card before it is drawn, which only a question or history does. */
export interface PlannedCard<Fields = object> {
  kind: CardKind<Fields>;
  fields: Fields;
  /**
   * Finds what costs a look at the disk. It runs once, and only when an owner is shown the question. What it finds is
   * for them alone, so it need not ask policy. If it rejects or is late, the card goes without.
   */
  inspect?(signal: AbortSignal): Promise<Partial<Fields>>;
}

export interface CardKind<Fields = object> {
  code: string;
  /** Pure. The fields are JSON, and those from the audit log have their texts masked and cut, and their lists cut. */
  draw(fields: Fields): Card;
  /** Fields that the audit log must not hold, such as typed input. `draw` does without them in history. */
  unstored?: readonly string[];
  of(fields: Fields, inspect?: PlannedCard<Fields>["inspect"]): PlannedCard;
}

/** Declares a kind of card. History can draw it once a capability lists it under `cards`. */
export function defineCard<Fields extends object>(
  code: string,
  draw: (fields: Fields) => Card,
  unstored?: readonly (keyof Fields & string)[],
): CardKind<Fields> {
  const kind: CardKind<Fields> = {
    code,
    draw,
    unstored,
    of: (fields, inspect) => ({ kind, fields, inspect }),
  };
  return kind;
}

export function storedCard({ kind: { code, unstored }, fields }: PlannedCard): StoredCard {
  if (!unstored) return { code, fields };
  return {
    code,
    fields: Object.fromEntries(Object.entries(fields).filter(([name]) => !unstored.includes(name))),
  };
}

/** Undefined when no kind has the code, or the fields are not what it expects. */
export function drawStored({ code, fields = {} }: StoredCard, kinds: readonly CardKind[]): Card | undefined {
  return orUndefined(() => kinds.find((kind) => kind.code === code)?.draw(fields));
}

/** The card of a call that destroys something of which no copy can be kept. */
export const lostForGood = (card: Card): Card => ({ ...card, undo: "impossible", isDangerous: true });

/** A card with what only a question has. */
export interface QuestionCard extends Card {
  /** The gravest first, one for each code. */
  cautions: CardCaution[];
  /** Why policy asks. */
  reasons: Words[];
  /** It is about a path that is not in the shared folder. */
  reachesOutside?: boolean;
  /** Paths that lead through a link, and where to. */
  links?: { shown: string; real: string }[];
  preview?: Preview;
  /** Set if a yes holds from now on, and not for one call. */
  lasting?: {
    /** What the thing to be approved is. */
    intro: Words;
    /** How long that holds. */
    note: Words;
  };
}
