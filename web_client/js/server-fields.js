// The model, address and key of an OpenAI-compatible server that does one job.

import { field, input } from "./controls.js";
import { make } from "./dom.js";
import { KeyField } from "./key-field.js";

/** @import { Settings, SettingValues } from "./types.js" */

/**
 * @param {"asr" | "embeddings" | "summary" | "backup"} role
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
      for (const each of [model, url]) each.value = String(settings.values[each.id] ?? "");
      key.fill(settings);
      showKey();
    },
    /** @returns {SettingValues} */
    read: () => ({ [model.id]: model.value.trim() || null, [url.id]: url.value.trim() || null, ...(!keyField.hidden && key.read()) }),
  };
}
