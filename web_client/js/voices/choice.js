// Which voice speaks. The `voice` setting outranks the GPTSOVITS_* variables, and those a persona's own voice.

import { request } from "../api.js";
import { button } from "../ui/controls.js";
import { dismiss } from "../ui/notices.js";

/** @import { Voice } from "../types.js" */
/** @import { FormStatus } from "../ui/form-status.js" */

export const VOICE_FAILURES =
  /voice|_audio$|^(server|reference|weights|piper|kokoro|phonemizer)_|^(wrong_server|transcript_missing|language_unsupported|models_lost|key_refused)$/;

export const listVoices = () => request("GET", "/api/voices");

/** @param {string | null} voice null follows the persona */
export function useVoice(voice) {
  dismiss(VOICE_FAILURES);
  return request("PATCH", "/api/settings", { body: { voice } });
}

/**
 * After a persona was given a voice, say so if another one outranks it. Only the user lifts a choice made for all.
 * @param {{voice: string, name: string}} values the names of the voice and the persona
 * @param {string} id the voice's
 * @param {FormStatus} outcome
 * @param {() => unknown} [onLifted]
 * @returns {Promise<boolean>} whether it is outranked
 */
export async function explainIfOutranked(values, id, outcome, onLifted) {
  const [settings, voices] = await Promise.all([request("GET", "/api/settings"), listVoices()]);
  const variables = voices.find(({ source }) => source === "environment")?.id;
  const above = settings.values.voice ?? variables ?? id;
  if (above === id) {
    dismiss(VOICE_FAILURES);
    return false;
  }
  if (settings.locked.includes("voice") || variables) outcome.say("voices.outranked", values, "bad");
  else {
    const chosen = voices.find((voice) => voice.id === above)?.name ?? above;
    const lift = async () => {
      if (!(await outcome.run("saving", () => useVoice(null)))) return;
      outcome.say("voices.assigned", values);
      onLifted?.();
    };
    outcome.say("voices.chosenForAll", { ...values, chosen }, "");
    outcome.line.append(" ", button("voices.follow", lift, { style: "link" }));
  }
  return true;
}

/**
 * @param {Voice} voice
 * @param {{id: string, name: string}} persona
 * @param {FormStatus} outcome
 * @param {() => unknown} [onLifted]
 */
export function assignVoice(voice, persona, outcome, onLifted) {
  return outcome.run("saving", async () => {
    await request("PUT", "/api/personas/{id}", { path: { id: persona.id }, body: { voice: voice.id } });
    const values = { voice: voice.name, name: persona.name };
    if (!(await explainIfOutranked(values, voice.id, outcome, onLifted))) outcome.say("voices.assigned", values);
  });
}
