import { spawn } from "node:child_process";
import { chmodSync, copyFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { makePrivateFolder } from "@tool-host/platform";
import { deferred, within } from "@tool-host/protocol";
import { DESKTOP_TIMEOUT_MS, type OnAction, type TrayBackend } from "../backend.ts";
import { iconFile } from "../icon.ts";
import { isEnabled, MAX_ITEMS, type Menu, type MenuAction, type MenuItem } from "../menu.ts";
import { toast } from "./toast.ts";

/** A menu item, as systray2's program reads it. */
export interface Slot {
  __id: number;
  title: string;
  enabled: boolean;
  hidden: boolean;
  items?: Slot[];
}

/** Unless it is doubled, this sign marks a shortcut key and vanishes. */
const MNEMONICS: Partial<Record<NodeJS.Platform, string>> = { win32: "&", linux: "_" };

/** That program cannot add or remove items. So each list has all the slots that it could need, and hides the spare ones. */
export function slotsOf({ news, groups }: Menu, platform = process.platform) {
  const mnemonic = MNEMONICS[platform];
  const actions = new Map<number, MenuAction | undefined>();
  const padded = (items: MenuItem[]) => Array.from({ length: MAX_ITEMS }, (_, at) => items[at]);

  function slotOf(item: MenuItem | undefined): Slot {
    const id = actions.size + 1;
    actions.set(id, item?.action);
    const label = item?.label ?? "";
    return {
      __id: id,
      title: mnemonic === undefined ? label : label.replaceAll(mnemonic, "$&$&"),
      enabled: item !== undefined && isEnabled(item),
      hidden: item === undefined,
      ...(item?.children && { items: padded(item.children).map(slotOf) }),
    };
  }

  const items = [...padded(news), ...groups.flatMap((group) => [{ label: "<SEPARATOR>" }, ...group])];
  return { slots: items.map(slotOf), actions };
}

/**
 * systray2's own code would run a program of this name from the current folder, so only its program is used.
 * That comes without the run bit, in a folder that may be root's: a copy runs from the state folder.
 */
function programPath(home: string): string {
  const name = process.platform === "win32" ? "tray_windows_release.exe" : `tray_${process.platform}_release`;
  const shipped = createRequire(import.meta.url).resolve(`systray2/traybin/${name}`);
  if (process.platform === "win32") return shipped;
  const copy = join(makePrivateFolder(home), "tool-host-tray");
  rmSync(copy, { force: true });
  copyFileSync(shipped, copy);
  chmodSync(copy, 0o700);
  return copy;
}

function appearanceOf({ state, tooltip }: Menu) {
  const icon = process.platform === "win32" ? iconFile(state, 32, "ico") : iconFile(state, 44, "png");
  return { icon: icon.toString("base64"), title: "", tooltip: `tool-host\n${tooltip}` };
}

const flatten = (slots: Slot[]): Slot[] =>
  slots.flatMap(({ items = [], ...slot }) => [slot, ...flatten(items)]);

/** The tray of macOS and Windows, through a program that speaks lines of JSON. */
export async function openSystrayBackend(menu: Menu, onAction: OnAction, home: string): Promise<TrayBackend> {
  const program = spawn(programPath(home), { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
  const [ready, ended] = [deferred(), deferred()];
  const send = (message: object) => program.stdin.write(`${JSON.stringify(message)}\n`);
  let hasIcon = false;

  function show(next: Menu): void {
    const last = menu;
    menu = next;
    if (!hasIcon) return;
    if (next.state !== last.state || next.tooltip !== last.tooltip)
      send({ type: "update-menu", menu: appearanceOf(next) });
    const before = new Set(flatten(slotsOf(last).slots).map((slot) => JSON.stringify(slot)));
    for (const item of flatten(slotsOf(next).slots))
      if (!before.has(JSON.stringify(item))) send({ type: "update-item", item, seq_id: -1 });
  }

  function end(): void {
    hasIcon = false;
    ended.resolve();
  }

  program.on("error", end).on("close", end);
  program.stdin.on("error", () => undefined);
  createInterface({ input: program.stdout }).on("line", (line) => {
    // Its toolkit may print lines that are not JSON.
    if (/^\{"type": ?"ready"/.test(line)) {
      send({ ...appearanceOf(menu), items: slotsOf(menu).slots });
      hasIcon = true;
      ready.resolve();
    }
    const clicked = /^\{"type": ?"clicked".*"__id": ?(\d+)/.exec(line);
    const action = clicked && slotsOf(menu).actions.get(Number(clicked[1]));
    if (action) onAction(action);
  });
  await within(DESKTOP_TIMEOUT_MS, Promise.race([ready.promise, ended.promise]));
  return {
    get hasIcon() {
      return hasIcon;
    },
    show,
    notify: toast,
    withdraw: () => undefined,
    async close() {
      // Windows keeps showing the icon of a program that was killed.
      send({ type: "exit" });
      await within(1000, ended.promise);
      program.kill("SIGKILL");
      await ended.promise;
    },
  };
}
