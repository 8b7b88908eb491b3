// The recognizer's part of the settings: a Whisper on this machine, or a server.

import { setText } from "../i18n.js";
import { byId } from "../ui/dom.js";
import { formatSize } from "../ui/progress.js";
import { serverFields } from "./server-fields.js";

/** @import { SettingChanges, Settings } from "../types.js" */

/** @param {Settings} settings */
function localOptions({ asr_models, values }) {
  const options = asr_models.map(({ name, size, installed }) => {
    const option = new Option(name, name);
    if (installed) return option;
    return setText(option, "hearing.toDownload", {
      model: name,
      size: typeof size === "number" ? formatSize(size) : size,
    });
  });
  // The setting can also name a checkpoint or a folder that the catalogue lacks.
  const current = String(values.asr_model);
  return values.asr_url || options.some(({ value }) => value === current)
    ? options
    : [new Option(current, current), ...options];
}

export class AsrSettings {
  #choices = byId("asr_model", HTMLSelectElement);
  #atServer = setText(new Option("", ""), "hearing.server");
  #server = serverFields("asr", "asr-server-model");

  constructor() {
    this.#choices.closest(".pair")?.after(this.#server.element);
    this.#choices.onchange = () => this.#chosen();
    this.#chosen();
  }

  /** @param {Settings} settings */
  fill(settings) {
    const { values, locked } = settings;
    // An address outranks a local model, so a fixed one leaves no choice of those.
    this.#choices.replaceChildren(...(locked.includes("asr_url") ? [] : localOptions(settings)), this.#atServer);
    this.#choices.value = values.asr_url ? "" : String(values.asr_model);
    this.#server.fill(settings);
    Object.assign(this.#server.model, {
      value: values.asr_url ? values.asr_model : "",
      disabled: this.#choices.disabled,
    });
    this.#chosen();
  }

  /** @returns {SettingChanges} */
  read() {
    if (!this.#atServer.selected) return { asr_model: this.#choices.value, asr_url: null };
    const { [this.#server.model.id]: asr_model, ...server } = this.#server.read();
    return { asr_model, ...server };
  }

  #chosen() {
    const { element, model, url } = this.#server;
    model.required = url.required = this.#atServer.selected;
    element.hidden = !url.required;
  }
}
