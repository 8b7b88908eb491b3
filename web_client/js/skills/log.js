// What the skills have done, newest first, and what they are called.

import { request } from "../api.js";
import { isKey, region, setText } from "../i18n.js";
import { button, hint } from "../ui/controls.js";
import { make } from "../ui/dom.js";
import { showResult } from "../ui/form-status.js";

/** @import { FormStatus } from "../ui/form-status.js" */
/** @typedef {import("../types.js").Schema["SkillLogEntry"]} Entry */

const PAGE = 20;

/**
 * A bundled skill has a name and a purpose in the page's language. Any other shows what its author wrote.
 * @param {HTMLElement} element
 * @param {string} key
 * @param {string} otherwise
 */
const translatedOr = (element, key, otherwise) =>
  isKey(key) ? setText(element, key) : Object.assign(element, { textContent: otherwise });

/** @param {string} name */
export const skillName = (name) => translatedOr(make("span"), `skill.${name}`, name);

/**
 * @param {string} name
 * @param {string} description
 */
export const skillPurpose = (name, description) => translatedOr(make("p", "hint"), `skill.${name}.hint`, description);

export class SkillLog {
  #list = Object.assign(make("ul", "skill-log"), { tabIndex: -1 });
  #empty = hint("skills.log.empty");
  #more = button("skills.log.more", () => this.#outcome.run("loading", () => this.#load(this.#oldest)));
  element = make("div", "stack", this.#list, this.#empty, this.#more);
  #oldest = "";
  #outcome;
  #onUndone;

  /**
   * @param {FormStatus} outcome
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
    const { entries, more } = await request("GET", "/api/skills/log", {
      query: { limit: PAGE, before: before || undefined },
    });
    this.#list[before ? "append" : "replaceChildren"](...entries.map((entry) => this.#row(entry)));
    this.#oldest = entries.at(-1)?.id ?? before;
    this.#list.hidden = !this.#oldest;
    this.#empty.hidden = !this.#list.hidden;
    this.#more.hidden = !more;
  }

  /** @param {Entry} entry */
  #row(entry) {
    const time = new Date(entry.time).toLocaleString(region(), { dateStyle: "medium", timeStyle: "short" });
    const outcome = setText(make("span", entry.outcome), `skills.outcome.${entry.outcome}`);
    const row = make("li", "", make("strong", "", skillName(entry.skill)), make("p", "hint", time, " · ", outcome));
    if (entry.undoable) row.append(button("skills.undo", () => this.#undo(entry, row)));
    if (entry.arguments) {
      const given = make(
        "details",
        "hint",
        setText(make("summary"), "skills.log.arguments"),
        make("code", "", JSON.stringify(entry.arguments, null, 1)),
      );
      row.append(make("p", "words", entry.result ?? ""), given);
    } else row.append(setText(make("p", "hint words"), "skills.log.forgotten"));
    return row;
  }

  /**
   * @param {Entry} entry
   * @param {HTMLElement} row
   */
  async #undo({ id }, row) {
    await this.#outcome.run("skills.undoing", async () => {
      const { result, entry } = await request("POST", "/api/skills/log/{id}/undo", { path: { id } });
      row.replaceWith(this.#row(entry));
      this.#list.focus({ preventScroll: true });
      showResult(this.#outcome.line, "good", result);
      this.#onUndone();
    });
  }
}
