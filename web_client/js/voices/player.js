// Plays previews and clips, one at a time, with the call silenced so that the companion does not answer them.

import { Failure } from "../api.js";
import { button as textButton, icon } from "../ui/controls.js";

/** @import { FormStatus } from "../ui/form-status.js" */

/**
 * @param {HTMLElement} button
 * @param {boolean} playing
 */
function mark(button, playing) {
  button.setAttribute("aria-pressed", String(playing));
  button.querySelector("svg")?.replaceWith(icon(playing ? "stop" : "play"));
}

export class Player {
  /** @type {{button: HTMLElement, ending: AbortController} | null} */
  #current = null;
  #call;
  #speaker;

  /**
   * @param {import("../call/call.js").Call} call
   * @param {import("../audio/speaker.js").Speaker} speaker
   */
  constructor(call, speaker) {
    this.#call = call;
    this.#speaker = speaker;
    // `close` does not bubble.
    document.addEventListener("close", () => this.stop(), true);
  }

  stop() {
    this.#current?.ending.abort();
  }

  /**
   * Play what `load` gives, or stop if this button's sound is the one playing.
   * @param {HTMLElement} button
   * @param {FormStatus} outcome
   * @param {(signal: AbortSignal) => Promise<Blob>} load
   */
  async toggle(button, outcome, load) {
    this.stop();
    if (this.#current?.button === button) return;
    const current = (this.#current = { button, ending: new AbortController() });
    const { signal } = current.ending;
    const release = this.#call.silence();
    mark(button, true);
    outcome.say("voices.preparing", {}, "");
    const cancel = textButton("voices.cancel", () => current.ending.abort(), { style: "link" });
    outcome.line.append(" ", cancel);
    const waiting = [...outcome.line.childNodes];
    const stopWaiting = () => {
      if (document.activeElement === cancel) button.focus();
      for (const node of waiting) node.remove();
    };
    try {
      // The load may be waiting for something that takes no signal, such as a clip's upload.
      const stopped = new Promise((_, reject) => signal.addEventListener("abort", reject));
      const sound = await Promise.race([load(signal), /** @type {Promise<never>} */ (stopped)]);
      stopWaiting();
      await this.#play(sound, signal);
    } catch (error) {
      if (!signal.aborted) outcome.fail(error);
    } finally {
      stopWaiting();
      release();
      mark(button, false);
      if (this.#current === current) this.#current = null;
    }
  }

  /**
   * @param {Blob} sound
   * @param {AbortSignal} signal
   */
  async #play(sound, signal) {
    const audio = new Audio(URL.createObjectURL(sound));
    try {
      await this.#speaker.adopt(audio);
      signal.throwIfAborted();
      await new Promise((resolve, reject) => {
        audio.onended = audio.onpause = signal.onabort = resolve;
        audio.onerror = () => reject(new Failure("bad_audio"));
        audio
          .play()
          .catch((error) => reject(new Failure(error.name === "NotAllowedError" ? "sound_blocked" : "bad_audio")));
      });
    } finally {
      audio.pause();
      URL.revokeObjectURL(audio.src);
    }
  }
}
