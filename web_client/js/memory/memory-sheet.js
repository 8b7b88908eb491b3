// Everything that the current persona remembers: a page of it at a time, a search, and the whole as a file.

import { Failure, linkTo, request } from "../api.js";
import { formatNumber, label, setText } from "../i18n.js";
import { button, field, fileButton, input, newId } from "../ui/controls.js";
import { confirmed, Sheet } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { IndexingProgress } from "./indexing.js";
import { MemoryList } from "./list.js";

/** @import { Chat } from "../chat/chat.js" */
/** @import { Memory } from "../types.js" */

const PAGE = 30;
const MOST_RESULTS = 200; // the server's limit
const TYPING_MS = 250;
// The kinds in each view. None means every kind.
/** @satisfies {Record<string, Memory["kind"][]>} */
const VIEWS = {
  facts: ["fact"],
  summaries: ["summary", "diary"],
  messages: ["message"],
  given: ["seed", "world"],
  pinned: [],
  all: [],
};

/** @typedef {keyof typeof VIEWS} View */

export class MemorySheet {
  sheet = new Sheet("memory.of", { submit: () => this.#turnTo(0) });
  #outcome = new FormStatus();
  #indexing = new IndexingProgress();
  #search = label(input({ type: "search", maxLength: 4000, enterKeyHint: "search" }), "memory.search");
  #views = Object.assign(label(make("div", "views"), "memory.views"), { role: "radiogroup" });
  #count = Object.assign(make("p", "hint"), { role: "status" });
  #newer = button("memory.newer", () => this.#turnPage(-1));
  #older = button("memory.older", () => this.#turnPage(1));
  #export = Object.assign(setText(make("a", "pill"), "memory.export"), { download: "" });
  /** @type {View} */
  #view = "facts";
  /** Named in every request, so that a switch elsewhere cannot redirect a deletion. */
  #persona = "";
  #offset = 0;
  #typing = 0;
  #loading = new AbortController();
  #chat;
  #list;

  /** @param {Chat} chat */
  constructor(chat) {
    this.#chat = chat;
    this.#list = new MemoryList(chat, this.#outcome, () => this.#refresh());
    const name = newId();
    for (const view of /** @type {View[]} */ (Object.keys(VIEWS))) {
      const radio = input({ type: "radio", name, value: view, onchange: () => this.#show(view) });
      this.#views.append(make("label", "", radio, setText(make("span"), `memory.view.${view}`)));
    }
    this.#setUpSearch();
    const pager = make("div", "row wrap pager", this.#count, this.#newer, this.#older);
    const tools = make(
      "div",
      "row wrap memory-tools",
      this.#export,
      fileButton("memory.import", ".jsonl,.ndjson,.json,.txt", ([file]) => this.take(file)),
      button("memory.forgetAll", () => this.#forgetAll(), { style: "quiet destructive" }),
    );
    this.sheet.dialog.classList.add("wide");
    this.sheet.body.append(
      make(
        "div",
        "stack",
        make("div", "field", this.#search),
        this.#views,
        this.#indexing.element,
        this.#list.element,
        pager,
      ),
    );
    this.sheet.foot.append(this.#outcome.line, tools);
    this.sheet.dialog.addEventListener("close", () => this.sheet.dialog.open || this.#indexing.stop());
  }

  /** @param {string} persona */
  open(persona) {
    this.#persona = persona;
    this.#search.value = "";
    this.#export.href = linkTo("/api/memory/export", { query: { persona } });
    if (!this.#outcome.busy) this.#outcome.clear();
    this.#list.show(persona, []);
    this.#newer.hidden = this.#older.hidden = true;
    setText(this.#count, "loading");
    this.sheet.open();
    this.#show("facts");
    void this.#indexing.watch(persona);
  }

  /** @param {File} file JSON Lines */
  take(file) {
    return this.#changeAll("memory.importing", async () => {
      const persona = this.#persona;
      const send = (force = false) => request("POST", "/api/memory/import", { query: { persona, force }, file });
      const done = await send().catch(async (error) => {
        if (Failure.from(error).code !== "other_persona") throw error;
        return (await confirmed("memory.foreign")) ? send(true) : null;
      });
      if (!done) return () => {};
      const { added, skipped } = done;
      return () => this.#outcome.say("memory.imported", { added: formatNumber(added), skipped: formatNumber(skipped) });
    });
  }

  #setUpSearch() {
    this.#search.dataset.placeholder = "memory.search";
    // On a touch screen the keyboard would cover the list.
    this.#search.autofocus = matchMedia("(pointer: fine)").matches;
    this.#search.onbeforeinput = () => void (this.#search.value || this.#mark("all"));
    this.#search.oninput = () => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.#turnTo(0), TYPING_MS);
    };
  }

  /** @param {View} view */
  #mark(view) {
    this.#view = view;
    for (const radio of this.#views.querySelectorAll("input")) radio.checked = radio.value === view;
  }

  /** @param {View} view */
  #show(view) {
    this.#mark(view);
    void this.#turnTo(0);
  }

  /** @param {number} offset */
  async #turnTo(offset) {
    clearTimeout(this.#typing);
    this.#offset = offset;
    await this.#load();
    this.sheet.body.scrollTop = 0;
  }

  /** @param {1 | -1} step */
  async #turnPage(step) {
    await this.#turnTo(Math.max(0, this.#offset + step * PAGE));
    this.#list.element.focus({ preventScroll: true });
  }

  #refresh() {
    if (this.sheet.dialog.open) void this.#indexing.watch(this.#persona);
    return this.#load();
  }

  /**
   * @param {string} q
   * @param {AbortSignal} signal
   * @returns {Promise<{items: Memory[], total: number, more: boolean}>}
   */
  async #fetch(q, signal) {
    const scope = { persona: this.#persona, kind: VIEWS[this.#view] };
    const pinned = this.#view === "pinned";
    if (!q) {
      return request("GET", "/api/memory/items", {
        query: { ...scope, limit: PAGE, offset: this.#offset, pinned: pinned || undefined },
        signal,
      });
    }
    // The search route cannot pick out pinned memories, so they are sifted from as many as it will give.
    const k = pinned ? MOST_RESULTS : PAGE;
    const { results } = await request("GET", "/api/memory/search", {
      query: { ...scope, q, k, matching: true },
      signal,
    });
    const items = results.filter((item) => item.pinned || !pinned);
    return { items, total: items.length, more: false };
  }

  /** @returns {Promise<void>} */
  async #load() {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    const q = this.#search.value.trim();
    try {
      const { items, total, more } = await this.#fetch(q, signal);
      if (!items.length && this.#offset) return await this.#turnTo(Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE);
      this.#list.show(this.#persona, items);
      this.#newer.hidden = !this.#offset;
      this.#older.hidden = !more;
      const range = {
        first: formatNumber(this.#offset + 1),
        last: formatNumber(this.#offset + items.length),
        total: formatNumber(total),
      };
      if (q) setText(this.#count, total ? "memory.matches" : "memory.noMatch", range);
      else setText(this.#count, total ? "memory.range" : `memory.none.${this.#view}`, range);
    } catch (error) {
      if (signal.aborted) return;
      this.#count.replaceChildren();
      this.#outcome.fail(error);
    }
  }

  async #forgetAll() {
    const persona = this.#persona;
    const [everyone, belongings] = [input({ type: "checkbox" }), input({ type: "checkbox" })];
    const choices = [
      field("memory.everyPersona", everyone),
      field("memory.belongings", belongings),
      field("memory.understood", input({ type: "checkbox", required: true })),
    ];
    if (!(await confirmed("memory.forgetAll", {}, choices))) return;
    const query = { persona, all: true, every_persona: everyone.checked, belongings: belongings.checked };
    await this.#changeAll("memory.forgetting", async () => {
      const { forgotten } = await request("DELETE", "/api/memory", { query });
      return () => this.#outcome.say("memory.forgotten", { count: formatNumber(forgotten) });
    });
  }

  /**
   * Make a change that can reach any part of the history, and show the result. One that fails may be partly made.
   * @param {"memory.importing" | "memory.forgetting"} waiting
   * @param {() => Promise<() => void>} change gives a function that tells how it went
   */
  #changeAll(waiting, change) {
    return this.#outcome.run(waiting, async () => {
      const tell = await change().finally(() => {
        this.#chat.restart();
        return this.#refresh();
      });
      tell();
    });
  }
}
