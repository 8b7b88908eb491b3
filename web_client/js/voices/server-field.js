// The address of a GPT-SoVITS server, which finds one on this computer by itself.

import { request } from "../api.js";
import { setText } from "../i18n.js";
import { prefer, state } from "../store.js";
import { field, input } from "../ui/controls.js";
import { make } from "../ui/dom.js";
import { showResult } from "../ui/form-status.js";

const USUAL = "http://127.0.0.1:9880";

/** @param {string} url */
const answers = (url) =>
  request("POST", "/api/voices/server", { body: { url } }).then(
    ({ found }) => found,
    () => false,
  );

export class ServerField {
  input = input({ required: true, inputMode: "url", spellcheck: false, autocapitalize: "off" });
  #finding = Object.assign(make("div", "result"), { role: "status" });
  element = make("div", "", field("draft.url", this.input), this.#finding);
  #typed = false;

  constructor() {
    this.input.addEventListener("input", () => {
      this.#typed = true;
      showResult(this.#finding, "");
    });
  }

  /** Try the address that was used last, and then the usual one. What the user has typed stays. */
  async look() {
    if (!this.#typed) this.input.value = state.preferences.speechServer;
    const shown = this.input.value;
    const urls = [...new Set(this.#typed ? [shown] : [shown, USUAL])];
    const answered = await Promise.all(urls.map(answers));
    if (this.input.value !== shown) return;
    const found = urls[answered.indexOf(true)];
    this.input.value = found ?? shown;
    showResult(this.#finding, found ? "good" : "", setText(make("span"), found ? "draft.found" : "draft.notFound"));
  }

  remember() {
    prefer({ speechServer: this.input.value.trim() });
    this.#typed = false;
  }
}
