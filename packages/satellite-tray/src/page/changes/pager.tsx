import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../parts/controls.tsx";
import { words } from "./words.ts";

interface PagerProps {
  /** Counts from 0. */
  page: number;
  size: number;
  total: number;
  turnTo: (page: number) => void;
}

export const lastPage = (total: number, size: number) => Math.max(0, Math.ceil(total / size) - 1);

export function Pager({ page, size, total, turnTo }: PagerProps) {
  if (total <= size) return null;
  return (
    <div class="pager">
      <Button look="quiet" small idle={page === 0} act={() => turnTo(page - 1)}>
        {words.previous}
      </Button>
      <small role="status">{words.range(page * size + 1, Math.min(total, (page + 1) * size), total)}</small>
      <Button look="quiet" small idle={page >= lastPage(total, size)} act={() => turnTo(page + 1)}>
        {words.next}
      </Button>
    </div>
  );
}

interface PagedProps<Item> {
  items: readonly Item[];
  size: number;
  children: (items: Item[]) => ComponentChildren;
}

/** Shows a list of any length, one page at a time. The pager comes first, so that it stays put as pages turn. */
export function Paged<Item>({ items, size, children }: PagedProps<Item>) {
  const [wanted, turnTo] = useState(0);
  const page = Math.min(wanted, lastPage(items.length, size));
  return (
    <>
      <Pager page={page} size={size} total={items.length} turnTo={turnTo} />
      {children(items.slice(page * size, (page + 1) * size))}
    </>
  );
}
