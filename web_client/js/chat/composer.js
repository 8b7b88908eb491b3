// The text box, for a new message or for correcting the last one.

import { state, watch } from "../store.js";
import { byId } from "../ui/dom.js";

/** @import { Message } from "../types.js" */

/** @param {string[]} texts */
const joined = (texts) => texts.filter(Boolean).join("\n");

export class Composer {
  #form = byId("composer", HTMLFormElement);
  #text = byId("text", HTMLTextAreaElement);
  /**
   * The message that is being corrected, and what was in the box before that began.
   * @type {{message: Message, setAside: string} | null}
   */
  #correction = null;

  /** @param {{send: (text: string, corrected?: string) => void, editLast: () => void}} actions */
  constructor(actions) {
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      const text = this.#text.value.trim();
      if (!text || state.health !== "ready") return;
      const corrected = this.#correction?.message.id;
      this.#reset();
      actions.send(text, corrected);
    };
    this.#text.oninput = () => this.#fit();
    this.#text.onkeydown = (event) => {
      // Keys belong to the input method while it composes; Safari reports that only as key code 229.
      if (event.isComposing || event.keyCode === 229) return event.stopPropagation();
      if (event.key === "Enter" && !event.shiftKey) this.#form.requestSubmit();
      else if (event.key === "ArrowUp" && !this.#text.value) actions.editLast();
      else if (event.key === "Escape" && this.#correction) this.#reset();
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

  /**
   * @param {Message} message
   * @param {string} [text]
   */
  beginCorrection(message, text = message.text) {
    this.#correction = { message, setAside: this.#correction?.setAside ?? this.#text.value };
    this.#write(text);
    this.#text.focus();
  }

  /** Leave a correction whose message is no longer the last. Whatever was typed stays. */
  cancelCorrection() {
    if (!this.#correction) return;
    const { message, setAside } = this.#correction;
    this.#correction = null;
    this.#write(joined([this.#text.value === message.text ? "" : this.#text.value, setAside]));
  }

  /** @param {string[]} texts messages that never reached the server */
  restore(texts) {
    if (this.#correction) this.#correction.setAside = joined([...texts, this.#correction.setAside]);
    else this.#write(joined([...texts, this.#text.value]));
  }

  #reset() {
    const text = this.#correction?.setAside ?? "";
    this.#correction = null;
    this.#write(text);
    this.#text.focus();
  }

  /** @param {string} text */
  #write(text) {
    byId("correcting").hidden = !this.#correction;
    if (this.#text.value !== text) this.#text.value = text;
    this.#fit();
  }

  #fit() {
    byId("send", HTMLButtonElement).disabled = state.health !== "ready" || !this.#text.value.trim();
    this.#text.style.height = "";
    if (this.#text.value) this.#text.style.height = `${this.#text.scrollHeight}px`;
  }
}
