const CONTROLS =
  "a, button, summary, [type=checkbox], [type=radio], label:has([type=checkbox], [type=radio])";

const isOnControl = ({ target }: Event) => target instanceof Element && target.closest(CONTROLS) !== null;

function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Makes a double click, or a held Enter, one action. By the second click something else may be under the pointer: Resume,
 * the next row's Remove, a dialog's button. The system counts the clicks, so the owner's own double-click speed holds.
 */
export function ignoreRepeats(): void {
  let beganOnControl = false;
  const onMouse = (event: MouseEvent) => {
    if (event.detail > 1 && (beganOnControl || isOnControl(event))) swallow(event);
    else if (event.type === "mousedown") beganOnControl = isOnControl(event);
  };
  addEventListener("mousedown", onMouse, true);
  addEventListener("click", onMouse, true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && swallow(event), true);
}

/** Gives the focus to something that is no control, so that Tab and a screen reader go on from there. */
export function focusOn(element: HTMLElement | null | undefined): void {
  if (!element) return;
  if (!element.hasAttribute("tabindex")) {
    element.tabIndex = -1;
    element.addEventListener("blur", () => element.removeAttribute("tabindex"), { once: true });
  }
  element.focus({ preventScroll: true });
}

/** When what has the focus leaves the page, what held it takes over: never its neighbour, which a second Enter would press. */
export function keepFocus(): void {
  let path: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath().filter((each) => each instanceof HTMLElement);
  });
  new MutationObserver(() => {
    if (path[0]?.isConnected !== false || document.activeElement !== document.body) return;
    focusOn(path.find((each) => each.isConnected && !each.contains(document.body)));
  }).observe(document.body, { childList: true, subtree: true });
}
