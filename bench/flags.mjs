// The flags that the benchmarks share.
import { parseArgs } from "node:util";

export function usage(problem) {
  console.error(problem);
  process.exit(2);
}

/**
 * Reads the command line. With `parts`, `--only` names some of them, and `only` lists all by default. With `maxScale`,
 * `--scale` is a factor, 1 by default. `more` are other options, as `parseArgs` takes them.
 */
export function readFlags({ parts, maxScale, more }) {
  const text = { type: "string" };
  const options = { ...(parts && { only: text }), ...(maxScale && { scale: text }), ...more };
  const { values } = parseArgs({ options });
  const [only, scale] = [values.only?.split(",") ?? parts, Number(values.scale ?? 1)];
  if (only?.some((name) => !parts.includes(name))) usage(`--only takes some of ${parts.join(",")}`);
  if (maxScale && !(scale > 0 && scale <= maxScale))
    usage(`--scale takes a number above 0, and ${maxScale} at most.`);
  return { ...values, only, scale };
}
