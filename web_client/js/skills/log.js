// What the skills have done, newest first.

import { request } from "../api.js";
import { button, hint } from "../controls.js";
import { make } from "../dom.js";
import { region, word } from "../i18n.js";
import { showResult } from "../outcome.js";
import { skillName } from "./names.js";

/** @import { Outcome } from "../outcome.js" */
/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} time
 * @property {string} skill
 * @property {"started" | "done" | "failed" | "unknown" | "undoing" | "undone"} outcome
 * @property {object | null} arguments
 * @property {string | null} result
 * @property {boolean} undoable
 */

const PAGE = 20;

export class SkillLog {
  #list = Object.assign(make("ul", "skill-log"), { tabIndex: -1 });
  #empty = hint("skills.log.empty");
  #more = button("skills.log.more", () => this.#outcome.run("loading", () => this.#load(this.#oldest)));
  element = make("div", "stack", this.#list, this.#empty, this.#more);
  #oldest = "";
  #outcome;
  #onUndone;

  /**
   * @param {Outcome} outcome
   * @param {() => unknown} onUndone
   */
  constructor(outcome, onUndone) {
    this.#outcome = outcome;
    this.#onUndone = onUndone;
    this.#more.hidden = true;
  }

  reload() {
    return this.#load("");
  }

  /** @param {string} before */
  async #load(before) {
    /** @type {{entries: Entry[], more: boolean}} */
    const { entries, more } = await request("GET", `/api/skills/log?limit=${PAGE}${before && `&before=${before}`}`);
    this.#list[before ? "append" : "replaceChildren"](...entries.map((entry) => this.#row(entry)));
    this.#oldest = entries.at(-1)?.id ?? before;
    this.#list.hidden = !this.#oldest;
    this.#empty.hidden = !this.#list.hidden;
    this.#more.hidden = !more;
  }

  /** @param {Entry} entry */
  #row(entry) {
    const time = new Date(entry.time).toLocaleString(region(), { dateStyle: "medium", timeStyle: "short" });
    const outcome = word(make("span", entry.outcome), `skills.outcome.${entry.outcome}`);
    const row = make("li", "", make("strong", "", skillName(entry.skill)), make("p", "hint", time, " · ", outcome));
    if (entry.undoable) row.append(button("skills.undo", () => this.#undo(entry, row)));
    if (entry.arguments) {
      const given = make("details", "hint", word(make("summary"), "skills.log.arguments"), make("code", "", JSON.stringify(entry.arguments, null, 1)));
      row.append(make("p", "words", entry.result ?? ""), given);
    } else row.append(word(make("p", "hint words"), "skills.log.forgotten"));
    return row;
  }

  /**
   * @param {Entry} entry
   * @param {HTMLElement} row
   */
  async #undo({ id }, row) {
    await this.#outcome.run("skills.undoing", async () => {
      const { result, entry } = await request("POST", `/api/skills/log/${id}/undo`);
      row.replaceWith(this.#row(entry));
      this.#list.focus({ preventScroll: true });
      showResult(this.#outcome.line, "good", result);
      this.#onUndone();
    });
  }
}
