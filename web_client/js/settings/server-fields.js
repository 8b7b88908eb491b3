// The model, address and key of an OpenAI-compatible server that does one job.

import { setText } from "../i18n.js";
import { button, field, input } from "../ui/controls.js";
import { make } from "../ui/dom.js";

/** @import { SettingName, Settings } from "../types.js" */

/** @param {string} text an address, which the server also takes without its scheme */
export function parseUrl(text) {
  const url = text.includes("://") ? text : `http://${text}`;
  return URL.canParse(url) ? new URL(url) : null;
}

/**
 * @param {Settings} settings
 * @param {HTMLInputElement} control whose id is the name of a setting
 */
const savedText = ({ values }, { id }) => String(values[/** @type {SettingName} */ (id)] ?? "");

/** A setting that holds an API key. The server says only whether it has one, and drops it when its address moves. */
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
    const hasKey = settings[/** @type {keyof Settings & `${string}_set`} */ (`${this.#key.id}_set`)];
    this.#saved = { url: savedText(settings, this.#url), hasKey };
    this.reset();
  }

  reset() {
    this.#key.value = "";
    this.#removing = false;
    this.#explain();
  }

  /** @returns {Record<string, string | null>} empty unless the key is to change */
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
    const kept =
      this.#key.disabled ||
      (!this.#removing && parseUrl(this.#url.value)?.origin === parseUrl(this.#saved.url)?.origin);
    const hasKey = this.#saved.hasKey && !this.#key.value;
    setText(this.#hint, !hasKey ? "llm.keyNone" : kept ? "llm.keySaved" : "llm.keyDropped");
    this.#remove.hidden = !hasKey || !kept || this.#key.disabled;
  }
}

/**
 * @param {"asr" | "embeddings" | "summary" | "backup" | "vision"} role
 * @param {string} [modelId] where another control has the setting's own name
 */
export function serverFields(role, modelId = `${role}_model`) {
  const model = input({ id: modelId, spellcheck: false });
  const url = input({ id: `${role}_url`, spellcheck: false, inputMode: "url" });
  const secret = input({ id: `${role}_api_key`, type: "password", autocomplete: "new-password" });
  const keyField = field(`${role}.key`, secret);
  const element = make("div", "stack", field(`${role}.model`, model), field(`${role}.url`, url), keyField);
  const key = new KeyField(secret, url);
  const showKey = () => (keyField.hidden = !url.value.trim());
  url.oninput = showKey;
  return {
    element,
    model,
    url,
    /** @param {Settings} settings */
    fill(settings) {
      for (const each of [model, url]) each.value = savedText(settings, each);
      key.fill(settings);
      showKey();
    },
    /** @returns {Record<string, string | null>} by the ids of the inputs */
    read: () => ({
      [model.id]: model.value.trim() || null,
      [url.id]: url.value.trim() || null,
      ...(!keyField.hidden && key.read()),
    }),
  };
}
