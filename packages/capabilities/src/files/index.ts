import { defineCapability } from "@tool-host/core";
import { fileCards } from "./cards.ts";
import { deleteFiles } from "./delete-files.ts";
import { editFile } from "./edit-file.ts";
import { findFiles } from "./find-files.ts";
import { grepFiles } from "./grep-files.ts";
import { moveFiles } from "./move-files.ts";
import { readFile } from "./read-file.ts";
import { readUnasked } from "./read-unasked.ts";
import { writeFile } from "./write-file.ts";

export const files = defineCapability({
  id: "files",
  tools: [readFile, grepFiles, findFiles, writeFile, editFile, moveFiles, deleteFiles, readUnasked],
  cards: fileCards,
  unaskedReader: readUnasked,
  checks: () => import("./checks.ts"),
});
