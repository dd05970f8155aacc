// The controls of a window, where they really are on the screen.
import { visible } from "@tool-host/protocol";
import type { DesktopWindow, Element } from "./engine.ts";
import { type Box, centreOf, holds, moved, overlap, scaled } from "./geometry.ts";

export const MAX_MARKS = 150;
const MAX_LABEL_CHARS = 80;

export interface Control {
  role: string;
  /** Empty for a field, to which the engine gives its text for a label. */
  label: string;
  details: string;
  box: Box;
  window: DesktopWindow;
}

const CONTAINER =
  /^(page tab list|scroll (bar|pane)|filler|panel|menu bar|tool bar|(tree )?table|list|list box|file chooser|split pane|separator|viewport|frame|AX(Group|Window|ScrollArea))$/;

const FIELD = /^(text|password text|entry|spin button|combo box|slider)$/;

export const quoted = (text: string) =>
  `"${visible(Array.from(text).slice(0, MAX_LABEL_CHARS).join("")).replaceAll('"', '\\"')}${text.length > MAX_LABEL_CHARS ? "..." : ""}"`;

export const nameOf = ({ role, label }: Pick<Control, "role" | "label">) =>
  label ? `${visible(role)} ${quoted(label)}` : visible(role);

/**
 * Under X, a program on a dense screen counts in larger units, from the screen's corner or its own, and the engine
 * passes that on. `step` is the program's hint at the unit. Of the ways to read the boxes, the one holds by which most lie in the window.
 */
function readingOf(boxes: Box[], { box: window }: DesktopWindow, step: number): (box: Box) => Box {
  const readings = [...new Set([step > 3 ? 1 : step, 1, 2, 3])].flatMap((unit) => {
    // The engine takes a window this near the corner for one that counts from its own, and adds its place.
    const wasShifted = unit > 1 && window.x / unit < 3 && window.y / unit < 13;
    return [
      (box: Box) => scaled(wasShifted ? moved(box, window, -1) : box, unit),
      (box: Box) => moved(scaled(moved(box, window, -1), unit), window),
    ];
  });
  const fitting = readings.map((read) => boxes.filter((box) => holds(window, centreOf(read(box)))).length);
  // Menus hang out of their window, so the hint's reading stands unless it is far worse.
  return readings[fitting.findIndex((count) => count >= 0.5 * Math.max(...fitting))] as (box: Box) => Box;
}

/**
 * The engine names a nameless field after the label before it in the tree. Where the tree runs against the reading
 * order, as in GTK's grids, that is another field's label.
 */
function withoutGuesses(elements: Element[]): Element[] {
  return elements.map((element, at) => {
    const [{ role, depth, frame }, before] = [element, elements[at - 1]];
    if (!FIELD.test(role) || !frame || !before?.frame || before.depth !== depth) return element;
    const { x, y, h } = before.frame;
    const isBackwards = y >= frame.y + frame.h || (y + h > frame.y && x > frame.x);
    return isBackwards ? { ...element, label: undefined } : element;
  });
}

export function controlsOf(
  elements: Element[],
  window: DesktopWindow,
  screen: Box,
  units: { step: number } | { density: number },
): Control[] {
  const drawn = withoutGuesses(elements).flatMap(({ frame, ...element }) =>
    frame && frame.w > 1 && frame.h > 1 && !CONTAINER.test(element.role)
      ? { ...element, box: { x: frame.x, y: frame.y, width: frame.w, height: frame.h } }
      : [],
  );
  const steady = drawn.filter(({ role }) => !role.includes("menu item")).map(({ box }) => box);
  const read =
    "step" in units ? readingOf(steady, window, units.step) : (box: Box) => scaled(box, units.density);
  const controls = drawn.flatMap(
    ({ role, label, value, enabled, selected, checked, box: given }): Control[] => {
      const [box, isSecret] = [overlap(read(given), screen), /password|secure/i.test(role)];
      const text = !isSecret && (typeof value === "string" || typeof value === "number") ? String(value) : "";
      const states = [
        enabled === false && " disabled",
        checked && " checked",
        selected && !checked && " selected",
        text && ` = ${quoted(text)}`,
      ];
      const own = isSecret ? label?.replace(/^[●•*]+$/, "") : label === text ? "" : label;
      return box
        ? [{ role, label: own?.trim() ?? "", details: states.filter(Boolean).join(""), box, window }]
        : [];
    },
  );
  return controls.sort(
    (a, b) => Math.round(centreOf(a.box).y / 8) - Math.round(centreOf(b.box).y / 8) || a.box.x - b.box.x,
  );
}

/** Whether two readings are of one control that has not moved in its window. */
export function isSame(a: Control, b: Control): boolean {
  const [here, there] = [moved(a.box, a.window.box, -1), moved(b.box, b.window.box, -1)];
  return (
    a.window.id === b.window.id &&
    nameOf(a) === nameOf(b) &&
    holds(here, centreOf(there)) &&
    holds(there, centreOf(here))
  );
}
