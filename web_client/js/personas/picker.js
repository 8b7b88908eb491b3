// Choosing who to talk to, and the way to making, importing and editing personas.

import { request } from "../api.js";
import { Avatar } from "../avatar/avatar.js";
import { label, setText } from "../i18n.js";
import { state, watch } from "../store.js";
import { button, field, fileButton, hint, iconButton, input, newId, refill, textArea } from "../ui/controls.js";
import { Sheet, submitButton } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { serverText } from "../ui/notices.js";
import { PersonaEditor } from "./editor.js";
import { ImportReports } from "./imports.js";
import { choosePersona, faceOf, refreshPersonas } from "./personas.js";

/** @import { Persona } from "../types.js" */

const PAGE = 48;
const CARD_FILES = ".png,.apng,.json,.charx,.jpg,.jpeg";

/** @param {string} text */
const normalized = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** @type {(text: string, terms: string[]) => boolean} */
const includesAll = (text, terms) => terms.every((term) => text.includes(term));

/** @param {(persona: Persona) => void} onMade */
function creationSheet(onMade) {
  const name = input({ required: true, maxLength: 80, autofocus: true });
  const description = textArea({ required: true, rows: 3 });
  const outcome = new FormStatus(({ status, message }) =>
    status === 409 || message.startsWith("name:") ? name : null,
  );
  const create = () =>
    outcome.run("saving", async () => {
      const persona = await request("POST", "/api/personas", {
        body: { name: name.value, description: description.value },
      });
      sheet.form.reset();
      sheet.dialog.close();
      onMade(persona);
    });
  const sheet = new Sheet("personas.new", { submit: create });
  sheet.body.append(
    make("div", "stack", hint("personas.newHint"), field("field.name", name), field("field.description", description)),
  );
  sheet.foot.append(make("div", "row", outcome.line, submitButton("personas.create")));
  return sheet;
}

export class PersonaPicker {
  #sheet = new Sheet("personas.title", {
    submit: () => this.#search.value.trim() && this.#list.querySelector("button")?.click(),
  });
  #outcome = new FormStatus();
  #search = label(input({ type: "search" }), "personas.search");
  #list = make("ul", "personas");
  #count = Object.assign(make("p", "hint"), { role: "status" });
  #more = button("personas.more", () => this.#showMore());
  #limit = PAGE;
  /** @type {Map<string, HTMLElement>} */
  #cards = new Map();
  /** @type {WeakMap<Element, () => void>} */
  #painters = new WeakMap();
  #inView = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
      this.#inView.unobserve(target);
      this.#painters.get(target)?.();
    }
  });
  #editor;
  #imports;
  #extras;

  /**
   * @param {(persona: Persona, close: () => void) => HTMLElement[]} extras more buttons for a card
   */
  constructor(extras) {
    this.#extras = extras;
    this.#editor = new PersonaEditor();
    this.#editor.sheet.dialog.addEventListener(
      "close",
      () => this.#sheet.dialog.contains(document.activeElement) || this.#search.focus(),
    );
    this.#imports = new ImportReports({
      talk: (id) => this.#choose(id),
      edit: (persona) => this.#editor.open(persona),
    });
    const creation = creationSheet((persona) => this.#imports.welcome(persona));
    this.#search.dataset.placeholder = "personas.search";
    // On a touch screen the keyboard would cover the list.
    this.#search.autofocus = matchMedia("(pointer: fine)").matches;
    this.#search.oninput = () => {
      this.#limit = PAGE;
      this.#render();
    };
    const tools = make(
      "div",
      "row wrap persona-tools",
      make("div", "field", this.#search),
      button("personas.new", () => creation.open(), { symbol: "plus" }),
      fileButton("personas.import", CARD_FILES, (files) => this.take(files), true),
    );
    this.#sheet.dialog.classList.add("wide");
    this.#sheet.body.append(
      tools,
      this.#imports.element,
      this.#list,
      make("div", "row wrap", this.#more, this.#count, setText(make("p", "hint owners"), "personas.dropHint")),
    );
    this.#sheet.foot.append(this.#outcome.line);
    watch(
      () => [state.personas],
      () => this.#sheet.dialog.open && this.#render(),
    );
  }

  open() {
    if (this.#sheet.dialog.open) return;
    this.#outcome.clear();
    this.#imports.clear();
    this.#search.value = "";
    this.#limit = PAGE;
    this.#cards.clear();
    this.#render();
    this.#sheet.open();
    refreshPersonas().catch((error) => this.#outcome.fail(error));
  }

  /** @param {File[]} files character cards */
  async take(files) {
    if (!(await this.#editor.sheet.leave())) return;
    this.open();
    await this.#imports.importAll(files);
  }

  /** @param {string} id */
  async #choose(id) {
    if (await this.#outcome.run("personas.switching", () => choosePersona(id))) this.#sheet.dialog.close();
  }

  #showMore() {
    const first = this.#limit;
    this.#limit += PAGE;
    this.#render();
    this.#list.children[first]?.querySelector("button")?.focus();
  }

  /** The one in use, then the bundled ones. In a search, those whose name matches come first. */
  #matches() {
    const terms = normalized(this.#search.value).split(/\s+/).filter(Boolean);
    /** @param {string[]} texts */
    const hasAll = (...texts) => !terms.length || includesAll(normalized(texts.join(" ")), terms);
    return state.personas
      .filter(({ name, aliases, description }) => hasAll(name, ...aliases, description))
      .map((persona) => ({
        persona,
        rank: 4 * +hasAll(persona.name, ...persona.aliases) + 2 * +persona.active + +persona.bundled,
      }))
      .sort((a, b) => b.rank - a.rank)
      .map(({ persona }) => persona);
  }

  #render() {
    const matches = this.#matches();
    const old = this.#cards;
    // Unchanged cards are kept, so that their pictures do not flicker.
    this.#cards = new Map(
      matches.slice(0, this.#limit).map((persona) => {
        const drawn = JSON.stringify([persona, faceOf(persona)]);
        return [drawn, old.get(drawn) ?? this.#card(persona)];
      }),
    );
    const cards = [...this.#cards.values()];
    if (cards.length !== this.#list.children.length || cards.some((card, index) => card !== this.#list.children[index]))
      refill(this.#list, cards);
    this.#more.hidden = matches.length <= this.#limit;
    setText(this.#count, matches.length ? "personas.count" : "personas.none", {
      shown: cards.length,
      count: matches.length,
    });
    this.#count.classList.toggle("unseen", matches.length > 0 && this.#more.hidden);
  }

  /** @param {Persona} persona */
  #card(persona) {
    const { id, name, description, language, active, problem } = persona;
    const face = make("span", "face");
    this.#painters.set(face, () => {
      const avatar = new Avatar(face);
      avatar.setState("idle");
      avatar.setEmotion("calm");
      void avatar.load(faceOf(persona));
    });
    this.#inView.observe(face);
    const about = problem
      ? make("p", "result bad", serverText(problem))
      : Object.assign(make("p", "hint", description), { lang: language });
    about.id = newId();
    const choose = Object.assign(make("button", "choose", face, make("strong", "", name)), {
      type: "button",
      onclick: () => this.#choose(id),
    });
    choose.setAttribute("aria-describedby", about.id);
    choose.ariaCurrent = String(active);
    const edit = iconButton("pencil", "personas.edit", () => this.#editor.open(persona), { name });
    choose.dataset.focus = `choose ${id}`;
    edit.dataset.focus = `edit ${id}`;
    return make(
      "li",
      active ? "chosen" : "",
      choose,
      about,
      edit,
      ...this.#extras(persona, () => this.#sheet.dialog.close()),
    );
  }
}
