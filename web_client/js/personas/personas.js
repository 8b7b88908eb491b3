// The list of personas, and which of them is in use.

import { request } from "../api.js";
import { whoAmI } from "../household/me.js";
import { personaId, state, update } from "../store.js";

/** @import { Persona } from "../types.js" */

let listings = 0;

/** @param {Persona[]} personas */
function setPersonas(personas) {
  const persona = personas.find(({ active }) => active) ?? null;
  update({ personas, persona, status: persona?.id === personaId() ? state.status : null });
}

export async function refreshPersonas() {
  const listing = ++listings;
  const personas = await request("GET", "/api/personas");
  if (listing === listings) setPersonas(personas);
}

/**
 * The owner's persona is a setting, and a member's is their own.
 * @param {string} persona its id
 */
export async function choosePersona(persona) {
  if ((await whoAmI()).owner) await request("PATCH", "/api/settings", { body: { persona } });
  else await request("PATCH", "/api/me", { body: { persona } });
  followPersona(persona);
}

/**
 * Take the server's word for which is in use, without waiting for a long list.
 * @param {string} id
 */
export function followPersona(id) {
  const { personas } = state;
  if (personas.some((each) => each.id === id))
    setPersonas(personas.map((each) => ({ ...each, active: each.id === id })));
  refreshPersonas().catch(() => {});
}

/**
 * The sprite for an emotion, or else the portrait. With no emotion it is for a list, which shows no model.
 * @param {Persona} persona
 * @param {string} [emotion]
 */
export function faceOf({ avatar, sprites, vrm, face_revision }, emotion) {
  const sprite = emotion || !avatar ? (sprites[emotion ?? "calm"] ?? sprites.calm) : undefined;
  /** @param {string | null} url */
  const fresh = (url) => (url && face_revision ? `${url}?revision=${face_revision}` : url);
  return { url: fresh(sprite ?? avatar), sprite: sprite !== undefined, vrm: emotion ? fresh(vrm) : null };
}
