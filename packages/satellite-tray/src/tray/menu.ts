import type { TrayStatus } from "../controls.ts";
import { oneLine, WORDS } from "./words.ts";

export type MenuAction =
  | { do: "open" | "invite" | "pause" | "resume" | "disconnect" | "quit" }
  | { do: "folder"; path: string }
  | { do: "revoke"; pairing: string };

/** Its label is plain text. With neither an action nor children it is greyed out. */
export interface MenuItem {
  label: string;
  action?: MenuAction;
  children?: MenuItem[];
}

/** Everything that the tray shows. Only `news` and the lists of children vary in length, up to `MAX_ITEMS`. */
export interface Menu {
  state: TrayStatus["state"];
  /** Holds no text from the other side, because some panels read markup there. */
  tooltip: string;
  news: MenuItem[];
  groups: MenuItem[][];
}

export const MAX_ITEMS = 10;

export const isEnabled = ({ action, children = [] }: MenuItem) => action !== undefined || children.length > 0;

/** The end of a path tells folders apart. */
function folderItem(path: string): MenuItem {
  const characters = Array.from(path);
  const label = oneLine(characters.length > 48 ? `…${characters.slice(-47).join("")}` : path);
  return { label, action: { do: "folder", path } };
}

function revokeItem({ id, name }: { id: string; name: string }): MenuItem {
  return { label: `${oneLine(name)}…`, action: { do: "revoke", pairing: id } };
}

export function menuOf(status: TrayStatus): Menu {
  const { state, paused, language, visitors, pairings, approvals, problems = [] } = status;
  const words = WORDS[language];
  const open: MenuAction = { do: "open" };
  const capped = (items: MenuItem[]) =>
    items.length > MAX_ITEMS
      ? [...items.slice(0, MAX_ITEMS - 1), { label: words.more(items.length - MAX_ITEMS + 1), action: open }]
      : items;
  const headline = pairings.length === 0 ? words.unpaired : words.states[state];
  const folders = new Set(pairings.flatMap(({ workspaces }) => workspaces.map(({ path }) => path)));
  return {
    state,
    tooltip: headline,
    news: capped([
      { label: headline },
      ...(approvals.length > 0 ? [{ label: `${words.waiting(approvals.length)}…`, action: open }] : []),
      ...problems
        .filter(({ grave }) => grave)
        .map(({ title }) => ({ label: `⚠ ${oneLine(title[language], 64)}`, action: open })),
      ...visitors.flatMap(({ agent, workspace, running }) => [
        { label: words.visitor(oneLine(agent, 32), oneLine(workspace, 32)) },
        ...running.map((command) => ({ label: `    ${words.running(oneLine(command))}` })),
      ]),
    ]),
    groups: [
      [
        { label: words.open, action: open },
        paused
          ? { label: words.resume, action: { do: "resume" } }
          : { label: words.pause, action: { do: "pause" } },
        { label: words.disconnect, ...(visitors.length > 0 && { action: { do: "disconnect" } }) },
      ],
      [
        { label: words.invite, action: { do: "invite" } },
        { label: words.folder, children: capped([...folders].map(folderItem)) },
        { label: words.revoke, children: capped(pairings.map(revokeItem)) },
      ],
      [{ label: words.quit, action: { do: "quit" } }],
    ],
  };
}
