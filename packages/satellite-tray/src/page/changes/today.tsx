import type { View } from "../../view.ts";
import { Button } from "../parts/controls.tsx";
import { Section } from "../parts/display.tsx";
import { ProblemNote } from "../problems/note.tsx";
import { go } from "../router.ts";
import { useAsked } from "./asked.tsx";
import { VisitCard } from "./visit-card.tsx";
import { words } from "./words.ts";

const SHOWN_VISITS = 3;

/** What assistants have changed since midnight. */
export function ChangedToday({ view }: { view: View }) {
  const request = { from: 0, count: SHOWN_VISITS, since: new Date().setHours(0, 0, 0, 0) };
  const { value, problem } = useAsked("visits", request, { stamp: view.visitsStamp });
  if (!problem && !value?.total) return null;
  const more = (value?.total ?? 0) - SHOWN_VISITS;
  const all = (
    <Button look="quiet" small act={() => go("changes")}>
      {words.allVisits}
    </Button>
  );
  return (
    <Section title={words.today} action={all}>
      <ProblemNote problem={problem} />
      <ul class="stack">
        {value?.visits.map((visit) => (
          <VisitCard key={visit.key} visit={visit} level="h3" />
        ))}
      </ul>
      {more > 0 && <small>{words.moreToday(more)}</small>}
    </Section>
  );
}
