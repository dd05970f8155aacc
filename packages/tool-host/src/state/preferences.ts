import { join } from "node:path";
import type { Language } from "@tool-host/core";
import { StateFile } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import * as z from "zod";
import type { HostState } from "./host-state.ts";

const Preferences = z.object({
  language: z.enum(["en", "zh"]).optional(),
  theme: z.enum(["light", "dark"]).optional(),
  /** The problems that the owner has said to leave as they are. */
  meant: z.array(z.string()).optional(),
});

/** What the owner has chosen in the window. */
export const preferencesOf = ({ folder }: Pick<HostState, "folder">) =>
  new StateFile<z.infer<typeof Preferences>>(
    join(folder, "satellite.json"),
    { version: 1, schema: Preferences },
    () => ({}),
  );

export const systemLanguage = (): Language =>
  Intl.DateTimeFormat().resolvedOptions().locale.startsWith("zh") ? "zh" : "en";

/** The language that the owner chose in the window, or else the locale's. It never throws. */
export const ownerLanguage = (state: Pick<HostState, "folder">): Language =>
  orUndefined(() => preferencesOf(state).read().language) ?? systemLanguage();
