import assert from "node:assert/strict";
import { test } from "node:test";

import { dueText } from "../../web_client/js/chat/due-text.js";
import en from "../../web_client/js/locales/en.js";
import "./support.js";

const NOW = Date.parse("2030-03-04T23:00:00+08:00");

test("a timer counts down to its end", (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: NOW });
  const left = (seconds) => dueText({ kind: "timer", due: new Date(NOW + seconds * 1000).toISOString() });
  assert.deepEqual([3661, 600, 59.2, 5, 0].map(left), ["1:01:01", "10:00", "1:00", "0:05", en["reminders.due"]]);
});

test("a reminder is shown by the server's clock, and has a date only if it is not today there", (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: NOW });
  assert.equal(dueText({ kind: "reminder", due: "2030-03-04T23:30:00+08:00" }), "23:30");
  assert.match(dueText({ kind: "reminder", due: "2030-03-05T00:30:00+08:00" }), /^Tue,? 5 Mar,? 0?0:30$/);
});
