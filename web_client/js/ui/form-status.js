// How a request went, said beside the form that made it, or at the field that is at fault.

import { Failure } from "../api.js";
import { isKey, setText } from "../i18n.js";
import { newId } from "./controls.js";
import { make } from "./dom.js";
import { describe } from "./notices.js";

/** @import { Key, Values } from "../i18n.js" */

/**
 * @param {HTMLElement} line
 * @param {"good" | "bad" | ""} tone
 * @param {...(Node | string)} content
 */
export function showResult(line, tone, ...content) {
  line.className = `result ${tone}`;
  line.replaceChildren(...content);
}

/**
 * Unfold the sections around a control.
 * @param {Element} control
 */
function unfoldAround(control) {
  for (let fold = control.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
}

/**
 * The browser's own check, which cannot point at a control that is folded away.
 * @param {HTMLFormElement} form
 */
export function isFilledIn(form) {
  const wrong = form.querySelector(":is(input, select, textarea):invalid");
  if (wrong) unfoldAround(wrong);
  return form.reportValidity();
}

/**
 * "llm_url: it should be…" needs no name when it stands under its field.
 * @param {string} sentence
 */
const withoutFieldName = (sentence) =>
  sentence.replace(/^[\w.[\]]+: (it|there|each) /, (_, word) => `${word[0].toUpperCase()}${word.slice(1)} `);

export class FormStatus {
  line = Object.assign(make("div", "result"), { role: "status" });
  busy = false;
  #fieldAtFault;
  #unmarkField = () => {};

  /** @param {(failure: Failure) => HTMLElement | null | undefined} [fieldAtFault] the control that a failure is about */
  constructor(fieldAtFault) {
    this.#fieldAtFault = fieldAtFault;
  }

  clear() {
    this.#unmarkField();
    showResult(this.line, "");
  }

  /**
   * @param {Key} key
   * @param {Values} [values]
   * @param {"good" | "bad" | ""} [tone]
   */
  say(key, values, tone = "good") {
    this.#unmarkField();
    showResult(this.line, tone, setText(make("span"), key, values));
  }

  /** @param {unknown} error */
  fail(error) {
    const failure = Failure.from(error);
    const control = this.#fieldAtFault?.(failure);
    const reason = describe(failure.code, control ? withoutFieldName(failure.message) : failure.message);
    const remedy = `remedy.${failure.code}`;
    if (isKey(remedy)) reason.append(setText(make("p", "hint"), remedy));
    this.clear();
    if (!control) return showResult(this.line, "bad", reason);
    this.say("form.seeField", {}, "bad");
    this.#markField(control, reason);
  }

  /**
   * Run one task at a time, and show its failure.
   * @param {Key} waiting shown meanwhile
   * @param {() => Promise<unknown>} task
   * @returns {Promise<boolean>} whether it ran and succeeded
   */
  async run(waiting, task) {
    if (this.busy) return false;
    this.busy = true;
    this.say(waiting, {}, "");
    const shown = this.line.firstChild;
    try {
      await task();
      shown?.remove();
      return true;
    } catch (error) {
      this.fail(error);
      return false;
    } finally {
      this.busy = false;
    }
  }

  /**
   * @param {HTMLElement} control
   * @param {HTMLElement} reason
   */
  #markField(control, reason) {
    const described = control.getAttribute("aria-describedby") ?? "";
    Object.assign(reason, { id: newId(), className: "result bad" });
    control.after(reason);
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-describedby", `${reason.id} ${described}`);
    const edited = () => this.clear();
    control.addEventListener("input", edited);
    this.#unmarkField = () => {
      this.#unmarkField = () => {};
      reason.remove();
      control.removeEventListener("input", edited);
      control.removeAttribute("aria-invalid");
      control.setAttribute("aria-describedby", described);
    };
    unfoldAround(control);
    control.focus();
    control.scrollIntoView({ block: "center" });
  }
}
