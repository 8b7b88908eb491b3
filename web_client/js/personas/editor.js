// Editing, exporting and deleting a persona. Only the fields that were changed are sent.

import { personaPath, request } from "../api.js";
import { button, fold, hint } from "../controls.js";
import { make } from "../dom.js";
import { word } from "../i18n.js";
import { describe, noticeCard } from "../notices.js";
import { Outcome } from "../outcome.js";
import { confirmed, Sheet, submitButton } from "../sheet.js";
import { listVoices, makeHeard } from "../voices/choice.js";
import { faceTools, uploadFace } from "./face.js";
import { record } from "./fields.js";
import { describeScenes, sections } from "./sections.js";

/** @import { Failure } from "../api.js" */
/** @import { Persona, Voice } from "../types.js" */
/** @typedef {Persona & {file: string, fields: Record<string, any>}} Detailed */

/** @param {string} id */
function exportLinks(id) {
  const links = ["v3", "v2"].flatMap((spec) =>
    ["png", "json"].map((format) => {
      const href = `${personaPath(id)}/export?spec=${spec}&format=${format}`;
      return Object.assign(make("a", "pill", `${spec} ${format}`.toUpperCase()), { href, download: "" });
    }),
  );
  return make("div", "row wrap", ...links);
}

export class Editor {
  sheet = new Sheet("personas.edit", { submit: () => this.#save(), unsaved: () => Object.keys(this.#changes()).length > 0 });
  #outcome = new Outcome((failure) => this.#fieldAtFault(failure));
  #saveButton = submitButton("save");
  #removal = make("div");
  /** @type {ReturnType<typeof record>[]} */
  #forms = [];
  /** @type {Voice[]} */
  #voices = [];
  #id = "";
  #cast;

  /** @param {import("./cast.js").Cast} cast */
  constructor(cast) {
    this.#cast = cast;
    this.sheet.dialog.classList.add("wide");
    this.sheet.foot.append(this.#outcome.line, make("div", "row apart", this.#removal, this.#saveButton));
  }

  /** @param {Persona} persona */
  async open(persona) {
    this.#id = persona.id;
    this.#forms = [];
    this.#showHead(persona);
    this.#saveButton.hidden = true;
    this.sheet.body.replaceChildren();
    this.#outcome.say("loading", {}, "");
    this.sheet.open();
    try {
      const [detailed, voices] = await Promise.all([request("GET", personaPath(persona.id)), listVoices().catch(() => [])]);
      if (this.#id !== persona.id) return;
      this.#voices = voices;
      this.#show(detailed);
      this.#outcome.clear();
    } catch (error) {
      if (this.#id === persona.id) this.#outcome.fail(error);
    }
  }

  /** @param {Persona} persona */
  #showHead(persona) {
    word(this.sheet.title, "personas.edit", { name: persona.name });
    const key = persona.bundled ? "editor.restore" : "editor.delete";
    const symbol = persona.bundled ? "again" : "trash";
    const remove = button(`${key}.yes`, () => this.#remove(persona, key), { style: "quiet destructive", symbol });
    this.#removal.replaceChildren(...(persona.own ? [remove] : []));
  }

  /** @param {Detailed} persona */
  #show(persona) {
    const { id, fields, file, problem, own } = persona;
    const { body } = this.sheet;
    const { scrollTop } = body;
    const unfolded = [...body.querySelectorAll(".sections > details")].map((each) => each.hasAttribute("open"));
    const parts = sections(this.#voices).map(([key, schema]) => ({ key, form: record(schema, fields) }));
    this.#forms = parts.map(({ form }) => form);
    const tools = faceTools((chosen, emotion) => this.#changeFace(chosen, emotion));
    const folds = [
      ...parts.map(({ key, form }) => fold(key, ...(key === "section.pictures" ? tools : []), ...form.elements)),
      fold("section.scenes", ...describeScenes(fields.scenes)),
      fold("section.export", hint("editor.exportHint"), exportLinks(id)),
    ];
    folds.forEach((each, index) => (each.open = unfolded[index] ?? index === 0));
    const where = own ? make("p", "hint", word(make("span"), "editor.file"), " ", make("code", "", file)) : hint("editor.bundled");
    body.replaceChildren(make("div", "sections", ...folds), where);
    if (problem) body.prepend(noticeCard("persona_file", describe("persona_file", problem)));
    body.scrollTop = scrollTop;
    this.#showHead(persona);
    this.#saveButton.hidden = false;
  }

  /** @returns {Record<string, any>} */
  #changes() {
    return Object.assign({}, ...this.#forms.map((form) => form.changes()));
  }

  /** @param {Failure} failure whose sentence starts with a path, such as `lore.2.content:` */
  #fieldAtFault({ code, message }) {
    const named = code === "invalid" ? message.split(":")[0] : code === "name_taken" ? "name" : "";
    const path = named.split(/[.[\]]+/).filter(Boolean);
    for (const form of this.#forms) {
      const control = form.find(path);
      if (control) return control;
    }
  }

  #save() {
    const changes = this.#changes();
    if (!Object.keys(changes).length) return this.#outcome.say("settings.unchanged", {}, "");
    this.#saveButton.focus();
    return this.#outcome.run("saving", async () => {
      // The answer redraws the form, which would drop anything typed meanwhile.
      this.sheet.body.inert = true;
      /** @type {Detailed} */
      const saved = await request("PUT", personaPath(this.#id), changes).finally(() => (this.sheet.body.inert = false));
      if (saved.id === this.#id) this.#show(saved);
      const heard = !changes.voice || (await makeHeard(changes.voice, saved.active));
      await this.#cast.refresh();
      const voice = this.#voices.find(({ id }) => id === changes.voice)?.name ?? "";
      if (heard) this.#outcome.say("editor.saved");
      else this.#outcome.say("voices.outranked", { voice, name: saved.name }, "bad");
    });
  }

  /**
   * @param {File} file
   * @param {string} emotion
   */
  async #changeFace(file, emotion) {
    const id = this.#id;
    // The answer redraws the form, so what has been typed is saved first.
    if (Object.keys(this.#changes()).length && !(await this.#save())) return;
    this.#saveButton.focus();
    await this.#outcome.run("saving", async () => {
      this.sheet.body.inert = true;
      const saved = await uploadFace(id, file, emotion).finally(() => (this.sheet.body.inert = false));
      if (id === this.#id) this.#show(saved);
      await this.#cast.refresh();
      this.#outcome.say("face.changed");
    });
  }

  /**
   * @param {Persona} persona
   * @param {"editor.restore" | "editor.delete"} key
   */
  async #remove({ id, name }, key) {
    if (!(await confirmed(key, { name }))) return;
    await this.#outcome.run("saving", async () => {
      await request("DELETE", personaPath(id));
      await this.#cast.refresh();
      this.sheet.dialog.close();
    });
  }
}
