// A setting that holds an API key. The server says only whether it has one, and drops it when its address moves.

import { button } from "./controls.js";
import { make } from "./dom.js";
import { word } from "./i18n.js";

/** @import { Settings, SettingValues } from "./types.js" */

/** @param {string} text an address, which the server also takes without its scheme */
export function parseUrl(text) {
  const url = text.includes("://") ? text : `http://${text}`;
  return URL.canParse(url) ? new URL(url) : null;
}

export class KeyField {
  #hint = make("span");
  #remove = button("llm.forgetKey", () => this.#askToRemove(), { style: "link" });
  #saved = { url: "", hasKey: false };
  #removing = false;
  #key;
  #url;

  /**
   * Each input's id is the name of its setting.
   * @param {HTMLInputElement} key
   * @param {HTMLInputElement} url
   */
  constructor(key, url) {
    this.#key = key;
    this.#url = url;
    this.#hint.id = `${key.id}-hint`;
    key.setAttribute("aria-describedby", this.#hint.id);
    key.after(make("p", "hint", this.#hint, " ", this.#remove));
    for (const each of [key, url]) each.addEventListener("input", () => this.#explain());
    this.#explain();
  }

  /** @param {Settings} settings */
  fill(settings) {
    const hasKey = settings[/** @type {`${string}_api_key_set`} */ (`${this.#key.id}_set`)];
    this.#saved = { url: String(settings.values[this.#url.id] ?? ""), hasKey };
    this.reset();
  }

  reset() {
    this.#key.value = "";
    this.#removing = false;
    this.#explain();
  }

  /** @returns {SettingValues} empty unless the key is to change */
  read() {
    const key = this.#key.value.trim();
    return key || this.#removing ? { [this.#key.id]: key || null } : {};
  }

  #askToRemove() {
    this.#removing = true;
    this.#key.dispatchEvent(new Event("input"));
    this.#key.focus();
  }

  #explain() {
    const kept = this.#key.disabled || (!this.#removing && parseUrl(this.#url.value)?.origin === parseUrl(this.#saved.url)?.origin);
    const hasKey = this.#saved.hasKey && !this.#key.value;
    word(this.#hint, !hasKey ? "llm.keyNone" : kept ? "llm.keySaved" : "llm.keyDropped");
    this.#remove.hidden = !hasKey || !kept || this.#key.disabled;
  }
}
