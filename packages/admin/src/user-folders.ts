import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

// Where a system keeps a user's programs and their entries. Our own state is elsewhere: see home.ts.

/** The XDG specification has a relative path in one of its variables ignored. */
const xdgFolder = (usual: string, chosen = "") => (isAbsolute(chosen) ? chosen : join(homedir(), usual));

export const xdgConfigFolder = () => xdgFolder(".config", process.env.XDG_CONFIG_HOME);
export const xdgDataFolder = () => xdgFolder(".local/share", process.env.XDG_DATA_HOME);
export const localAppData = () => process.env.LOCALAPPDATA ?? join(homedir(), "AppData", "Local");
