// The language model's part of the settings: presets, the key, and the test.

import { Failure, request } from "../api.js";
import { setText, translate } from "../i18n.js";
import { byId, make } from "../ui/dom.js";
import { showResult } from "../ui/form-status.js";
import { describe } from "../ui/notices.js";
import { withProgress } from "../ui/progress.js";
import { KeyField, parseUrl } from "./server-fields.js";

/** @import { Settings } from "../types.js" */

// No preset names a model, since providers retire them. The server's own list is offered.
const PRESETS = [
  { name: "Ollama", url: "http://localhost:11434/v1" },
  { name: "LM Studio", url: "http://localhost:1234/v1" },
  { name: "DeepSeek", url: "https://api.deepseek.com/v1" },
  { name: "OpenAI", url: "https://api.openai.com/v1" },
];
const OLLAMA_CLOUD = /[:-]cloud$/i;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** @param {string} url */
function presetFor(url) {
  if (!url) return "embedded";
  return PRESETS.find((preset) => preset.url === url.replace(/\/$/, ""))?.name ?? "custom";
}

export class LlmSettings {
  #preset = byId("llm_preset", HTMLSelectElement);
  #url = byId("llm_url", HTMLInputElement);
  #model = byId("llm_model", HTMLInputElement);
  #key = new KeyField(byId("llm_api_key", HTMLInputElement), this.#url);
  #result = byId("llm-result");
  #saved = { url: "", model: "" };
  #test = new AbortController();
  /** @type {string[]} those that Ollama runs on ollama.com, whatever their names */
  #cloudModels = [];

  constructor() {
    this.#preset.append(
      setText(new Option("", "embedded"), "llm.embedded"),
      ...PRESETS.map(({ name }) => new Option(name, name)),
      setText(new Option("", "custom"), "llm.custom"),
    );
    this.#preset.onchange = () => this.#choosePreset();
    this.#url.oninput = this.#model.oninput = byId("llm_api_key").oninput = () => this.#edited();
    // Test and Apply report a failure. Here it would only interrupt the typing.
    this.#model.onfocus = () => void this.listModels().catch(() => {});
    byId("test-llm").onclick = () => void this.#runTest();
    this.#edited();
  }

  /** @param {Settings} settings */
  fill(settings) {
    const { values, locked } = settings;
    this.#key.fill(settings);
    this.#saved = { url: String(values.llm_url ?? ""), model: String(values.llm_model ?? "") };
    this.#preset.value = presetFor(this.#saved.url);
    this.#preset.disabled = locked.includes("llm_url");
    this.#choosePreset();
    // Only the server can say whether a model with a name of the user's own runs in the cloud.
    if (this.#saved.model && this.#onLoopback()) void this.listModels().catch(() => {});
  }

  /** Offer the models at the address in the form. It fails if nothing answers there, or the key is refused. */
  async listModels() {
    const asked = this.read();
    if (!asked.llm_url) return;
    const { models, cloud_models } = await request("POST", "/api/settings/llm-models", { body: asked });
    if (asked.llm_url !== this.read().llm_url) return;
    this.#cloudModels = cloud_models;
    byId("llm-models").replaceChildren(...models.map((name) => new Option(name, name)));
    this.#sayWhereWordsGo();
  }

  /** It has `llm_api_key` only if that is to change. */
  read() {
    return {
      llm_url: this.#url.value.trim() || null,
      llm_model: this.#model.value.trim() || null,
      ...this.#key.read(),
    };
  }

  #choosePreset() {
    const name = this.#preset.value;
    const isSaved = name === presetFor(this.#saved.url);
    this.#url.value = (isSaved ? this.#saved : PRESETS.find((preset) => preset.name === name))?.url ?? "";
    this.#model.value = isSaved || this.#model.disabled ? this.#saved.model : "";
    // A key typed for one provider must not travel to the next.
    this.#key.reset();
    byId("llm-models").replaceChildren();
    this.#cloudModels = [];
    this.#edited();
  }

  #edited() {
    this.#test.abort();
    showResult(this.#result, "");
    const embedded = this.#preset.value === "embedded";
    byId("llm-url-field").hidden = embedded && !this.#preset.disabled;
    byId("llm-key-field").hidden = embedded;
    this.#url.required = !embedded;
    // The first model that a hosted provider lists may be its dearest.
    const preset = PRESETS.find(({ url }) => url === this.#url.value.trim());
    this.#model.required = Boolean(preset && preset.url !== this.#saved.url && !this.#onLoopback());
    this.#model.dataset.placeholder = this.#model.required ? "llm.choose" : "automatic";
    translate(this.#model);
    this.#sayWhereWordsGo();
  }

  #onLoopback() {
    return LOOPBACK.test(parseUrl(this.#url.value)?.hostname ?? "");
  }

  #sayWhereWordsGo() {
    const line = byId("llm-privacy");
    const model = this.#model.value.trim();
    const inCloud =
      OLLAMA_CLOUD.test(model) || this.#cloudModels.some((name) => [model, `${model}:latest`].includes(name));
    const host = inCloud ? "ollama.com" : this.#onLoopback() ? null : (parseUrl(this.#url.value)?.host ?? "");
    if (this.#preset.value === "embedded" || host === null) setText(line, "llm.local");
    else setText(line, host ? "llm.remote" : "llm.anywhere", { host });
  }

  async #runTest() {
    if (!this.#url.reportValidity()) return;
    this.#test.abort();
    const { signal } = (this.#test = new AbortController());
    showResult(this.#result, "", setText(make("span"), "llm.testing"));
    try {
      const trial = request("POST", "/api/settings/test-llm", { body: this.read(), signal });
      const { model, models, first_token_ms } = await withProgress(byId("settings-progress"), trial);
      byId("llm-models").replaceChildren(...models.map((name) => new Option(name, name)));
      showResult(this.#result, "good", setText(make("span"), "llm.works", { model, ms: Math.round(first_token_ms) }));
    } catch (error) {
      const { code, message } = Failure.from(error);
      if (!signal.aborted) showResult(this.#result, "bad", describe(code, message));
    }
  }
}
