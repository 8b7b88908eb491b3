import assert from "node:assert/strict";
import { test } from "node:test";

import { statusLine } from "../../web_client/js/stage/indicators.js";
import { listeningState, prefer, state, update, watch } from "../../web_client/js/store.js";
import { define } from "./support.js";

test("a watcher runs once for each update that changes what it selects, and is given the values before", () => {
  const calls = [];
  watch(
    () => [state.muted, state.held],
    (before) => calls.push(before),
  );
  update({ awake: true });
  update({ muted: false });
  update({ muted: true, held: true });
  update({ held: false });
  assert.deepEqual(calls, [
    [false, false],
    [true, true],
  ]);
});

test("an update made by one watcher reaches a later one once, with the newest state", () => {
  const seen = [];
  watch(
    () => [state.speaker],
    () => state.speaker === "first" && update({ speaker: "second" }),
  );
  watch(
    () => [state.speaker],
    () => seen.push(state.speaker),
  );
  update({ speaker: "first" });
  assert.deepEqual(seen, ["second"]);
});

test("a preference is stored beside those of another tab", () => {
  localStorage.setItem("voice-agent", JSON.stringify({ theme: "dark" }));
  prefer({ volume: 40 });
  assert.deepEqual(JSON.parse(localStorage.getItem("voice-agent")), { theme: "dark", volume: 40 });
});

test("a preference holds where storage is blocked", () => {
  define("localStorage", undefined);
  prefer({ volume: 40 });
  assert.equal(state.preferences.volume, 40);
});

test("stored preferences are read at the start, except those that are damaged", async () => {
  for (const [index, [stored, theme]] of [
    ['{"theme": "dark", "volume": "loud"}', "dark"],
    ["{", ""],
    ["null", ""],
  ].entries()) {
    localStorage.setItem("voice-agent", stored);
    const { preferences } = (await import(`../../web_client/js/store.js?start=${index}`)).state;
    assert.deepEqual([preferences.theme, preferences.volume], [theme, 100]);
  }
});

const LIVE = { health: "ready", phase: "live", micOpen: true };
for (const [name, changes, preferences, listening, status] of [
  ["a server that is starting", { health: "starting", phase: "off" }, {}, "off", "status.starting"],
  ["no call", { phase: "off" }, {}, "off", "status.off"],
  ["a typed message with no call", { phase: "off", waiting: true }, {}, "off", "status.thinking"],
  ["a lost connection", { phase: "reconnecting", muted: true }, {}, "off", "status.reconnecting"],
  ["an open call", {}, {}, "open", "status.idle"],
  ["a mute", { muted: true }, {}, "muted", "status.muted"],
  ["a reply during a mute", { muted: true, turn: "speaking" }, {}, "muted", "status.speaking"],
  ["no microphone", { micOpen: false }, {}, "off", "status.typeOnly"],
  ["waiting for the wake word", { serverMode: "wake", awake: false }, {}, "dozing", "status.dozing"],
  ["in a quiet spell", { awake: false }, {}, "dozing", "status.dozing"],
  ["after the wake word", { serverMode: "wake", awake: true }, {}, "open", "status.idle"],
  ["the server's push-to-talk", { serverMode: "push-to-talk" }, {}, "held", "status.hold"],
  ["push-to-talk, pressed", { held: true }, { pushToTalk: true, listening: "wake" }, "open", "status.hold"],
]) {
  test(`what is shown for ${name}`, () => {
    update({ ...LIVE, ...changes });
    prefer(preferences);
    assert.deepEqual([listeningState(), statusLine()[0]], [listening, status]);
  });
}
