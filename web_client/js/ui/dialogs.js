// Dialogs and popups. A dialog built here is in the document only while open, and keeps its content between times.

import { setText, translate } from "../i18n.js";
import { button, iconButton, newId } from "./controls.js";
import { make } from "./dom.js";
import { isFilledIn } from "./form-status.js";

/** @import { Key, Values } from "../i18n.js" */

/** @param {HTMLDialogElement} dialog */
function present(dialog) {
  if (dialog.open) return;
  document.body.append(translate(dialog));
  dialog.showModal();
  dialog.addEventListener("close", () => dialog.open || dialog.remove(), { once: true });
}

/**
 * Ask before something that cannot be undone. The wording is at `KEY.title`, `KEY.hint` and `KEY.yes`.
 * @param {"discard" | `lists.${"clear" | "delete"}` | `household.${"renew" | "revoke" | "signOut" | "again"}` | `removed.${"member" | "persona"}` | "memory.foreign" | "memory.correctAll" | "voices.remove" | "editor.delete" | "editor.restore" | `memory.forget${"Message" | "Note" | "All"}`} key
 * @param {Values} [values]
 * @param {HTMLElement[]} [extras] shown under the wording; a required field among them holds back the yes
 * @returns {Promise<boolean>}
 */
export function confirmed(key, values, extras = []) {
  const title = Object.assign(setText(make("h2"), `${key}.title`, values), { id: newId() });
  const detail = Object.assign(setText(make("p"), `${key}.hint`, values), { id: newId() });
  const dialog = Object.assign(make("dialog", "card question", title, detail, ...extras), { role: "alertdialog" });
  dialog.setAttribute("aria-labelledby", title.id);
  dialog.setAttribute("aria-describedby", detail.id);
  const yes = button(`${key}.yes`, () => dialog.close("yes"), { style: "danger" });
  const no = Object.assign(
    button("cancel", () => dialog.close()),
    { autofocus: true },
  );
  const check = () => (yes.disabled = dialog.querySelector(":invalid") !== null);
  dialog.oninput = check;
  check();
  dialog.append(make("div", "row", no, yes));
  present(dialog);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/**
 * Let Escape and the backdrop close a sheet, but ask first if that would lose something.
 * @param {HTMLDialogElement} dialog
 * @param {() => boolean} unsaved
 * @returns {() => Promise<boolean>} closes it in the same way, and gives false if the user chose to stay
 */
export function guardLeaving(dialog, unsaved) {
  async function leave() {
    if (dialog.open && unsaved() && !(await confirmed("discard"))) return false;
    dialog.close();
    return true;
  }
  /** @param {Event} event */
  function ask(event) {
    if (!unsaved()) return;
    event.preventDefault();
    void leave();
  }
  // The form fills the sheet, so only the backdrop gives the dialog itself as the target.
  dialog.onmousedown = ({ target }) => void (target === dialog && leave());
  dialog.addEventListener("cancel", (event) => event.target === dialog && ask(event));
  // Browsers let `cancel` be refused only once in a row, but the key every time.
  dialog.onkeydown = (event) => void (event.key === "Escape" && !event.isComposing && ask(event));
  window.addEventListener("beforeunload", (event) => dialog.open && unsaved() && event.preventDefault());
  return leave;
}

export class Sheet {
  title = Object.assign(make("h2"), { id: newId() });
  body = make("div", "sheet-body");
  foot = make("div", "sheet-foot");
  form = make(
    "form",
    "",
    make(
      "div",
      "sheet-head",
      this.title,
      iconButton("close", "close", () => this.leave()),
    ),
    this.body,
    this.foot,
  );
  dialog = make("dialog", "sheet", this.form);

  /**
   * @param {Key} key its title
   * @param {{submit?: () => unknown, unsaved?: () => boolean}} [options] `unsaved` says that closing would lose something
   */
  constructor(key, { submit, unsaved = () => false } = {}) {
    this.leave = guardLeaving(this.dialog, unsaved);
    setText(this.title, key);
    this.dialog.setAttribute("aria-labelledby", this.title.id);
    this.form.noValidate = true;
    this.form.onsubmit = (event) => {
      event.preventDefault();
      if (isFilledIn(this.form)) submit?.();
    };
  }

  open() {
    present(this.dialog);
  }
}

/** @param {Key} key */
export const submitButton = (key) => setText(make("button", "primary"), key);

const openPopups = () => /** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll(".popup[open]"));

/** Close the `<details class="popup">` cards on Escape, or when the pointer or the focus goes elsewhere. */
export function setUpPopups() {
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      for (const popup of openPopups()) popup.open = target instanceof Node && popup.contains(target);
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    for (const popup of openPopups()) {
      popup.open = false;
      popup.querySelector("summary")?.focus();
      event.preventDefault();
    }
  });
}
