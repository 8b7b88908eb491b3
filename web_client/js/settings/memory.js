// Memory's part of the settings: what searches it by meaning, and which models write its summaries.

import { field, fold, hint, select } from "../ui/controls.js";
import { serverFields } from "./server-fields.js";

/** @import { SettingChanges, Settings } from "../types.js" */

const MULTILINGUAL = "multilingual-minilm-l12";
const SERVERS = ["embeddings", "summary", "backup"];
export const MEMORY_SETTINGS = [
  "embeddings",
  "summary_model",
  "backup_model",
  ...SERVERS.flatMap((role) => [`${role}_url`, `${role}_api_key`]),
];

export class MemorySettings {
  #choices = Object.assign(
    select([
      ["default", "embeddings.default"],
      [MULTILINGUAL, "embeddings.multilingual"],
      ["server", "embeddings.server"],
      ["off", "embeddings.off"],
    ]),
    { id: "embeddings" },
  );
  /** For a model of the catalogue that is not among the choices. */
  #other = new Option();
  #embeddings = serverFields("embeddings");
  #summary = serverFields("summary");
  #backup = serverFields("backup");
  element = fold(
    "memory.title",
    field("embeddings.choice", this.#choices),
    this.#embeddings.element,
    this.#summary.element,
    this.#backup.element,
    hint("memory.privacy"),
  );

  constructor() {
    this.#choices.onchange = () => this.#chosen();
    this.#chosen();
  }

  /** @param {Settings} settings */
  fill(settings) {
    const { values, locked, notices } = settings;
    for (const each of [this.#embeddings, this.#summary, this.#backup]) each.fill(settings);
    const name = String(values.embeddings ?? "default");
    const choice = name.toLowerCase() !== "off" && values.embeddings_url ? "server" : name.toLowerCase();
    this.#other.remove();
    if (![...this.#choices.options].some(({ value }) => value === choice))
      this.#choices.append(Object.assign(this.#other, { value: choice, text: name }));
    this.#choices.value = choice;
    // An address outranks a local model, so a fixed one leaves no choice of those.
    for (const option of this.#choices.options)
      option.disabled = locked.includes("embeddings_url") && !["server", "off"].includes(option.value);
    this.#embeddings.model.value = choice === "server" ? String(values.embeddings ?? "") : "";
    this.#embeddings.model.disabled = this.#choices.disabled;
    if (notices.some(({ code }) => code === "embeddings" || code === "learning")) this.element.open = true;
    this.#chosen();
  }

  /**
   * @param {Settings} saved
   * @returns {SettingChanges}
   */
  read({ values }) {
    const choice = this.#choices.value;
    const { embeddings_model, ...server } = this.#embeddings.read();
    const local = {
      embeddings: choice === "default" ? null : choice,
      embeddings_url: choice === "off" ? values.embeddings_url : null,
    };
    return {
      ...(choice === "server" ? { embeddings: embeddings_model, ...server } : local),
      ...this.#summary.read(),
      ...this.#backup.read(),
    };
  }

  #chosen() {
    this.#embeddings.url.required = this.#choices.value === "server";
    this.#embeddings.element.hidden = !this.#embeddings.url.required;
  }
}
