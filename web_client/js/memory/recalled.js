// The sheet that shows what one reply recalled.

import { request } from "../api.js";
import { setText } from "../i18n.js";
import { hint } from "../ui/controls.js";
import { Sheet } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { excerpt } from "./entry.js";
import { MemoryList } from "./list.js";

/** @import { Chat } from "../chat/chat.js" */
/** @import { Message } from "../types.js" */

export class RecalledSheet {
  sheet = new Sheet("recalled.title");
  #outcome = new FormStatus();
  #quote = Object.assign(make("blockquote", "words"), { dir: "auto" });
  #verdict = Object.assign(make("p"), { role: "status" });
  #asked = { persona: "", reply: "" };
  #list;

  /** @param {Chat} chat */
  constructor(chat) {
    this.#list = new MemoryList(chat, this.#outcome, () => this.#load());
    this.sheet.body.append(
      make("div", "stack", this.#quote, this.#verdict, this.#list.element, hint("recalled.besides")),
    );
    this.sheet.foot.append(this.#outcome.line);
  }

  /**
   * @param {string} persona
   * @param {Message} reply
   */
  open(persona, { id, text }) {
    this.#asked = { persona, reply: id };
    this.#quote.textContent = excerpt(text);
    this.#list.show(persona, []);
    this.#outcome.clear();
    setText(this.#verdict, "loading");
    this.sheet.open();
    void this.#load();
  }

  async #load() {
    const asked = this.#asked;
    try {
      const { items } = await request("GET", "/api/memory/recalled", { query: asked });
      if (asked !== this.#asked) return;
      this.#list.show(asked.persona, items);
      setText(this.#verdict, items.length ? "recalled.some" : "recalled.none");
    } catch (error) {
      this.#verdict.replaceChildren();
      this.#outcome.fail(error);
    }
  }
}
