// The sheet in which a memory is reworded.

import { field, hint, textArea } from "../ui/controls.js";
import { Sheet, submitButton } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";

/** @import { Memory } from "../types.js" */

const MAX_CHARACTERS = 20_000;

export class MemoryEditor {
  sheet = new Sheet("memory.correction", {
    submit: () => this.#submit(),
    unsaved: () => this.#text.value !== this.#before,
  });
  #text = textArea({ required: true, rows: 6, maxLength: MAX_CHARACTERS });
  #derived = hint("memory.correctionDerived");
  #outcome = new FormStatus();
  #before = "";
  /** @type {(text: string) => Promise<unknown>} */
  #save = () => Promise.resolve();

  constructor() {
    this.sheet.body.append(make("div", "stack", field("memory.text", this.#text), this.#derived));
    this.sheet.foot.append(make("div", "row", this.#outcome.line, submitButton("save")));
  }

  /**
   * @param {Memory} item
   * @param {(text: string) => Promise<unknown>} save closes the sheet, unless the user thinks better of it
   */
  open({ text, kind }, save) {
    this.#save = save;
    this.#text.value = text;
    // Read back, because the box changes line endings.
    this.#before = this.#text.value;
    this.#derived.hidden = kind !== "message";
    this.#outcome.clear();
    this.sheet.open();
    this.#text.focus();
  }

  async #submit() {
    const text = this.#text.value;
    if (text === this.#before) this.sheet.dialog.close();
    else await this.#outcome.run("saving", () => this.#save(text));
  }
}
