import { randomInt } from "node:crypto";

/** `npm run fuzz` sets this mode. */
const isLong = import.meta.env.MODE === "fuzz";

function wholeNumber(name: string, usual: number): number {
  const value = Number(process.env[name] || usual);
  if (!Number.isSafeInteger(value) || value < 1) throw new Error(`${name} must be a whole number above 0.`);
  return value;
}

const seed = wholeNumber("FUZZ_SEED", isLong ? randomInt(1, 2 ** 31) : 1);
const factor = wholeNumber("FUZZ_FACTOR", isLong ? 100 : 1);

if (isLong) process.stderr.write(`To replay: FUZZ_SEED=${seed} FUZZ_FACTOR=${factor} npm run fuzz\n`);

/** The parameters of a property whose cases are dear or cheap enough to need their own count in a quick run. */
export const propertyWith = (quickRuns: number) => ({ seed, numRuns: quickRuns * factor });

/** The parameters for `fc.assert`: a fixed seed and few runs, or under `npm run fuzz` a fresh seed and many. */
export const property = propertyWith(100);
