import type { View } from "../../view.ts";
import { ChangedToday } from "../changes/today.tsx";
import { Failure } from "../parts/failure.tsx";
import { Questions } from "../questions/questions.tsx";
import { words } from "./words.ts";
import { Problems } from "../problems/list.tsx";
import { ActivityList } from "../history/screen.tsx";
import { FirstSteps } from "../invite/first-steps.tsx";
import { Welcome } from "../invite/screen.tsx";
import { Now } from "./now.tsx";

const RECENT_ACTIVITIES = 5;

export function Overview({ view }: { view: View }) {
  return (
    <>
      {view.pairings.length === 0 ? (
        <Welcome problem={view.inviteProblem} />
      ) : (
        <Questions waiting={view.questions} />
      )}
      {view.questions.length > 0 && <Failure floats={false} />}
      <Problems view={view} />
      <FirstSteps pairings={view.pairings} />
      <Now view={view} />
      <ChangedToday view={view} />
      {view.history.length > 0 && (
        <section>
          <h2>{words.recent}</h2>
          <ActivityList activities={view.history.slice(0, RECENT_ACTIVITIES)} />
        </section>
      )}
    </>
  );
}
