// What the user has typed and the server has not yet said that it has stored. It goes out in order, one at a time.
// Each message has its id from here, so the server stores it once however often it is sent.

import { isLive, state, update, watch } from "../store.js";

/** @typedef {{id: string, text: string, corrects: boolean}} Unsent */
/**
 * @typedef {object} Carriers
 * @property {(message: Unsent) => string | undefined} overCall gives the id of its request
 * @property {(message: Unsent) => void} overHttp ends in `stored` or `giveBack`
 * @property {(messages: Unsent[]) => void} giveBack
 */

/** `crypto.randomUUID` is for secure pages only. */
const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export class Outbox {
  /**
   * Set while the first message is on its way. It has a `request` if that is over the call.
   * @type {{request?: string} | null}
   */
  #attempt = null;
  /** @type {Unsent[]} They may have arrived all the same, so they keep their ids if they are sent again. */
  #givenBack = [];
  #carriers;

  /** @param {Carriers} carriers */
  constructor(carriers) {
    this.#carriers = carriers;
    watch(
      () => [isLive()],
      () => {
        this.#attempt = null;
        this.#sendNext();
      },
    );
  }

  /**
   * @param {string} text
   * @param {string} [corrected] the id of the message that it replaces
   */
  add(text, corrected) {
    const earlier = this.#givenBack.splice(0).find((each) => each.text === text && !each.corrects);
    const id = corrected ?? earlier?.id ?? newId();
    update({ unsent: [...state.unsent, { id, text, corrects: corrected !== undefined }] });
    this.#sendNext();
  }

  /** @param {string} id of any message that the server has stored */
  stored(id) {
    if (state.unsent[0]?.id !== id) return;
    this.#attempt = null;
    update({ unsent: state.unsent.slice(1) });
    this.#sendNext();
  }

  /** @param {string | undefined} request the id of one that was made over the call */
  sentAs(request) {
    return request && request === this.#attempt?.request ? state.unsent[0] : null;
  }

  giveBack() {
    if (!state.unsent.length) return;
    this.#attempt = null;
    this.#givenBack = state.unsent;
    update({ unsent: [] });
    this.#carriers.giveBack(this.#givenBack);
  }

  #sendNext() {
    const [message] = state.unsent;
    if (!message || this.#attempt) return;
    this.#attempt = {};
    if (isLive()) this.#attempt.request = this.#carriers.overCall(message);
    else this.#carriers.overHttp(message);
  }
}
