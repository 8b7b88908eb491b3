// Which voice speaks. The `voice` setting outranks the GPTSOVITS_* variables, and those a persona's own voice.

import { request } from "../api.js";
import { dismiss } from "../ui/notices.js";

/** @import { Voice } from "../types.js" */

export const VOICE_FAILURES =
  /voice|_audio$|^(server|reference|weights|piper)_|^(wrong_server|transcript_missing|language_unsupported|models_lost|key_refused)$/;

export const listVoices = () => request("GET", "/api/voices");

/** @param {string | null} voice null follows the persona */
export function useVoice(voice) {
  dismiss(VOICE_FAILURES);
  return request("PATCH", "/api/settings", { body: { voice } });
}

/**
 * Clear whatever outranks the voice that a persona was just given.
 * @param {string} voice
 * @param {boolean} active whether that persona is the one in use
 * @returns {Promise<boolean>} false if a flag or a variable still outranks it
 */
export async function clearOverride(voice, active) {
  const [{ values, locked }, voices] = await Promise.all([request("GET", "/api/settings"), listVoices()]);
  if (locked.includes("voice")) return values.voice === voice;
  const outranked = voices.some(({ id, source }) => source === "environment" && id !== voice);
  if (outranked && !active) return false;
  await useVoice(outranked ? voice : null);
  return true;
}

/**
 * @param {Voice} voice
 * @param {{id: string, name: string}} persona
 * @param {import("../ui/form-status.js").FormStatus} outcome
 */
export function assignVoice(voice, persona, outcome) {
  return outcome.run("saving", async () => {
    const { active } = await request("PUT", "/api/personas/{id}", {
      path: { id: persona.id },
      body: { voice: voice.id },
    });
    const values = { voice: voice.name, name: persona.name };
    if (await clearOverride(voice.id, active)) outcome.say("voices.assigned", values);
    else outcome.say("voices.outranked", values, "bad");
  });
}
