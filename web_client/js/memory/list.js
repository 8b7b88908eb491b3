// A list of memories, each of which can be pinned, shared, corrected and forgotten.

import { request } from "../api.js";
import { removeMessages, rewordMessage } from "../chat/history.js";
import { formatNumber, label } from "../i18n.js";
import { field, iconButton, input, refill } from "../ui/controls.js";
import { confirmed } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { MemoryEditor } from "./editor.js";
import { consequences, excerpt, origin, reading } from "./entry.js";

/** @import { Chat } from "../chat/chat.js" */
/** @import { Memory, Schema } from "../types.js" */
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
    const pin = iconButton("pin", "memory.pin", () => this.#toggle(persona, item, "pinned"), values);
    const share = iconButton("houses", "memory.share", () => this.#toggle(persona, item, "shared"), values);
    const correct = iconButton("pencil", "memory.correct", () => this.#correct(persona, item), values);
    const forget = iconButton("trash", "memory.forget", () => this.#forget(persona, item), values);
    pin.ariaPressed = String(item.pinned);
    share.ariaPressed = String(Boolean(item.shared));
    const actions = item.kind === "fact" ? { pin, share, correct, forget } : { pin, correct, forget };
    for (const [name, each] of Object.entries(actions)) each.dataset.focus = `${name} ${item.id}`;
    const row = make(
      "li",
      item.pinned ? "pinned" : "",
      ...reading(item),
      make("div", "actions", ...Object.values(actions)),
    );
    if (item.key || item.sources?.length) row.append(origin(persona, item));
    return row;
  }

  /**
   * @param {string} persona
   * @param {Memory} item
   * @param {"pinned" | "shared"} flag
   */
  async #toggle(persona, item, flag) {
    const save = () =>
      request("PATCH", "/api/memory/items/{id}", {
        path: { id: item.id },
        query: { persona },
        body: { [flag]: !item[flag] },
      });
    if (!(await this.#outcome.run("saving", save))) return;
    await this.#reload();
    this.#outcome.say(item[flag] ? `memory.un${flag}` : `memory.${flag}`);
  }

  /**
   * @param {string} persona
   * @param {Memory} item
   */
  #correct(persona, item) {
    this.#editor.open(item, async (text) => {
      const expected = await preview(persona, { id: item.id, text });
      if (expected.removed.length && !(await confirmed("memory.correctAll", {}, [consequences(expected)]))) return;
      const saved = await request("PATCH", "/api/memory/items/{id}", {
        path: { id: item.id },
        query: { persona },
        body: { text },
      });
      rewordMessage(saved.id, saved.text);
      removeMessages(...expected.removed.map(({ id }) => id));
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
  async #forget(persona, { id, kind, sources }) {
    const choices = sources?.length ? [false, true] : [false];
    const expected = await Promise.all(choices.map((each) => preview(persona, { id, sources: each }))).catch(
      (error) => void this.#outcome.fail(error),
    );
    if (!expected) return this.#reload();
    const withSources = input({ type: "checkbox" });
    const chosen = () => expected[Number(withSources.checked)];
    const listed = make("div", "", consequences(chosen()));
    withSources.onchange = () => listed.replaceChildren(consequences(chosen()));
    const extras = [...(sources?.length ? [field("memory.withSources", withSources)] : []), listed];
    if (!(await confirmed(kind === "message" ? "memory.forgetMessage" : "memory.forgetNote", {}, extras))) return;
    const done = await this.#outcome.run("memory.forgetting", async () => {
      const { forgotten } = await request("DELETE", "/api/memory/items/{id}", {
        path: { id },
        query: { persona, sources: withSources.checked },
      });
      removeMessages(...chosen().removed.map((each) => each.id));
      this.#chat.refresh();
      await this.#reload();
      this.#outcome.say("memory.forgotten", { count: formatNumber(forgotten) });
    });
    // It may have gone already, or gone from the database but not yet from its file.
    if (!done) await this.#reload();
  }
}

/**
 * @param {string} persona
 * @param {Schema["IntendedChange"]} body
 */
const preview = (persona, body) => request("POST", "/api/memory/preview", { query: { persona }, body });
