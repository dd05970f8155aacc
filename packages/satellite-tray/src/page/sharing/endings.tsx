import type { RunningView } from "../../view/sharing.ts";
import { language } from "../language.ts";
import { words } from "./words.ts";

/** For `useReply`: what runs can change while the owner reads. */
export const WHILE_OPEN = { everyMs: 2_000 };

/** Names what a dialog's verb would end. */
export function Endings({ running = [], why }: { running: RunningView[] | undefined; why: string }) {
  if (running.length === 0) return null;
  return (
    <div class="caution endings" role="alert">
      <p>
        <strong>{words.ends}</strong> {why}
      </p>
      {/* It may scroll, which a keyboard can do only with the focus in it. */}
      <ul tabIndex={running.length > 3 ? 0 : undefined}>
        {running.map(({ what, name, jobId }, at) => (
          <li key={jobId ?? at}>
            {what?.[language]} {name !== undefined && <code>{name}</code>}
          </li>
        ))}
      </ul>
    </div>
  );
}
