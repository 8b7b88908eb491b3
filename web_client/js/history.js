// The messages of the conversation, kept in step with the server's.

import { request } from "./api.js";
import { countCleared, markCleared } from "./cleared.js";

/** @import { HistoryPage, Message } from "./types.js" */

const PAGE = 50;

/** Fires `change`. */
export class History extends EventTarget {
  /** @type {Message[]} */
  messages = [];
  /** Whether the server has earlier ones. */
  more = false;
  /** @type {string | null} */
  #persona = null;
  /**
   * For each reload under way, the edits to make again on its answer, which may predate them.
   * @type {Set<(() => void)[]>}
   */
  #replays = new Set();

  /** Forget everything, along with the answers still on their way, for another persona's conversation. */
  clear() {
    this.#replays.clear();
    this.messages = [];
    this.more = false;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Message} message */
  put(message) {
    this.#edit(() => {
      const index = this.messages.findIndex(({ id }) => id === message.id);
      this.messages[index < 0 ? this.messages.length : index] = message;
    });
  }

  /**
   * @param {string} id of a message, which may be too old to be here
   * @param {string} text
   */
  reword(id, text) {
    this.#edit(() => (this.messages = this.messages.map((message) => (message.id === id ? { ...message, text, interrupted: false } : message))));
  }

  /** @param {string[]} ids */
  remove(...ids) {
    this.#edit(() => (this.messages = this.messages.filter(({ id }) => !ids.includes(id))));
  }

  /** @param {string} persona whose conversation this is */
  follow(persona) {
    if (persona === this.#persona) return;
    this.#persona = persona;
    this.dispatchEvent(new Event("change"));
  }

  /** The messages since the view was last cleared. */
  get inView() {
    return this.messages.slice(countCleared(this.#persona, this.messages));
  }

  /** @param {boolean} cleared whether to hide all that is here, or to bring it back */
  setCleared(cleared) {
    markCleared(this.#persona ?? "", cleared ? this.messages.at(-1) : undefined);
    this.dispatchEvent(new Event("change"));
  }

  get lastFromUser() {
    return this.inView.findLast(({ role }) => role === "user");
  }

  /** Fetch the latest page, keeping any earlier ones that join up with it. */
  async reload() {
    /** @type {(() => void)[]} */
    const replay = [];
    this.#replays.add(replay);
    try {
      /** @type {HistoryPage} */
      const page = await request("GET", `/api/history?limit=${PAGE}`);
      if (!this.#replays.has(replay)) return;
      const kept = page.more ? Math.max(0, this.messages.findIndex(({ id }) => id === page.messages[0].id)) : 0;
      this.messages = [...this.messages.slice(0, kept), ...page.messages];
      if (!kept) this.more = page.more;
      for (const edit of replay) edit();
      this.dispatchEvent(new Event("change"));
    } finally {
      this.#replays.delete(replay);
    }
  }

  async loadEarlier() {
    const before = this.messages[0]?.id;
    if (!before) return this.reload();
    /** @type {HistoryPage} */
    const page = await request("GET", `/api/history?limit=${PAGE}&before=${encodeURIComponent(before)}`);
    if (this.messages[0]?.id !== before) return;
    this.messages.unshift(...page.messages);
    this.more = page.more;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {() => void} edit */
  #edit(edit) {
    edit();
    for (const replay of this.#replays) replay.push(edit);
    this.dispatchEvent(new Event("change"));
  }
}
