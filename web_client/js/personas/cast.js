// The personas, and which of them is on the stage.

import { request } from "../api.js";
import { choosePersona } from "../household/me.js";

/** @import { Persona } from "../types.js" */

/** Fires `change` after each listing, and before that `switch` if another persona has taken the stage. */
export class Cast extends EventTarget {
  /** @type {Persona[]} */
  personas = [];
  #listings = 0;

  get current() {
    return this.personas.find(({ active }) => active);
  }

  async refresh() {
    const listing = ++this.#listings;
    const personas = await request("GET", "/api/personas");
    if (listing === this.#listings) this.#take(personas);
  }

  /** @param {string} id */
  async choose(id) {
    await choosePersona(id);
    this.follow(id);
  }

  /**
   * Take the server's word for who is on, without waiting for a long list.
   * @param {string} id
   */
  follow(id) {
    if (this.personas.some((each) => each.id === id)) this.#take(this.personas.map((each) => ({ ...each, active: each.id === id })));
    this.refresh().catch(() => {});
  }

  /**
   * The sprite for an emotion, or else the portrait. With no emotion it is for a list, which shows no model.
   * @param {Persona} persona
   * @param {string} [emotion]
   */
  art({ avatar, sprites, vrm, face_revision }, emotion) {
    const sprite = emotion || !avatar ? (sprites[emotion ?? "calm"] ?? sprites.calm) : undefined;
    /** @param {string | null} url */
    const fresh = (url) => (url && face_revision ? `${url}?revision=${face_revision}` : url);
    return { url: fresh(sprite ?? avatar), sprite: sprite !== undefined, vrm: emotion ? fresh(vrm) : null };
  }

  /** @param {Persona[]} personas */
  #take(personas) {
    const before = this.personas.length ? (this.current?.id ?? "") : null;
    this.personas = personas;
    if (before !== null && before !== (this.current?.id ?? "")) this.dispatchEvent(new Event("switch"));
    this.dispatchEvent(new Event("change"));
  }
}
