import type { Matches } from "../../view/rules.ts";
import { words } from "./words.ts";

export const Names = ({ names }: { names: string[] }) =>
  names.map((name, at) => [at > 0 && words.comma, <bdi key={at}>{name}</bdi>]);

export const matchesNothing = (matches: Matches | undefined) => matches?.count === 0 && !matches.isPartial;

/** What a typed rule covers now. One that `protects` and covers nothing stands out. */
export function MatchesLine({ matches, protects }: { matches: Matches | undefined; protects: boolean }) {
  if (!matches) return <small>{words.looking}</small>;
  const { paths, count, isPartial } = matches;
  if (matchesNothing(matches))
    return (
      <small class={protects ? "warning" : undefined}>
        {protects ? words.protectsNothing : words.noMatch}
      </small>
    );
  if (count === 0) return <small>{words.noMatchYet}</small>;
  return (
    <small class="matches">
      {words.matchesNow}
      <Names names={paths} />
      {count > paths.length && words.andMore(count - paths.length)}
      {isPartial && words.perhapsOthers}
    </small>
  );
}
