import assert from "node:assert/strict";
import { test } from "node:test";

import { faceOf, followPersona, refreshPersonas } from "../../web_client/js/personas/personas.js";
import { refreshStatus, setStatus } from "../../web_client/js/personas/status.js";
import { state, update } from "../../web_client/js/store.js";
import { holdRequests } from "./support.js";

const listing = (active) => ["wren", "pip"].map((id) => ({ id, active: id === active }));
const useWren = () => update({ personas: listing("wren"), persona: listing("wren")[0], status: { emotion: "sad" } });

test("a slow listing does not replace a newer one", async () => {
  const requests = holdRequests();
  const both = Promise.all([refreshPersonas(), refreshPersonas()]);
  await requests[1].answer(listing("pip"));
  await requests[0].answer(listing("wren"));
  await both;
  assert.equal(state.persona.id, "pip");
});

test("a mood lasts through a listing, and goes with its persona", () => {
  holdRequests();
  useWren();
  followPersona("wren");
  assert.deepEqual(state.status, { emotion: "sad" });
  followPersona("pip");
  setStatus("wren", { emotion: "happy" });
  assert.deepEqual([state.persona.id, state.status], ["pip", null]);
});

test("a polled status does not replace one that the call has reported since", async () => {
  const requests = holdRequests();
  useWren();
  const polling = refreshStatus();
  setStatus("wren", { emotion: "happy" });
  await requests[0].answer({ emotion: "calm" });
  await polling;
  assert.equal(state.status.emotion, "happy");
});

test("the stage shows an emotion's sprite or the calm one, and a list shows the portrait", () => {
  const persona = { avatar: "/face", sprites: { calm: "/calm", sad: "/sad" }, vrm: "/model", face_revision: "7" };
  assert.deepEqual(faceOf(persona, "sad"), { url: "/sad?revision=7", sprite: true, vrm: "/model?revision=7" });
  assert.equal(faceOf(persona, "angry").url, "/calm?revision=7");
  assert.deepEqual(faceOf(persona), { url: "/face?revision=7", sprite: false, vrm: null });
  assert.equal(faceOf({ ...persona, avatar: null }).url, "/calm?revision=7");
});
