// The text box, for a new message or for correcting the last one.

import { state, watch } from "../store.js";
import { byId } from "../ui/dom.js";

export class Composer {
  #form = byId("composer", HTMLFormElement);
  #text = byId("text", HTMLTextAreaElement);
  /**
   * What was in the box before a correction began; null when none is under way.
   * @type {string | null}
   */
  #setAside = null;

  /** @param {{send: (text: string) => void, correct: (text: string) => void, editLast: () => void}} actions */
  constructor(actions) {
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      const text = this.#text.value.trim();
      if (!text || state.health !== "ready") return;
      const action = this.#setAside === null ? actions.send : actions.correct;
      this.#reset();
      action(text);
    };
    this.#text.oninput = () => this.#fit();
    this.#text.onkeydown = (event) => {
      // Keys belong to the input method while it composes; Safari reports that only as key code 229.
      if (event.isComposing || event.keyCode === 229) return event.stopPropagation();
      if (event.key === "Enter" && !event.shiftKey) this.#form.requestSubmit();
      else if (event.key === "ArrowUp" && !this.#text.value) actions.editLast();
      else if (event.key === "Escape" && this.#setAside !== null) this.#reset();
      else return;
      event.preventDefault();
    };
    byId("cancel-correction").onclick = () => this.#reset();
    // Until the server can answer, the text waits in the box.
    watch(
      () => [state.health],
      () => this.#fit(),
    );
  }

  /** @param {string} text */
  beginCorrection(text) {
    this.#setAside ??= this.#text.value;
    this.#write(text);
    this.#text.focus();
  }

  /** Leave a correction whose message is no longer the last. */
  cancelCorrection() {
    this.#setAside = null;
    this.#write(this.#text.value);
  }

  /** @param {string} text a message that never reached the server */
  restore(text) {
    if (!this.#text.value) this.#write(text);
  }

  #reset() {
    const text = this.#setAside ?? "";
    this.#setAside = null;
    this.#write(text);
    this.#text.focus();
  }

  /** @param {string} text */
  #write(text) {
    byId("correcting").hidden = this.#setAside === null;
    if (this.#text.value !== text) this.#text.value = text;
    this.#fit();
  }

  #fit() {
    byId("send", HTMLButtonElement).disabled = state.health !== "ready" || !this.#text.value.trim();
    this.#text.style.height = "";
    if (this.#text.value) this.#text.style.height = `${this.#text.scrollHeight}px`;
  }
}
