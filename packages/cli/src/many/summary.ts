import { type PlaceResult, tally } from "@tool-host/agent";
import { table } from "../terminal/output.ts";

/** A row for each line of what the place said. */
function rowsOf({ place, status, text = "", error }: PlaceResult): string[][] {
  // A failure begins with the place, which the row has already.
  const [machine = ""] = place.split("/");
  const named = error?.message.startsWith(`${machine}:`) === true || error?.message.startsWith(`${machine}/`);
  const said = error
    ? `${named ? error.message.replace(/^[^:]*: /, "") : error.message} [${error.code}]`
    : text;
  return said.split("\n").map((line, at) => (at === 0 ? [place, status, line] : ["", "", line]));
}

/** The failures come last, where they are seen. */
export function summaryLines(results: PlaceResult[]): string[] {
  const [good, bad] = [results.filter(({ ok }) => ok), results.filter(({ ok }) => !ok)];
  return [...table([...good, ...bad].flatMap(rowsOf)), `${tally(results)}.`];
}
