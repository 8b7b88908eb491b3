// One saved voice: try it on any words, give it to a persona, add clips for emotions, or remove it.

import { Failure, request, requestAudio } from "../api.js";
import { setText, t } from "../i18n.js";
import { EMOTIONS } from "../personas/status.js";
import { state } from "../store.js";
import { button, field, group, hint, input } from "../ui/controls.js";
import { confirmed, Sheet } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { dismiss } from "../ui/notices.js";
import { withProgress } from "../ui/progress.js";
import { titleOf } from "./catalogue.js";
import { assignVoice, VOICE_FAILURES } from "./choice.js";
import { ClipMaker } from "./clip-maker.js";

/** @import { Voice } from "../types.js" */
/** @import { AudioTools } from "./clip-maker.js" */

export class VoiceDetails {
  maker;
  sheet = new Sheet("voices.title", { unsaved: () => this.maker.clip !== null });
  /** @type {Voice | null} */
  #voice = null;
  #outcome = new FormStatus(({ code }) => (code === "transcript_missing" ? this.maker.transcript : null));
  #persona = make("select");
  #emotion = make("select");
  #usable;
  #emotions;
  #remove = button("voices.remove.yes", () => this.#removeVoice(), { style: "quiet destructive", symbol: "trash" });

  /**
   * @param {AudioTools} audio
   */
  constructor(audio) {
    this.maker = new ClipMaker(audio);
    const progress = make("div", "progress");
    const words = input({ maxLength: 500 });
    /** @param {AbortSignal} signal */
    const speak = (signal) => {
      const body = { voice: this.#voice?.id, text: words.value.trim() || null };
      const speech = requestAudio("POST", "/api/voices/preview", { body, signal });
      return this.#voice?.installed ? speech : withProgress(progress, speech);
    };
    /** @type {HTMLButtonElement} */
    const preview = button("voices.preview", () => audio.player.toggle(preview, this.#outcome, speak), {
      symbol: "play",
    });
    words.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && preview.click());
    this.#usable = make(
      "div",
      "stack",
      make("div", "row bottom", field("voices.words", words), preview),
      make(
        "div",
        "row bottom",
        field("voices.giveTo", this.#persona),
        button("voices.assign", () => this.#assign()),
      ),
    );
    const save = make(
      "div",
      "row",
      button("emotions.save", () => this.#saveEmotion()),
    );
    this.#emotions = group(
      "emotions.title",
      hint("emotions.hint"),
      field("emotions.which", this.#emotion),
      this.maker.element,
      save,
    );
    this.sheet.body.append(this.#usable, this.#emotions);
    this.sheet.foot.append(progress, make("div", "row", this.#outcome.line, this.#remove));
  }

  get takesClips() {
    return this.sheet.dialog.open && !this.#emotions.hidden;
  }

  /** @param {Voice} voice */
  open(voice) {
    this.#show(voice);
    this.maker.reset();
    this.#outcome.clear();
    if (voice.problem) this.#outcome.fail(new Failure("bad_voice", voice.problem));
    this.#persona.replaceChildren(
      ...state.personas.map(({ id, name, active }) => new Option(name, id, active, active)),
    );
    this.sheet.open();
  }

  /** @param {Voice} voice */
  #show(voice) {
    this.#voice = voice;
    delete this.sheet.title.dataset.text;
    this.sheet.title.textContent = titleOf(voice);
    this.#usable.hidden = voice.problem !== null;
    this.#remove.hidden = voice.source !== "folder";
    this.#emotions.hidden = voice.source !== "folder" || voice.engine !== "gpt-sovits";
    const chosen = this.#emotion.value || "happy";
    this.#emotion.replaceChildren(
      ...EMOTIONS.map((emotion) => {
        const option = setText(new Option("", emotion, false, emotion === chosen), `emotion.${emotion}`);
        return voice.emotions.includes(emotion)
          ? setText(option, "emotions.has", { emotion: t(`emotion.${emotion}`) })
          : option;
      }),
    );
  }

  #assign() {
    const persona = state.personas.find(({ id }) => id === this.#persona.value);
    if (this.#voice && persona) void assignVoice(this.#voice, persona, this.#outcome);
  }

  #saveEmotion() {
    const path = { id: this.#voice?.id ?? "", emotion: this.#emotion.value };
    void this.#outcome.run("saving", async () => {
      const voice = await this.maker.use((clip) => {
        if (!clip) throw new Failure("no_clip");
        const body = { clip: clip.clip, transcript: this.maker.transcript.value.trim() };
        return request("PUT", "/api/voices/{id}/emotions/{emotion}", { path, body });
      });
      this.#show(voice);
      this.maker.reset();
      this.#outcome.say("emotions.saved");
    });
  }

  async #removeVoice() {
    const voice = this.#voice;
    if (!voice || !(await confirmed("voices.remove", { voice: voice.name }))) return;
    const remove = () => request("DELETE", "/api/voices/{id}", { path: { id: voice.id } });
    if (!(await this.#outcome.run("saving", remove))) return;
    dismiss(VOICE_FAILURES);
    this.sheet.dialog.close();
  }
}
