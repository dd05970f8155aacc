import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ChangeView } from "../../view/visits.ts";
import { SearchField, Segments } from "../parts/controls.tsx";
import { setParams, usePlace } from "../router.ts";
import { ChangeList } from "./change-list.tsx";
import type { Ticks } from "./ticks.ts";
import { countOf, KINDS, search } from "./tree.ts";
import { words } from "./words.ts";

/** The parts of the list, by what Undo does with their changes. */
const PARTS = {
  sure: ["restore"],
  unsure: ["unsure"],
  staying: ["later", "uncovered", "occupied"],
  back: ["unneeded"],
} satisfies Record<string, ChangeView["verdict"][]>;

interface VisitChangesProps {
  changes: ChangeView[];
  ticks: Ticks;
  inside: (change: ChangeView) => ComponentChildren;
}

/** All of a visit's changes, or those that the search in the address finds. */
export function VisitChanges({ changes, ticks, inside }: VisitChangesProps) {
  const { params } = usePlace();
  const [query, kind] = [params.get("q") ?? "", KINDS.find((each) => each === params.get("kind"))];
  const isFiltered = query.trim() !== "" || kind !== undefined;
  const [found, parts] = useMemo(() => {
    const matches = search(changes, query).filter(({ change }) => change === (kind ?? change));
    const lists = Object.entries<readonly string[]>(PARTS).map(([part, verdicts]) => ({
      part: part as keyof typeof PARTS,
      listed: matches.filter(({ verdict }) => verdicts.includes(verdict)),
    }));
    return [countOf(matches), lists.filter(({ listed }) => listed.length > 0)];
  }, [changes, query, kind]);
  if (changes.length === 0) return null;
  return (
    <>
      <div class="toolbar">
        <SearchField label={words.search} value={query} onInput={(q) => setParams({ q })} />
        <Segments
          label={words.show}
          value={kind ?? "all"}
          options={{ all: words.allKinds, ...words.kinds }}
          choose={(chosen) => setParams({ kind: chosen === "all" ? undefined : chosen })}
        />
      </div>
      <p class={found === 0 ? "card empty muted" : "unseen"} role="status">
        {isFiltered && words.found(found)}
      </p>
      {parts.map(({ part, listed }) => (
        <section key={part} aria-labelledby={`changes-${part}`}>
          <div>
            <h3 id={`changes-${part}`}>{words.parts[part][0]}</h3>
            <small>
              {words.joined([
                words.parts[part][1],
                part === "sure" && listed.some(({ by }) => by === "command") && words.mayBeMixed,
              ])}
            </small>
          </div>
          <ChangeList
            key={`${kind} ${query}`}
            changes={listed}
            ticks={part === "sure" || part === "unsure" ? ticks : undefined}
            isFiltered={isFiltered}
            inside={inside}
          />
        </section>
      ))}
    </>
  );
}
