// Imports character cards and lorebooks, and reports on each persona that has just been imported or made.

import { Failure, request } from "../api.js";
import { setText } from "../i18n.js";
import { state } from "../store.js";
import { button, field, input } from "../ui/controls.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { serverText } from "../ui/notices.js";
import { refreshPersonas } from "./personas.js";

/** @import { Persona } from "../types.js" */

const MAX_NAME = 80;
const TAKEN = /name (["'])(.+)\1 is taken/;
const NAMELESS = /card has no name/;
const LOREBOOK = /is a lorebook/;

export class ImportReports {
  element = make("div", "arrivals");
  #actions;

  /**
   * @param {{talk: (id: string) => unknown, edit: (persona: Persona) => unknown}} actions
   */
  constructor(actions) {
    this.#actions = actions;
  }

  clear() {
    this.element.replaceChildren();
  }

  /** @param {Persona} persona */
  welcome(persona) {
    const report = make("div", "report");
    this.element.prepend(report);
    this.#showAdded(report, persona, []).focus();
    refreshPersonas().catch(() => {});
  }

  /** @param {File[]} files */
  async importAll(files) {
    const reports = files.map(({ name }) => make("div", "report", make("strong", "", name)));
    this.element.prepend(...reports);
    this.element.scrollIntoView({ block: "nearest" });
    for (const [index, file] of files.entries()) await this.#import(file, reports[index], "", files.length === 1);
    await refreshPersonas().catch(() => {});
  }

  /**
   * @param {File} file
   * @param {HTMLElement} report
   * @param {string} name in place of the card's own, if not empty
   * @param {boolean} focus
   */
  async #import(file, report, name, focus) {
    const outcome = new FormStatus();
    report.replaceChildren(make("strong", "", file.name), outcome.line);
    outcome.say("personas.importing", {}, "");
    /** @type {HTMLElement | undefined} */
    let next;
    try {
      const persona = await request("POST", "/api/personas/import", { query: { name: name || undefined }, file });
      next = this.#showAdded(report, persona, persona.warnings);
    } catch (error) {
      const { status, message } = Failure.from(error);
      const taken = status === 409 && message.match(TAKEN)?.[2];
      if (taken) {
        outcome.say("personas.taken", { name: taken }, "");
        next = this.#askForName(file, report, this.#freeName(taken));
      } else if (NAMELESS.test(message)) {
        outcome.say("personas.nameless", {}, "");
        next = this.#askForName(file, report, file.name.replace(/\.\w+$/, "").slice(0, MAX_NAME));
      } else if (LOREBOOK.test(message)) {
        next = this.#askForPersona(file, report, outcome);
      } else {
        outcome.fail(error);
        if (name && status < 500) next = this.#askForName(file, report, name);
      }
    }
    if (focus) next?.focus();
  }

  /** @param {string} taken */
  #freeName(taken) {
    const names = new Set(state.personas.map(({ name }) => name.toLowerCase()));
    const [, stem, last = "1"] = /** @type {string[]} */ (taken.match(/^(.*?)(?: (\d{1,4}))?$/));
    let number = Number(last) + 1;
    while (names.has(`${stem} ${number}`.toLowerCase())) number += 1;
    return `${stem} ${number}`;
  }

  /**
   * @param {File} file
   * @param {HTMLElement} report
   * @param {string} suggestion
   */
  #askForName(file, report, suggestion) {
    const name = input({ value: suggestion, maxLength: MAX_NAME });
    const again = button(
      "personas.importAs",
      async () => {
        await this.#import(file, report, name.value.trim(), true);
        await refreshPersonas().catch(() => {});
      },
      { style: "primary" },
    );
    name.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      again.click();
    };
    report.append(make("div", "row bottom", field("personas.otherName", name), again));
    return name;
  }

  /**
   * @param {File} file a lorebook
   * @param {HTMLElement} report
   * @param {FormStatus} outcome
   */
  #askForPersona(file, report, outcome) {
    const choice = make(
      "select",
      "",
      ...state.personas.map(({ id, name, active }) => new Option(name, id, active, active)),
    );
    const add = () =>
      outcome.run("personas.importing", async () => {
        const name = choice.selectedOptions[0].text;
        const query = { into: choice.value };
        const { added, skipped } = await request("POST", "/api/personas/import/lorebook", { query, file });
        outcome.say(skipped ? "personas.loreSkipped" : "personas.loreAdded", { name, added, skipped });
        await refreshPersonas().catch(() => {});
      });
    outcome.say("personas.lorebook", {}, "");
    const adding = button("personas.addLore", add, { style: "primary" });
    report.append(make("div", "row bottom", field("personas.into", choice), adding));
    return choice;
  }

  /**
   * @param {HTMLElement} report
   * @param {Persona} persona
   * @param {string[]} warnings
   */
  #showAdded(report, persona, warnings) {
    const values = { name: persona.name };
    const talk = button("personas.talk", () => this.#actions.talk(persona.id), { style: "primary", values });
    report.replaceChildren(
      setText(make("strong"), "personas.arrived", values),
      ...warnings.map((warning) => make("p", "hint", serverText(warning))),
      make(
        "div",
        "row wrap",
        talk,
        button("personas.editShort", () => this.#actions.edit(persona)),
      ),
    );
    return talk;
  }
}
