import assert from "node:assert/strict";
import { test } from "node:test";

import { ignoreSecondClicks } from "../../web_client/js/ui/double-click.js";

test("taps that the browser does not count are told apart by their time and place", () => {
  const view = new EventTarget();
  ignoreSecondClicks(view);
  function tap(timeStamp, clientX) {
    const lifted = Object.assign(new Event("pointerup"), { pointerType: "touch", clientX, clientY: 0 });
    view.dispatchEvent(Object.defineProperty(lifted, "timeStamp", { value: timeStamp }));
    return view.dispatchEvent(Object.assign(new Event("click", { cancelable: true }), { detail: 1 }));
  }
  assert.deepEqual([tap(0, 0), tap(150, 5), tap(300, 80), tap(900, 80)], [true, false, true, true]);
});
