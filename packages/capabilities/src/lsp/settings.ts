import { defineSettingFamily, listFromText, secondsSetting } from "@tool-host/platform";
import * as z from "zod";

export const lspTimeoutSeconds = secondsSetting({
  name: "lspTimeoutSeconds",
  about: "How long a language server may take to answer",
  initial: 120,
  before: "mcpPendingSeconds",
});

export const serverCommands = defineSettingFamily({
  name: "lsp.",
  about: "The command that starts the language server for files with this extension",
  member: /^[a-z0-9_+-]+$/,
  schema: z.array(z.string().regex(/^[^\0]+$/)).min(1),
  expected: "a list of a program and its arguments",
  fromText: listFromText(/\S+/),
  plainPart: (command) => [command].flat()[0],
});
