// The persona's scene, mood and vitals, kept in step with the server's.

import { request } from "../api.js";
import { personaId, state, update, watch } from "../store.js";

/** @import { Status } from "../types.js" */

export const EMOTIONS = /** @type {const} */ ([
  "calm",
  "happy",
  "excited",
  "sad",
  "angry",
  "surprised",
  "tired",
  "hungry",
]);

// Schedules, the passing of time and other programs change it with no word to the page.
const POLL_MS = 20_000;
let version = 0;

/**
 * @param {string} persona whose it is; only that of the one in use is kept
 * @param {Status} status
 */
export function setStatus(persona, status) {
  if (persona !== personaId()) return;
  version += 1;
  update({ status });
}

/** A failure leaves what is shown. An answer is dropped if something newer has come, or been asked for, meanwhile. */
export async function refreshStatus() {
  const [asked, id] = [++version, personaId()];
  const status = id && (await request("GET", "/api/personas/{id}/status", { path: { id } }).catch(() => null));
  if (status && asked === version) setStatus(id, status);
}

export function keepStatusFresh() {
  watch(() => [state.persona], refreshStatus);
  watch(
    () => [state.waiting],
    () => state.waiting || refreshStatus(),
  );
  setInterval(() => document.hidden || refreshStatus(), POLL_MS);
}
