import { defineCapability } from "@tool-host/core";
import { Documents } from "@tool-host/system";
import { mayBeDocument } from "./signature.ts";

class OfficeDocuments extends Documents {
  override async open(...[file, path, context]: Parameters<Documents["open"]>) {
    if (!(await mayBeDocument(file, path.real))) return undefined;
    return (await import("./converted.ts")).openDocument(file, path, context);
  }
}

/** It has no tool of its own: ReadFile and GrepFiles ask it for a document's text. */
export const documents = defineCapability({ id: "documents", leaseServices: [new OfficeDocuments()] });
