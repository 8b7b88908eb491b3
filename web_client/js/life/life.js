// The persona's scene and mood, kept in step with the server's.

import { personaPath, request } from "../api.js";

/** @import { Status } from "../types.js" */

// Schedules, the passing of time and other programs change it with no word to the page.
const POLL_MS = 20_000;

/** Fires `change`. */
export class Life extends EventTarget {
  persona = "";
  /** @type {Status | null} */
  status = null;
  #version = 0;

  constructor() {
    super();
    setInterval(() => document.hidden || this.refresh(), POLL_MS);
  }

  /** @param {string} persona */
  follow(persona) {
    if (persona !== this.persona) this.take((this.persona = persona), null);
    void this.refresh();
  }

  /**
   * @param {string} persona
   * @param {Status | null} status
   */
  take(persona, status) {
    if (persona !== this.persona) return;
    this.#version += 1;
    this.status = status;
    this.dispatchEvent(new Event("change"));
  }

  /** A failure leaves what is shown. An answer is dropped if something newer has come, or been asked for, meanwhile. */
  async refresh() {
    const version = ++this.#version;
    const status = this.persona && (await request("GET", `${personaPath(this.persona)}/status`).catch(() => null));
    if (status && version === this.#version) this.take(this.persona, status);
  }
}
