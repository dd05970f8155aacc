import { fstatSync } from "node:fs";
import { ToolHostError, within } from "@tool-host/protocol";
import { notice } from "../terminal/output.ts";

/** A pipe that stays open and silent, as many programs give their children, must not hold up the start. */
const LISTEN_MS = 100;

const NO_INPUT = "A job gets no input";

/** Throws if something is piped in, which a job would never see. Warns if that may yet happen. */
export async function refuseInput(): Promise<void> {
  const { stdin } = process;
  if (stdin.isTTY || fstatSync(0).isCharacterDevice()) return;
  const heard = new Promise<boolean>((resolve) => {
    stdin.once("data", () => resolve(true));
    for (const event of ["end", "error"]) stdin.once(event, () => resolve(false));
  });
  const hasInput = await within(LISTEN_MS, heard);
  stdin.destroy();
  if (hasInput === undefined) notice(`${NO_INPUT}: whatever is piped to this command is not passed on.`);
  if (!hasInput) return;
  throw new ToolHostError(
    "InvalidInput",
    `${NO_INPUT}, so it was not started. Push the input as a file, or add </dev/null if it is not for the job.`,
  );
}
