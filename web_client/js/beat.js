// Timing for what is drawn. An element may be in the pop-out window, while its page is hidden and that page's timers run slow.

/**
 * Wait by both windows' clocks, since the pop-out's stops for good when it closes.
 * @param {Element} element
 * @param {number} ms
 * @returns {Promise<void>}
 */
export function beat(element, ms) {
  return new Promise((resolve) => {
    for (const view of new Set([window, element.ownerDocument.defaultView])) view?.setTimeout(resolve, ms);
  });
}

/** @param {Element} element */
export const inSight = (element) => element.isConnected && !element.ownerDocument.hidden;

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
