// A list of memories, each of which can be pinned, corrected and forgotten.

import { request } from "../api.js";
import { removeMessages, rewordMessage } from "../chat/history.js";
import { formatNumber, label } from "../i18n.js";
import { field, iconButton, input, refill } from "../ui/controls.js";
import { confirmed } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { MemoryEditor } from "./editor.js";
import { excerpt, origin, reading } from "./entry.js";

/** @import { Chat } from "../chat/chat.js" */
/** @import { Memory } from "../types.js" */
/** @import { FormStatus } from "../ui/form-status.js" */

export class MemoryList {
  element = Object.assign(label(make("ul", "memories"), "memory.list"), { tabIndex: -1 });
  #editor = new MemoryEditor();
  #chat;
  #outcome;
  #reload;

  /**
   * @param {Chat} chat which follows what is changed here
   * @param {FormStatus} outcome
   * @param {() => Promise<unknown>} reload called after a change, which can take derived memories with it
   */
  constructor(chat, outcome, reload) {
    this.#chat = chat;
    this.#outcome = outcome;
    this.#reload = reload;
  }

  /**
   * @param {string} persona
   * @param {Memory[]} items
   */
  show(persona, items) {
    const hadFocus = this.element.contains(document.activeElement);
    refill(
      this.element,
      items.map((item) => this.#row(persona, item)),
    );
    if (hadFocus && !this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
  }

  /**
   * @param {string} persona
   * @param {Memory} item
   */
  #row(persona, item) {
    const values = { text: excerpt(item.text) };
    const pin = iconButton("pin", "memory.pin", () => this.#pin(persona, item), values);
    const correct = iconButton("pencil", "memory.correct", () => this.#correct(persona, item), values);
    const forget = iconButton("trash", "memory.forget", () => this.#forget(persona, item), values);
    pin.ariaPressed = String(item.pinned);
    for (const [name, each] of Object.entries({ pin, correct, forget })) each.dataset.focus = `${name} ${item.id}`;
    const row = make("li", item.pinned ? "pinned" : "", ...reading(item), make("div", "actions", pin, correct, forget));
    if (item.key || item.sources?.length) row.append(origin(persona, item));
    return row;
  }

  /**
   * @param {string} persona
   * @param {Memory} item
   */
  async #pin(persona, item) {
    const save = () =>
      request("PATCH", "/api/memory/items/{id}", {
        path: { id: item.id },
        query: { persona },
        body: { pinned: !item.pinned },
      });
    if (!(await this.#outcome.run("saving", save))) return;
    await this.#reload();
    this.#outcome.say(item.pinned ? "memory.unpinned" : "memory.pinned");
  }

  /**
   * @param {string} persona
   * @param {Memory} item
   */
  #correct(persona, item) {
    this.#editor.open(item, async (text) => {
      const saved = await request("PATCH", "/api/memory/items/{id}", {
        path: { id: item.id },
        query: { persona },
        body: { text },
      });
      rewordMessage(saved.id, saved.text);
      // Closed first, so that the focus is back in the list when that is rebuilt.
      this.#editor.sheet.dialog.close();
      await this.#reload();
      this.#outcome.say("memory.corrected");
    });
  }

  /**
   * @param {string} persona
   * @param {Memory} item
   */
  async #forget(persona, item) {
    const { sources = [] } = item;
    const withSources = input({ type: "checkbox" });
    const extras = [Object.assign(make("blockquote", "words", excerpt(item.text)), { dir: "auto" })];
    const choices = sources.length ? [field("memory.withSources", withSources)] : [];
    if (
      !(await confirmed(item.kind === "message" ? "memory.forgetMessage" : "memory.forgetNote", {}, [
        ...extras,
        ...choices,
      ]))
    )
      return;
    const done = await this.#outcome.run("memory.forgetting", async () => {
      const { forgotten } = await request("DELETE", "/api/memory/items/{id}", {
        path: { id: item.id },
        query: { persona, sources: withSources.checked },
      });
      removeMessages(item.id, ...(withSources.checked ? sources : []));
      this.#chat.refresh();
      await this.#reload();
      this.#outcome.say("memory.forgotten", { count: formatNumber(forgotten) });
    });
    // It may have gone already, or gone from the database but not yet from its file.
    if (!done) await this.#reload();
  }
}
