import { ChevronDown, ChevronUp, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, RenderableProps } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./controls.tsx";
import { common } from "./words.ts";

export type Tone = "good" | "warn" | "bad";

export const Tag = ({ tone, children }: RenderableProps<{ tone?: Tone }>) => (
  <span class={`tag ${tone ?? ""}`}>{children}</span>
);

export const Badge = ({ icon: Icon, tone }: { icon: LucideIcon; tone?: Tone }) => (
  <span class={`badge ${tone ?? ""}`}>
    <Icon />
  </span>
);

/** A part of a screen. `action` stands at the right of its title. */
export function Section({
  title,
  action,
  children,
}: RenderableProps<{ title: string; action?: ComponentChildren }>) {
  return (
    <section>
      <div class="row">
        <h2>{title}</h2>
        {action}
      </div>
      {children}
    </section>
  );
}

/** Stands where a list would, and says what will come there. */
export function Empty({ icon, title, children }: RenderableProps<{ icon: LucideIcon; title: string }>) {
  return (
    <div class="card empty">
      <Badge icon={icon} />
      <strong>{title}</strong>
      {children && <small>{children}</small>}
    </div>
  );
}

const FOLDED_PATHS = 5;

/** One path a line: the first few, and the rest on request. `more` counts those that are not in `paths`. */
export function PathList({ paths, more = 0 }: { paths: readonly string[]; more?: number }) {
  const [isOpen, setOpen] = useState(false);
  // A button in place of one line would save nothing.
  const folds = paths.length > FOLDED_PATHS + 1;
  const isFolded = folds && !isOpen;
  const unfold = more > 0 ? common.showMore(paths.length - FOLDED_PATHS) : common.showAll(paths.length);
  return (
    <div class="paths">
      {/* Open, it scrolls, which a keyboard can do only with the focus in it. */}
      <ul class={isOpen ? "open" : undefined} tabIndex={isOpen ? 0 : undefined}>
        {(isFolded ? paths.slice(0, FOLDED_PATHS) : paths).map((path) => (
          <li>
            <bdi class="path">{path}</bdi>
          </li>
        ))}
        {more > 0 && (
          <li class="muted">{common.notListed(more + (isFolded ? paths.length - FOLDED_PATHS : 0))}</li>
        )}
      </ul>
      {folds && (
        <Button look="quiet" small icon={isOpen ? ChevronUp : ChevronDown} act={() => setOpen(!isOpen)}>
          {isOpen ? common.showFewer : unfold}
        </Button>
      )}
    </div>
  );
}
