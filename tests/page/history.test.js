import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import * as history from "../../web_client/js/chat/history.js";
import { state, update } from "../../web_client/js/store.js";
import { holdRequests } from "./support.js";

/** Messages named by letters, and dated in the order of the alphabet. */
const messages = (letters) =>
  [...letters].map((id) => ({ id, role: "user", text: id, time: new Date(id.charCodeAt(0) * 1000).toISOString() }));
const letters = (list = state.messages) => list.map(({ text }) => text).join("");
const use = (id) => update({ personas: [{ id }], persona: { id } });

let requests;
beforeEach(() => {
  requests = holdRequests();
});

async function reload(page, more, meanwhile = () => {}) {
  const reloading = history.reloadHistory();
  meanwhile();
  await requests.at(-1).answer({ messages: messages(page), more });
  await reloading;
}

test("a new version of a message takes its place", () => {
  for (const message of [...messages("abc"), { id: "b", text: "B" }]) history.putMessage(message);
  assert.equal(letters(), "aBc");
});

test("a reload keeps the earlier messages that join up with it", async () => {
  update({ messages: messages("abcd"), hasEarlier: false });
  await reload("cde", true);
  assert.deepEqual([letters(), state.hasEarlier], ["abcde", false]);
});

test("a reload drops the earlier messages if there is a gap, or if the server has no more", async () => {
  update({ messages: messages("ab") });
  await reload("xyz", true);
  assert.deepEqual([letters(), state.hasEarlier], ["xyz", true]);
  await reload("z", false);
  assert.deepEqual([letters(), state.hasEarlier], ["z", false]);
});

test("what happens during a reload is not undone by its older answer", async () => {
  await reload("abc", false, () => {
    history.putMessage(messages("d")[0]);
    history.removeMessages("a");
    history.rewordMessage("b", "B");
  });
  assert.equal(letters(), "Bcd");
});

test("an answer for the persona before is dropped", async () => {
  await reload("abc", false, history.resetHistory);
  assert.equal(letters(), "");
});

test("earlier messages go in front once, however often they were asked for", async () => {
  update({ messages: messages("cd"), hasEarlier: true });
  const loading = Promise.all([history.loadEarlier(), history.loadEarlier()]);
  for (const { answer } of requests) await answer({ messages: messages("ab"), more: false });
  await loading;
  assert.match(requests[0].url, /before=c$/);
  assert.deepEqual([letters(), state.hasEarlier], ["abcd", false]);
});

test("clearing hides one persona's messages so far, even once the last of them is forgotten", () => {
  use("wren");
  update({ messages: messages("abc") });
  history.setCleared(true);
  history.putMessage(messages("d")[0]);
  assert.equal(letters(history.messagesInView()), "d");
  history.removeMessages("c");
  assert.equal(letters(history.messagesInView()), "d");
  use("other");
  assert.equal(letters(history.messagesInView()), "abd");
  update({ personas: [], persona: null });
  assert.equal(letters(history.messagesInView()), "");
  use("wren");
  history.setCleared(false);
  assert.equal(letters(history.messagesInView()), "abd");
});

test("a cleared message that is dated in the future hides no later one", () => {
  use("wren");
  update({ messages: [{ id: "imported", time: "2999-01-01T00:00:00Z" }] });
  history.setCleared(true);
  update({ messages: [{ id: "new", text: "new", time: new Date(Date.now() + 1000).toISOString() }] });
  assert.equal(letters(history.messagesInView()), "new");
});
