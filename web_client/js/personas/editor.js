// Editing, exporting and deleting a persona. Only the fields that were changed are sent.

import { Failure, linkTo, request } from "../api.js";
import { setText } from "../i18n.js";
import { button, field, fileButton, fold, hint, select } from "../ui/controls.js";
import { confirmed, Sheet, submitButton } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { describe, noticeCard } from "../ui/notices.js";
import { explainIfOutranked, listVoices } from "../voices/choice.js";
import { earlierFaces } from "./earlier-faces.js";
import { record } from "./fields.js";
import { refreshPersonas } from "./personas.js";
import { describeScenes, sections } from "./sections.js";
import { EMOTIONS } from "./status.js";

/** @import { Persona, Voice } from "../types.js" */
/** @typedef {import("../types.js").Schema["PersonaDetail"] & {fields: Record<string, any>}} Detailed */

const PICTURES = ".svg,.png,.jpg,.jpeg,.webp,.gif,.avif";
const CARD_SPECS = /** @type {const} */ (["v3", "v2"]);
const CARD_FORMATS = /** @type {const} */ (["png", "json"]);
const MAX_BYTES = 100_000_000;

/**
 * @param {string} id
 * @param {File} file
 * @param {string} emotion empty for the whole face
 */
async function uploadFace(id, file, emotion) {
  // A browser shows a refusal that comes in mid-upload as a lost connection.
  if (file.size > MAX_BYTES) throw new Failure("face_too_large");
  return request("PUT", "/api/personas/{id}/face", { path: { id }, query: { emotion: emotion || undefined }, file });
}

/** @param {(file: File, emotion: string) => unknown} onPick */
function faceTools(onPick) {
  const emotion = select(EMOTIONS.map((each) => [each, `emotion.${each}`]));
  const whole = fileButton("face.choose", `${PICTURES},.vrm,.charx,.json`, ([file]) => onPick(file, ""));
  const sprite = fileButton("face.chooseSprite", PICTURES, ([file]) => onPick(file, emotion.value));
  return [
    make("div", "row wrap", whole),
    hint("face.hint"),
    make("div", "row wrap bottom", field("face.emotion", emotion), sprite),
  ];
}

/** @param {string} id */
function exportLinks(id) {
  const links = CARD_SPECS.flatMap((spec) =>
    CARD_FORMATS.map((format) => {
      const href = linkTo("/api/personas/{id}/export", { path: { id }, query: { spec, format } });
      return Object.assign(make("a", "pill", `${spec} ${format}`.toUpperCase()), { href, download: "" });
    }),
  );
  return make("div", "row wrap", ...links);
}

export class PersonaEditor {
  sheet = new Sheet("personas.edit", {
    submit: () => this.#save(),
    unsaved: () => Object.keys(this.#changes()).length > 0,
  });
  #outcome = new FormStatus((failure) => this.#fieldAtFault(failure));
  #saveButton = submitButton("save");
  #removal = make("div");
  /** @type {ReturnType<typeof record>[]} */
  #forms = [];
  /** @type {Voice[]} */
  #voices = [];
  #id = "";

  constructor() {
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
      const [detailed, voices] = await Promise.all([
        request("GET", "/api/personas/{id}", { path: { id: persona.id } }),
        listVoices().catch(() => []),
      ]);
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
    setText(this.sheet.title, "personas.edit", { name: persona.name });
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
    const tools = [
      ...faceTools((chosen, emotion) => this.#changeFace(() => uploadFace(id, chosen, emotion))),
      earlierFaces(id, (restore) => this.#changeFace(restore)),
    ];
    const folds = [
      ...parts.map(({ key, form }) => fold(key, ...(key === "section.pictures" ? tools : []), ...form.elements)),
      fold("section.scenes", ...describeScenes(fields.scenes)),
      fold("section.export", hint("editor.exportHint"), exportLinks(id)),
    ];
    folds.forEach((each, index) => (each.open = unfolded[index] ?? index === 0));
    const where = own
      ? make("p", "hint", setText(make("span"), "editor.file"), " ", make("code", "", file))
      : hint("editor.bundled");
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
      const saving = request("PUT", "/api/personas/{id}", { path: { id: this.#id }, body: changes });
      const saved = await saving.finally(() => (this.sheet.body.inert = false));
      if (saved.id === this.#id) this.#show(saved);
      await refreshPersonas();
      const values = { voice: this.#voices.find(({ id }) => id === changes.voice)?.name ?? "", name: saved.name };
      if (!changes.voice || !(await explainIfOutranked(values, changes.voice, this.#outcome)))
        this.#outcome.say("editor.saved");
    });
  }

  /** @param {() => Promise<Detailed>} change */
  async #changeFace(change) {
    const id = this.#id;
    // The answer redraws the form, so what has been typed is saved first.
    if (Object.keys(this.#changes()).length && !(await this.#save())) return;
    this.#saveButton.focus();
    await this.#outcome.run("saving", async () => {
      this.sheet.body.inert = true;
      const saved = await change().finally(() => (this.sheet.body.inert = false));
      if (id === this.#id) this.#show(saved);
      await refreshPersonas();
      this.#outcome.say("face.changed");
    });
  }

  /**
   * @param {Persona} persona
   * @param {"editor.restore" | "editor.delete"} key
   */
  async #remove({ id, name, active, bundled }, key) {
    if (active && !bundled) return this.#outcome.say("editor.inUse", { name }, "bad");
    if (!(await confirmed(key, { name }))) return;
    await this.#outcome.run("saving", async () => {
      await request("DELETE", "/api/personas/{id}", { path: { id } });
      await refreshPersonas();
      this.sheet.dialog.close();
    });
  }
}
