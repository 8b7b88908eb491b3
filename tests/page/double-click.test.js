import assert from "node:assert/strict";
import { test } from "node:test";

import { ignoreSecondClicks } from "../../web_client/js/ui/double-click.js";

/** Taps on an element, at [time, place] each, and says which of the clicks got through. */
function tapsOn(className, taps) {
  const view = Object.assign(new EventTarget(), {
    closest: (selector) => (selector.includes(className) ? view : null),
  });
  ignoreSecondClicks(view);
  return taps.map(([timeStamp, clientX]) => {
    const lifted = Object.assign(new Event("pointerup"), { pointerType: "touch", clientX, clientY: 0 });
    view.dispatchEvent(Object.defineProperty(lifted, "timeStamp", { value: timeStamp }));
    return view.dispatchEvent(Object.assign(new Event("click", { cancelable: true }), { detail: 1 }));
  });
}

const TAPS = [
  [0, 0],
  [150, 5],
  [300, 80],
  [900, 80],
];

test("taps that the browser does not count are told apart by their time and place", () => {
  assert.deepEqual(tapsOn("button", TAPS), [true, false, true, true]);
});

test("every pat counts, however quick", () => {
  assert.deepEqual(tapsOn(".touch", TAPS), [true, true, true, true]);
});
