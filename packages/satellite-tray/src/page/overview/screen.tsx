import type { View } from "../../view.ts";
import { ChangedToday } from "../changes/today.tsx";
import { Failure } from "../parts/failure.tsx";
import { Questions, Unanswered } from "../questions/questions.tsx";
import { Problems } from "../problems/list.tsx";
import { RecentActivity } from "../history/recent.tsx";
import { FirstSteps } from "../invite/first-steps.tsx";
import { Welcome } from "../invite/screen.tsx";
import { Now } from "./now.tsx";

export function Overview({ view }: { view: View }) {
  return (
    <>
      {view.pairings.length > 0 && <Questions view={view} />}
      {view.questions.length > 0 && <Failure floats={false} />}
      <Problems view={view} />
      <Unanswered view={view} />
      {/* After the problems, since the list of pairings may be empty only because it cannot be read. */}
      {view.pairings.length === 0 && <Welcome problem={view.inviteProblem} />}
      <FirstSteps pairings={view.pairings} />
      <Now view={view} />
      <ChangedToday view={view} />
      <RecentActivity view={view} />
    </>
  );
}
