// The capabilities of the product, one line each.
export { browser } from "./browser/index.ts";
export { desktop } from "./desktop/index.ts";
export { documents } from "./documents/index.ts";
export { files } from "./files/index.ts";
export { jobs } from "./jobs/index.ts";
export { lsp } from "./lsp/index.ts";
export { mcp } from "./mcp/index.ts";
export { plugins } from "./plugins/index.ts";
export { ports } from "./ports/index.ts";
export { shell } from "./shell/index.ts";
export { transfer } from "./transfer/index.ts";
export { web } from "./web/index.ts";
