// The language model's part of the settings: presets, the key, and the test.

import { Failure, request } from "../api.js";
import { setText } from "../i18n.js";
import { byId, make } from "../ui/dom.js";
import { showResult } from "../ui/form-status.js";
import { describe } from "../ui/notices.js";
import { withProgress } from "../ui/progress.js";
import { KeyField, parseUrl } from "./server-fields.js";

/** @import { Settings } from "../types.js" */

// A preset with no model lets the server take the first that the provider lists.
const PRESETS = [
  { name: "Ollama", url: "http://localhost:11434/v1", model: "" },
  { name: "LM Studio", url: "http://localhost:1234/v1", model: "" },
  { name: "DeepSeek", url: "https://api.deepseek.com/v1", model: "deepseek-flash" },
  { name: "OpenAI", url: "https://api.openai.com/v1", model: "gpt-4.1-mini" },
];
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

  constructor() {
    this.#preset.append(
      setText(new Option("", "embedded"), "llm.embedded"),
      ...PRESETS.map(({ name }) => new Option(name, name)),
      setText(new Option("", "custom"), "llm.custom"),
    );
    this.#preset.onchange = () => this.#choosePreset();
    this.#url.oninput = this.#model.oninput = byId("llm_api_key").oninput = () => this.#edited();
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
    const chosen = name === presetFor(this.#saved.url) ? this.#saved : PRESETS.find((preset) => preset.name === name);
    this.#url.value = chosen?.url ?? "";
    this.#model.value = (this.#model.disabled ? this.#saved : chosen)?.model ?? "";
    // A key typed for one provider must not travel to the next.
    this.#key.reset();
    byId("llm-models").replaceChildren();
    this.#edited();
  }

  #edited() {
    this.#test.abort();
    showResult(this.#result, "");
    const embedded = this.#preset.value === "embedded";
    byId("llm-url-field").hidden = embedded && !this.#preset.disabled;
    byId("llm-key-field").hidden = embedded;
    this.#url.required = !embedded;

    const url = parseUrl(this.#url.value);
    if (embedded || LOOPBACK.test(url?.hostname ?? "")) setText(byId("llm-privacy"), "llm.local");
    else setText(byId("llm-privacy"), url?.host ? "llm.remote" : "llm.anywhere", { host: url?.host ?? "" });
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
