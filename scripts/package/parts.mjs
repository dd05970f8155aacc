import { fileURLToPath } from "node:url";
import { loadSources } from "../bundle.mjs";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** The program's own code for putting itself together, which `add` uses too. */
export const parts = await loadSources(root, 'export * from "./packages/admin/src/parts/index.ts";');
