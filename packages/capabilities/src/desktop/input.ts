import { type ActionShape, shapeProblem } from "@tool-host/core";
import * as z from "zod";

const MAX_ACTIONS = 40;
const MAX_TEXT_CHARACTERS = 5000;
const MAX_WAIT_SECONDS = 60;

const pixel = z.number().min(0);
const Fields = z.object({
  mark: z.int().min(1),
  name: z.string().describe("In place of mark: a control's exact label"),
  x: pixel,
  y: pixel,
  button: z.enum(["left", "right", "middle"]),
  count: z.int().min(1).max(30).describe("Clicks, or notches of the wheel"),
  text: z.string().max(MAX_TEXT_CHARACTERS),
  key: z.string().describe("Such as Enter or Control+s"),
  direction: z.enum(["up", "down", "left", "right"]),
  toX: pixel,
  toY: pixel,
  width: z.number().min(1),
  height: z.number().min(1),
  app: z.string().describe("A program's command"),
  args: z.array(z.string()),
  window: z.string().describe("Part of a title"),
  seconds: z.number().min(0).max(MAX_WAIT_SECONDS),
  reason: z.string().max(300),
});
type Fields = z.infer<typeof Fields>;

const POINT = ["mark", "name", "x", "y"] as const;

const SHAPES = {
  screenshot: [[], []],
  click: [[], [...POINT, "button", "count"]],
  type: [["text"], ["mark", "name"]],
  key: [["key"], []],
  scroll: [["direction"], [...POINT, "count"]],
  drag: [["toX", "toY"], POINT],
  zoom: [["x", "y", "width", "height"], []],
  windows: [[], ["window"]],
  open: [["app"], ["args"]],
  wait: [[], ["text", "seconds"]],
  handover: [["reason"], []],
} as const satisfies Record<string, ActionShape<keyof Fields>>;

export type ActionName = keyof typeof SHAPES;
export type Action = { action: ActionName } & Partial<Fields>;
export type ActionOf<Name extends ActionName> = Action & Pick<Fields, (typeof SHAPES)[Name][0][number]>;

function problemOf(given: Action): string | undefined {
  const { action, mark, name, x, y, count = 1, text = "" } = given;
  const problem = shapeProblem(given, SHAPES[action], ["left", 1]);
  if (problem) return problem;
  const hasPoint = Boolean(mark ?? name) || (x !== undefined && y !== undefined);
  if ((action === "click" || action === "drag") && !hasPoint) return `${action} needs mark, name, or x and y`;
  if (action === "click" && count > 3) return "count is at most 3 for a click";
  if (action === "type" && /[^\P{Cc}\t\n\r]|\p{Cs}/u.test(text))
    return "text holds a control character. Use key";
  return undefined;
}

const Action = z
  .strictObject({ action: z.enum(Object.keys(SHAPES) as ActionName[]), ...Fields.partial().shape })
  .superRefine((action, context) => {
    const problem = problemOf(action);
    if (problem) context.addIssue(problem);
  });

export const DesktopInput = z.object({ actions: z.array(Action).min(1).max(MAX_ACTIONS) });
