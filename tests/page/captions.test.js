import assert from "node:assert/strict";
import { test } from "node:test";

import { heardLength, leadFor } from "../../web_client/js/stage/captions.js";

const heard = (text, duration_ms, playedMs) => text.slice(0, heardLength({ text, duration_ms }, playedMs));
const clause = (text, message_id = "a") => ({ text, message_id });

test("English is shown a whole word at a time", () => {
  const shown = [0, 500, 900, 1600, 9000].map((ms) => heard("one two six ten,", 1600, ms));
  assert.deepEqual(shown, ["one ", "one two ", "one two six ", "one two six ten,", "one two six ten,"]);
});

test("Chinese is shown a character at a time, with its punctuation, and a Latin word in it whole", () => {
  const shown = [0, 100, 300, 400].map((ms) => heard("你好，用Python吧", 1100, ms));
  assert.deepEqual(shown, ["你", "你好，", "你好，用", "你好，用Python"]);
});

test("a character outside the basic plane is never cut in half", () => {
  assert.equal(heard("𠮷野家", 400, 0), "𠮷");
});

test("a clause with no duration is shown whole", () => {
  assert.equal(heard("Only written.", 0, 0), "Only written.");
});

test("the clauses of one sentence stay together", () => {
  assert.equal(leadFor("Well, ", clause("if you like,"), clause("we can.")), "Well, if you like, ");
  assert.equal(leadFor("", clause("如果你愿意，"), clause("我们就去。")), "如果你愿意，");
});

test("a new sentence or a new reply starts a new line", () => {
  for (const ended of ["Done.", 'She said "no!" ', "好的。", "Well…"])
    assert.equal(leadFor("So, ", clause(ended), clause("Next")), "");
  assert.equal(leadFor("", clause("cut off,"), clause("Next", "b")), "");
  assert.equal(leadFor("stale", null, clause("First")), "");
});
