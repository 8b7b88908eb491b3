// The lists sheet. Each change is saved as it is made.

import { deleteUndoably, request } from "../api.js";
import { label, setText, t } from "../i18n.js";
import { button, hint, iconButton, input, refill } from "../ui/controls.js";
import { confirmed, Sheet } from "../ui/dialogs.js";
import { byId, make } from "../ui/dom.js";
import { FormStatus, showResult } from "../ui/form-status.js";

/** @typedef {import("../types.js").Schema["NamedList"]} List */
/** @typedef {List["items"][number]} Item */

const ITEM_CHARACTERS = 500;
const NAME_CHARACTERS = 40;
const POLL_MS = 2000;

/** @param {List} list */
const builtIn = ({ key }) => (key === "shopping" || key === "todo" || key === "notes" ? key : null);

/** @param {List} list */
function titleOf(list) {
  const key = builtIn(list);
  return key ? t(`lists.${key}`) : list.name;
}

export class ListsSheet {
  #sheet = new Sheet("lists.title");
  #outcome = new FormStatus();
  #lists = make("div", "lists");
  /** @type {Map<string, HTMLInputElement>} They outlive a redrawing, which would lose what is half typed. */
  #drafts = new Map();
  #shown = "";
  #version = 0;
  #saving = Promise.resolve();

  constructor() {
    const name = label(input({ maxLength: NAME_CHARACTERS, dir: "auto" }), "lists.new");
    const create = (/** @type {string} */ text) =>
      request("POST", "/api/lists/{name}", { path: { name: text }, body: {} });
    name.dataset.placeholder = "lists.new";
    this.#sheet.body.append(hint("lists.hint"), this.#lists, this.#adder(name, create, "lists.create"));
    this.#sheet.foot.append(this.#outcome.line);
    byId("open-lists").onclick = () => this.open();
    // They can be changed by voice or from another page while the sheet is open.
    setInterval(() => {
      if (this.#sheet.dialog.open && !document.hidden) void this.#reload().catch(() => {});
    }, POLL_MS);
  }

  open() {
    this.#sheet.open();
    this.#shown = "";
    this.#save(async () => {});
  }

  #editing() {
    const field = document.activeElement;
    return field instanceof HTMLTextAreaElement && field.value !== field.defaultValue;
  }

  /**
   * Changes go in turn, and the lists are read again after each.
   * @param {() => Promise<unknown>} change
   */
  #save(change) {
    this.#saving = this.#saving.then(async () => {
      this.#outcome.clear();
      this.#version += 1;
      await change().catch((error) => {
        this.#outcome.fail(error);
        this.#shown = "";
      });
      await this.#reload().catch((error) => this.#outcome.fail(error));
    });
  }

  /** @param {() => Promise<(() => Promise<unknown>) | null>} deletion gives its way back */
  #delete(deletion) {
    this.#save(async () => {
      const undo = await deletion();
      if (!undo) return;
      const offer = button("skills.undo", () => this.#save(undo), { style: "link" });
      showResult(this.#outcome.line, "", setText(make("span"), "removed"), " ", offer);
    });
  }

  async #reload() {
    const version = ++this.#version;
    const lists = await request("GET", "/api/lists");
    if (version !== this.#version || this.#editing() || JSON.stringify(lists) === this.#shown) return;
    this.#shown = JSON.stringify(lists);
    refill(
      this.#lists,
      lists.map((list) => this.#section(list)),
    );
  }

  /**
   * A field and its button. What was typed stays if the server refuses it.
   * @param {HTMLInputElement} field
   * @param {(text: string) => Promise<unknown>} send
   * @param {"lists.create" | "lists.add"} key
   * @param {string} [list]
   */
  #adder(field, send, key, list = "") {
    const submit = () => {
      const text = field.value.trim();
      if (!text) return;
      field.value = "";
      this.#save(() =>
        send(text).catch((error) => {
          field.value ||= text;
          throw error;
        }),
      );
    };
    field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      submit();
    };
    return make("div", "field adder", field, iconButton("plus", key, submit, { list }));
  }

  /** @param {List} list */
  #section(list) {
    const [path, title] = [{ name: list.key }, titleOf(list)];
    const draft = this.#drafts.get(list.key) ?? input({ maxLength: ITEM_CHARACTERS, dir: "auto" });
    this.#drafts.set(list.key, label(draft, "lists.item", { list: title }));
    Object.assign(draft, { placeholder: t("lists.placeholder") }).dataset.focus = `add ${list.key}`;
    const add = (/** @type {string} */ text) => request("POST", "/api/lists/{name}", { path, body: { items: [text] } });
    const drop = (/** @type {boolean} */ only_done) => {
      draft.focus();
      this.#delete(() => deleteUndoably("/api/lists/{name}", { path, query: { only_done } }));
    };
    const key = builtIn(list) ? "lists.clear" : "lists.delete";
    const dropAll = async () => (!list.items.length || (await confirmed(key, { list: title }))) && drop(false);
    const tools = [
      ...(list.items.some(({ done }) => done) ? [button("lists.tidy", () => drop(true), { style: "link" })] : []),
      ...(list.items.length || !builtIn(list) ? [iconButton("trash", key, dropAll, { list: title })] : []),
    ];
    const head = make("div", "list-head", Object.assign(make("h3", "", title), { dir: "auto" }), ...tools);
    const items = make("ul", "", ...list.items.map((item) => this.#row(list, item, draft)));
    const section = make("section", "", head, items, this.#adder(draft, add, "lists.add", title));
    return Object.assign(section, { ariaLabel: title });
  }

  /**
   * @param {List} list
   * @param {Item} item
   * @param {HTMLElement} next gets the focus when the row goes
   */
  #row(list, { id, text, done }, next) {
    const path = { name: list.key, id };
    const change = (/** @type {{done?: boolean, text?: string}} */ body) =>
      this.#save(() => request("PATCH", "/api/lists/{name}/{id}", { path, body }));
    const box = label(input({ type: "checkbox", checked: done }), "lists.done", { text });
    box.dataset.focus = `done ${id}`;
    box.onchange = () => change({ done: box.checked });
    const words = Object.assign(make("textarea"), { defaultValue: text, rows: 1, dir: "auto" });
    Object.assign(label(words, "lists.edit", { text }), { maxLength: ITEM_CHARACTERS }).dataset.focus = `text ${id}`;
    words.onchange = () => {
      if (!words.value.trim()) words.value = words.defaultValue;
      else change({ text: (words.defaultValue = words.value) });
    };
    words.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      box.focus();
    };
    const remove = () => {
      next.focus();
      this.#delete(() => deleteUndoably("/api/lists/{name}/{id}", { path }));
    };
    return make("li", done ? "done" : "", box, words, iconButton("close", "lists.remove", remove, { text }));
  }
}
