// The settings sheet. Each control's id is the name of its setting.

import { Failure, request } from "../api.js";
import { setText } from "../i18n.js";
import { isMember } from "../store.js";
import { linesOf } from "../ui/controls.js";
import { guardLeaving } from "../ui/dialogs.js";
import { byId, make } from "../ui/dom.js";
import { FormStatus, isFilledIn, showResult } from "../ui/form-status.js";
import { languageOptions } from "../ui/languages.js";
import { describe, noticeCard } from "../ui/notices.js";
import { withProgress } from "../ui/progress.js";
import { VISION_SETTINGS, visionSettings } from "../vision/settings.js";
import { AsrSettings } from "./asr.js";
import { LlmSettings } from "./llm.js";
import { MEMORY_SETTINGS, MemorySettings } from "./memory.js";
import { ProactiveSettings } from "./proactive.js";

/** @import { SettingChanges, SettingName, Settings } from "../types.js" */

/** @satisfies {(keyof SettingChanges)[]} */
const NAMES = [
  "initiative",
  "quiet_hours",
  "llm_url",
  "llm_model",
  "llm_api_key",
  "user_name",
  "language",
  "asr_model",
  "asr_url",
  "asr_api_key",
  "asr_names",
  "patience",
  "blocked_terms",
];

/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} */ (byId(name));

/**
 * @param {string} name
 * @param {boolean} locked
 */
function lock(name, locked) {
  const field = control(name);
  field.disabled = locked;
  field.parentElement?.querySelector(".locked")?.remove();
  if (locked)
    field.after(
      setText(make("p", "hint locked"), "settings.locked", { variable: `VOICE_AGENT_${name.toUpperCase()}` }),
    );
}

/** @param {Failure} failure */
function fieldNamedIn({ code, message }) {
  const field = code === "invalid" ? document.getElementById(message.split(/[.:]/)[0]) : null;
  return field?.matches("#settings :is(input, select, textarea)") && !field.closest("[hidden]") ? field : null;
}

export class SettingsSheet {
  #dialog = byId("settings", HTMLDialogElement);
  #result = byId("settings-result");
  #llm = new LlmSettings();
  #asr = new AsrSettings();
  #memory = new MemorySettings();
  #proactive = new ProactiveSettings();
  #vision = visionSettings();
  /** @type {Settings | null} */
  #saved = null;
  #asFilled = "";
  #applying = false;
  #fault = new FormStatus(fieldNamedIn);
  #onApplied;

  /** @param {(settings: Settings) => void} onApplied */
  constructor(onApplied) {
    this.#onApplied = onApplied;
    byId("language").append(...languageOptions());
    byId("memory-settings").append(this.#memory.element);
    byId("memory-settings").before(this.#proactive.element);
    byId("memory-settings").after(this.#vision.element);
    byId("open-settings").onclick = () => void this.open();
    byId("close-settings").onclick = guardLeaving(this.#dialog, () => this.#unsaved());
    byId("settings-form").onsubmit = (event) => {
      event.preventDefault();
      if (isFilledIn(byId("settings-form", HTMLFormElement))) void this.#apply();
    };
  }

  async open() {
    this.#dialog.showModal();
    if (this.#applying || isMember()) return;
    this.#saved = null;
    this.#enable(false);
    showResult(this.#result, "");
    try {
      this.#fill(await request("GET", "/api/settings"));
      this.#enable(true);
    } catch (error) {
      const { code, message } = Failure.from(error);
      showResult(this.#result, "bad", describe(code, message));
    }
  }

  #unsaved() {
    return this.#saved !== null && !this.#applying && JSON.stringify(this.#changes(this.#saved)) !== this.#asFilled;
  }

  /** @param {boolean} enabled */
  #enable(enabled) {
    for (const group of this.#dialog.querySelectorAll(".served")) group.toggleAttribute("disabled", !enabled);
    byId("apply").setAttribute("aria-disabled", String(!enabled));
  }

  /** @param {Settings} settings */
  #fill(settings) {
    this.#saved = settings;
    for (const name of [...NAMES, ...MEMORY_SETTINGS, ...VISION_SETTINGS]) lock(name, settings.locked.includes(name));
    for (const part of [this.#llm, this.#asr, this.#memory, this.#proactive, this.#vision]) part.fill(settings);
    for (const name of /** @type {const} */ (["user_name", "language", "asr_names", "patience"])) {
      control(name).value = [settings.values[name] ?? ""].flat().join(", ");
    }
    control("blocked_terms").value = [settings.values.blocked_terms ?? []].flat().join("\n");
    byId("settings-notices").replaceChildren(
      ...settings.notices.map(({ code, text }) => noticeCard(code, describe(code, text))),
    );
    this.#asFilled = JSON.stringify(this.#changes(settings));
    this.#fault.clear();
  }

  /** @param {Settings} saved */
  #changes(saved) {
    /** @type {SettingChanges} */
    const values = {
      ...this.#llm.read(),
      ...this.#asr.read(),
      ...this.#memory.read(saved),
      ...this.#proactive.read(),
      ...this.#vision.read(),
      user_name: control("user_name").value.trim() || null,
      language: control("language").value || null,
      asr_names: control("asr_names")
        .value.split(/[,，、\n]/)
        .map((name) => name.trim())
        .filter(Boolean),
      patience: Number(control("patience").value),
      blocked_terms: linesOf(control("blocked_terms").value),
    };
    return Object.entries(values).filter(
      ([name, value]) =>
        !saved.locked.includes(name) &&
        JSON.stringify(value) !== JSON.stringify(saved.values[/** @type {SettingName} */ (name)]),
    );
  }

  /** @param {boolean} llmChanged an address is saved even if its server is not running yet, but the user must know */
  async #reportApplied(llmChanged) {
    try {
      if (llmChanged) await this.#llm.listModels();
      showResult(this.#result, "good", setText(make("span"), "settings.applied"));
    } catch (error) {
      const { code, message } = Failure.from(error);
      showResult(this.#result, "bad", setText(make("strong"), "settings.savedBut"), describe(code, message));
    }
  }

  async #apply() {
    if (!this.#saved || this.#applying) return;
    const changes = this.#changes(this.#saved);
    if (!changes.length) return showResult(this.#result, "", setText(make("span"), "settings.unchanged"));
    this.#applying = true;
    this.#fault.clear();
    byId("apply").focus();
    this.#enable(false);
    showResult(this.#result, "", setText(make("span"), "settings.applying"));
    try {
      const settings = await withProgress(
        byId("settings-progress"),
        request("PATCH", "/api/settings", { body: Object.fromEntries(changes) }),
      );
      this.#fill(settings);
      this.#onApplied(settings);
      await this.#reportApplied(changes.some(([name]) => /^llm_(url|model|api_key)$/.test(name)));
    } catch (error) {
      // The sheet may have been closed during a long download.
      if (!this.#dialog.open) this.#dialog.showModal();
      this.#enable(true);
      this.#fault.fail(error);
      showResult(this.#result, "bad", setText(make("strong"), "settings.failed"), ...this.#fault.line.childNodes);
    } finally {
      this.#applying = false;
      this.#enable(true);
    }
  }
}
