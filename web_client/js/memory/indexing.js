// How far memory is searchable by meaning: a bar while that is being worked on, or why it is not.

import { request } from "../api.js";
import { formatNumber, setText } from "../i18n.js";
import { hint } from "../ui/controls.js";
import { make } from "../ui/dom.js";
import { describe, noticeCard } from "../ui/notices.js";

/** @import { Schema } from "../types.js" */

const POLL_MS = 1500;

export class IndexingProgress {
  #name = make("span");
  #amount = make("span", "hint");
  #bar = make("progress");
  // Reused, so that the bar glides and a screen reader keeps its place.
  #row = make("label", "", this.#name, this.#amount, this.#bar);
  element = make("div", "progress");
  #watch = new AbortController();

  /**
   * Show the state, and keep it fresh while there is work. A failure is left to the list, which meets the same one.
   * @param {string} persona
   */
  async watch(persona) {
    this.stop();
    const { signal } = (this.#watch = new AbortController());
    const status = await request("GET", "/api/memory/status", { query: { persona }, signal }).catch(() => null);
    if (signal.aborted) return;
    const shown = status && this.#draw(status);
    if (shown !== this.element.firstChild) this.element.replaceChildren(...(shown ? [shown] : []));
    if (shown === this.#row) setTimeout(() => signal.aborted || this.watch(persona), POLL_MS);
  }

  stop() {
    this.#watch.abort();
  }

  /** @param {Schema["MemoryStatus"]} status */
  #draw({ embeddings, counts, waiting, notice }) {
    if (embeddings === "ready") return null;
    if (embeddings === "off") return hint("memory.wordsOnly");
    if (embeddings === "failed") return noticeCard("embeddings", describe("embeddings", notice ?? ""));
    const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
    setText(this.#name, `memory.${embeddings}`);
    this.#amount.textContent =
      embeddings === "indexing" ? `${formatNumber(total - waiting)} / ${formatNumber(total)}` : "";
    if (embeddings === "indexing") this.#bar.value = 1 - waiting / total;
    else this.#bar.removeAttribute("value");
    return this.#row;
  }
}
