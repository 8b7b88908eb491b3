// Nothing here means a double click. Its second half would act again, or on whatever has slid under the pointer.

// A mouse's double clicks are counted by the system, in `detail`. Safari counts no taps, so those are timed.
const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PX = 24;
const PRESSABLE = "button, a, summary, select, [type=checkbox], [type=radio], [role=button]";
// Every pat counts. The press that began a drag of the window would also make the next one a second click.
const REPEATABLE = ".companion .touch";

/** @param {Window} view */
export function ignoreSecondClicks(view) {
  /** @type {PointerEvent | null} */
  let lastTap = null;
  let secondTap = false;

  /** @param {PointerEvent} event */
  function noteTap(event) {
    secondTap =
      lastTap !== null &&
      event.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS &&
      Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) < DOUBLE_TAP_PX;
    lastTap = event.pointerType === "touch" ? event : null;
  }

  /** @param {MouseEvent} event with a `detail` of 0 if a key or a script made it */
  function swallow(event) {
    const target = /** @type {Element} */ (event.target);
    if (event.detail < (secondTap ? 1 : 2) || target.closest(REPEATABLE)) return;
    event.stopImmediatePropagation();
    // It is the press that selects a word, which must go on working.
    if (event.type === "click" || target.closest(PRESSABLE)) event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  function swallowHeldEnter(event) {
    if (event.repeat && event.key === "Enter" && /** @type {Element} */ (event.target).closest(PRESSABLE))
      event.preventDefault();
  }

  view.addEventListener("pointerup", noteTap, true);
  view.addEventListener("mousedown", swallow, true);
  view.addEventListener("click", swallow, true);
  view.addEventListener("keydown", swallowHeldEnter, true);
}
