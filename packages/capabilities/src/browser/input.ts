import {
  type ActionShape,
  type Destination,
  destinationOfUrl,
  type LeaseContext,
  pathArgument,
  printable,
  readWebAddress,
  shapeProblem,
} from "@tool-host/core";
import { messageOf } from "@tool-host/protocol";
import * as z from "zod";

const MAX_ACTIONS = 40;
const MAX_WAIT_SECONDS = 60;
const MAX_SCRIPT_CHARACTERS = 20_000;

const ELEMENT = ["ref", "name"] as const;
const DIALOG = ["dialog", "answer"] as const;

const Fields = z.object({
  url: z.string().max(8192),
  ref: z.string(),
  name: z.string().describe("In place of ref: the element's exact label or text"),
  text: z.string(),
  submit: z.boolean().describe("Press Enter afterwards"),
  values: z.array(z.string()),
  key: z.string().describe("Such as Escape or Control+a"),
  direction: z.enum(["up", "down"]),
  seconds: z.number().min(0).max(MAX_WAIT_SECONDS),
  offset: z.int().min(0),
  tab: z.int().min(1),
  paths: z.array(pathArgument("A file")).min(1).max(MAX_ACTIONS),
  path: pathArgument("The file to save as"),
  script: z.string().max(MAX_SCRIPT_CHARACTERS),
  reason: z.string().max(300),
  dialog: z.enum(["accept", "dismiss"]).describe("For a confirm or prompt that this opens. Default: dismiss"),
  answer: z.string().describe("For a prompt"),
});
type Fields = z.infer<typeof Fields>;
type Field = keyof Fields;

/** For each action, the fields that it needs and those that it may have. */
const SHAPES = {
  navigate: [["url"], []],
  back: [[], []],
  click: [[], [...ELEMENT, ...DIALOG]],
  hover: [[], ELEMENT],
  type: [["text"], [...ELEMENT, ...DIALOG, "submit"]],
  select: [["values"], [...ELEMENT, ...DIALOG]],
  press: [["key"], [...ELEMENT, ...DIALOG]],
  scroll: [[], [...ELEMENT, "direction"]],
  wait: [[], ["text", "seconds"]],
  outline: [[], []],
  read: [[], ["offset"]],
  find: [["text"], []],
  screenshot: [[], ELEMENT],
  tabs: [[], ["tab", "url"]],
  upload: [["paths"], ELEMENT],
  download: [[], [...ELEMENT, ...DIALOG, "url", "path"]],
  evaluate: [["script"], DIALOG],
  ask: [["url"], []],
  handover: [["reason"], []],
  close: [[], ["tab"]],
} as const satisfies Record<string, ActionShape<Field>>;

export type ActionName = keyof typeof SHAPES;

export type ActionOf<Name extends ActionName> = { action: Name } & Partial<Fields> &
  Pick<Fields, (typeof SHAPES)[Name][0][number]>;
export type Action = { action: ActionName } & Partial<Fields>;

const NEEDS_ELEMENT = new Set(["click", "hover", "select"]);

function problemOf(given: Action): string | undefined {
  const { action, ref, name, url } = given;
  const problem = shapeProblem(given, SHAPES[action], ["dismiss"]);
  if (problem) return problem;
  if (NEEDS_ELEMENT.has(action) && !ref && !name) return `${action} needs ref or name`;
  if (/[/\\]$/.test(given.path ?? "")) return "path names a folder. Add the file's name";
  if (action === "find" && !given.text?.trim()) return "find needs text";
  try {
    if (url || action === "navigate" || action === "ask") readWebAddress(url ?? "");
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

const Action = z
  .strictObject({ action: z.enum(Object.keys(SHAPES) as ActionName[]), ...Fields.partial().shape })
  .superRefine((action, context) => {
    const problem = problemOf(action);
    if (problem) context.addIssue(problem);
  });

export const BrowserInput = z.object({ actions: z.array(Action).min(1).max(MAX_ACTIONS) });

/** The action, with its files found once: those that are judged are those that are used. */
export function prepared(action: Action, lease: LeaseContext) {
  const locate = (path: string) => printable(lease.locate(path));
  const destination = action.url
    ? (destinationOfUrl(readWebAddress(action.url).href) as Destination)
    : undefined;
  return {
    ...action,
    destination,
    sources: action.paths?.map(locate) ?? [],
    saveAs: action.path ? locate(action.path) : undefined,
  };
}
export type Prepared = ReturnType<typeof prepared>;
