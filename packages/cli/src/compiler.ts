import { setFlagsFromString } from "node:v8";

/** How much bytecode a function runs between two looks at whether to optimize it. */
const [EAGER_BUDGET, USUAL_BUDGET] = [2000, 67_584];

/**
 * A call runs through many functions once each, so Node 20 optimizes them only after thousands of calls. This takes a
 * sixth off a small call long before that. Later versions have another compiler, and no such flag.
 */
export function optimizeSooner(): void {
  if (!process.versions.v8.startsWith("11.")) return;
  const setBudget = (budget: number) => setFlagsFromString(`--interrupt-budget=${budget}`);
  setBudget(EAGER_BUDGET);
  // Bytecode that is cached at the exit would be refused by a process with other flags.
  process.prependListener("exit", () => setBudget(USUAL_BUDGET));
}
