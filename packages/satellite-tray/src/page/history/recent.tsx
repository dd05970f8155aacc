import type { View } from "../../view.ts";
import { isFold } from "../../view/history-pages.ts";
import { formatTime } from "../language.ts";
import { Button } from "../parts/controls.tsx";
import { Section } from "../parts/display.tsx";
import { go } from "../router.ts";
import { FoldSummary, RowSummary } from "./row.tsx";
import { words } from "./words.ts";

export function RecentActivity({ view: { history } }: { view: View }) {
  if (history.length === 0) return null;
  const all = (
    <Button look="quiet" small act={() => go("history")}>
      {words.seeAll}
    </Button>
  );
  return (
    <Section title={words.recent} action={all}>
      <ol class="card activities">
        {history.map((row) => (
          <li key={row.key} class="activity">
            {isFold(row) ? (
              <FoldSummary fold={row} clock={formatTime} />
            ) : (
              <RowSummary row={row} clock={formatTime} />
            )}
          </li>
        ))}
      </ol>
    </Section>
  );
}
