import { constants } from "node:os";
import type { Exit } from "./child.ts";

/** As glibc and bash number them. */
const [RTMIN, RTMAX] = [34, 64];
const SIGNALLED = 128;

const isRealTime = (number: number) => process.platform === "linux" && number >= RTMIN && number <= RTMAX;

function nameOf(number: number): string | undefined {
  if (!isRealTime(number)) return Object.entries(constants.signals).find(([, each]) => each === number)?.[0];
  const [above, below] = [number - RTMIN, RTMAX - number];
  return above <= below ? `SIGRTMIN${above ? `+${above}` : ""}` : `SIGRTMAX${below ? `-${below}` : ""}`;
}

export const exitBySignal = (number: number): Exit => ({ code: SIGNALLED + number, signal: nameOf(number) });

/** The signal that a shell or the sandbox means by this status. A program may also have chosen the status itself. */
export const signalMeantBy = (code: number) => nameOf(code - SIGNALLED);
