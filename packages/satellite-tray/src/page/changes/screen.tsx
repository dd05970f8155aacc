import { FileDiff } from "lucide-preact";
import { useEffect } from "preact/hooks";
import type { View } from "../../view.ts";
import { Empty } from "../parts/display.tsx";
import { go, setParams, usePlace } from "../router.ts";
import { Awaited, useAsked } from "./asked.tsx";
import { lastPage, Pager } from "./pager.tsx";
import { VisitCard } from "./visit-card.tsx";
import { VisitPage } from "./visit-page.tsx";
import { words } from "./words.ts";

const VISITS_ON_A_PAGE = 10;

function Visits({ page, stamp }: { page: number; stamp: string }) {
  const asked = useAsked("visits", { from: page * VISITS_ON_A_PAGE, count: VISITS_ON_A_PAGE }, { stamp });
  const last = asked.value && lastPage(asked.value.total, VISITS_ON_A_PAGE);
  // Visits grow too old, so a page that an address names may be gone.
  useEffect(() => {
    if (last !== undefined && page > last) setParams({ page: String(last + 1) });
  }, [page, last]);
  return (
    <>
      <p class="lead">{words.note}</p>
      <Awaited {...asked}>
        {({ visits, from, total }) =>
          total === 0 ? (
            <Empty icon={FileDiff} title={words.noVisits} />
          ) : (
            <section>
              <ul class="stack">
                {visits.map((visit) => (
                  <VisitCard key={visit.key} visit={visit} level="h2" />
                ))}
              </ul>
              <Pager
                page={from / VISITS_ON_A_PAGE}
                size={VISITS_ON_A_PAGE}
                total={total}
                turnTo={(next) => go("changes", { page: String(next + 1) })}
              />
            </section>
          )
        }
      </Awaited>
    </>
  );
}

/** The list of visits, or the one that the address names. */
export function Changes({ view: { visitsStamp } }: { view: View }) {
  const { params } = usePlace();
  const [visit, page] = [params.get("visit"), Number(/^[1-9]\d{0,5}$/.exec(params.get("page") ?? "") ?? 1)];
  return visit ? (
    <VisitPage key={visit} visit={visit} stamp={visitsStamp} />
  ) : (
    <Visits page={page - 1} stamp={visitsStamp} />
  );
}
