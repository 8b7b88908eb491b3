import assert from "node:assert/strict";
import { test } from "node:test";

import { Failure } from "../../web_client/js/api.js";
import { Call } from "../../web_client/js/call/call.js";
import { listeningMode, state, update } from "../../web_client/js/store.js";
import { settle } from "./support.js";

class FakeMicrophone extends EventTarget {
  track = null;
  problem = null;

  async open() {
    this.track = { enabled: true };
    this.dispatchEvent(new Event("change"));
  }

  close() {
    this.track = null;
    this.dispatchEvent(new Event("change"));
  }
}

class FakeConnection {
  commands = [];
  at = Date.now();
  closed = new Promise((resolve) => (this.close = resolve));

  constructor(onMessage, failure) {
    this.report = (data) => onMessage({ type: "server-message", data });
    this.failure = failure;
  }

  async open(resume) {
    this.resume = resume;
    if (this.failure) throw this.failure;
  }

  setMicrophone(track, enabled) {
    this.enabled = enabled;
  }

  send(type, data) {
    this.commands.push(data.t ? [data.t, data.d] : [type]);
  }
}

/** A call on a stopped clock. Its attempts meet `outcomes` in turn, and succeed at a null and after the last. */
async function started(t, ...outcomes) {
  t.mock.timers.enable({ apis: ["setTimeout", "setInterval", "Date"] });
  const [connections, failures, microphone] = [[], [], new FakeMicrophone()];
  const call = new Call(microphone, { play() {} }, (onMessage) => {
    connections.push(new FakeConnection(onMessage, outcomes.shift()));
    return connections.at(-1);
  });
  call.onFailure = ({ code }) => failures.push(code);
  t.after(() => call.end());
  void call.start();
  await settle();
  async function pass(ms) {
    for (await settle(); ms > 0; ms -= 50) {
      t.mock.timers.tick(50);
      await settle();
    }
  }
  return { call, connections, failures, microphone, pass };
}

const offline = new Failure("offline");

test("a first attempt that fails is reported, and not tried again", async (t) => {
  const { connections, failures, pass } = await started(t, offline);
  await pass(5000);
  assert.deepEqual([state.phase, failures, connections.length], ["off", ["offline"], 1]);
});

test("a lost call is tried again at doubling gaps up to three seconds, which start afresh once it is back", async (t) => {
  const { connections, failures, pass } = await started(t, null, ...Array(5).fill(offline));
  connections[0].close();
  await pass(9000);
  assert.equal(state.phase, "reconnecting");
  await pass(750);
  assert.equal(state.phase, "live");
  connections.at(-1).close();
  await pass(250);
  const gaps = connections.slice(1).map(({ at }, index) => at - connections[index].at);
  assert.deepEqual(gaps, [250, 500, 1000, 2000, 3000, 3000, 250]);
  assert.deepEqual(failures, []);
});

for (const [code, status, reported] of [
  ["too_many_calls", 429, "too_many_calls"],
  ["unauthorized", 401, "unauthorized"],
  ["bad_request", 400, "refused"],
  ["not_ready", 503, null],
  ["general", 429, null],
]) {
  test(`${status} ${code} ${reported ? "ends" : "does not end"} the retries`, async (t) => {
    const { connections, failures, pass } = await started(t, null, new Failure(code, "", status));
    connections[0].close();
    await pass(1000);
    assert.deepEqual([state.phase, failures], reported ? ["off", [reported]] : ["live", []]);
  });
}

test("a call that is ended while it reconnects stays ended", async (t) => {
  const { call, connections, pass } = await started(t);
  connections[0].close();
  await pass(100);
  call.end();
  await pass(5000);
  assert.deepEqual([state.phase, connections.length], ["off", 1]);
});

test("the mute and the mode carry over to a new connection, and the turn and the greeting do not", async (t) => {
  const { call, connections, pass } = await started(t);
  call.setMode("wake");
  call.setMuted(true);
  assert.deepEqual(connections[0].commands[1], ["wake", {}]);
  update({ turn: "speaking" });
  connections[0].close();
  await pass(250);
  connections[1].report({ type: "listening", mode: "wake", awake: false, muted: false });
  const { resume, enabled, commands } = connections[1];
  assert.deepEqual([resume, enabled, commands], [true, false, [["listening", { mode: "wake" }]]]);
  assert.deepEqual([state.muted, state.turn], [true, "idle"]);
});

test("the microphone stays silent until the last preview has ended", async (t) => {
  const { call, microphone } = await started(t);
  const [first, second] = [call.silence(), call.silence()];
  first();
  assert.deepEqual([microphone.track.enabled, state.muted], [false, false]);
  second();
  assert.equal(microphone.track.enabled, true);
});

test("a mute lets go of push-to-talk, and leaving push-to-talk restores the mode before", async (t) => {
  const { call, connections } = await started(t);
  call.setMode("wake");
  call.setPushToTalk(true);
  call.hold(true);
  call.setMuted(true);
  call.hold(true);
  assert.deepEqual(connections[0].commands.slice(-2), [
    ["hold", { down: true }],
    ["hold", { down: false }],
  ]);
  call.setPushToTalk(false);
  assert.equal(listeningMode(), "wake");
});
