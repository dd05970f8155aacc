// Writes the generated pages of docs/reference. With --check it only names those that are stale.
// scripts/docs/README.md says where each part of a page comes from.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { renderPages } from "./docs/pages.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));

for (const [name, text] of Object.entries(await renderPages(root))) {
  const page = `docs/reference/${name}.md`;
  const path = join(root, page);
  if (existsSync(path) && readFileSync(path, "utf8").replaceAll("\r\n", "\n") === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${page} is stale. Run: npm run docs`);
    process.exitCode = 1;
  } else {
    writeFileSync(path, text);
    console.log(`Wrote ${page}`);
  }
}
