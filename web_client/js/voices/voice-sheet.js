// One saved voice: try it on any words, give it to a persona, add clips for emotions, or remove it.

import { Failure, request, sound } from "../api.js";
import { button, field, group, hint, input } from "../controls.js";
import { make } from "../dom.js";
import { t, word } from "../i18n.js";
import { EMOTIONS } from "../life/emotions.js";
import { Outcome } from "../outcome.js";
import { confirmed, Sheet } from "../sheet.js";
import { assignVoice, voicePath } from "./choice.js";
import { ClipMaker } from "./clip-maker.js";

/** @import { Cast } from "../personas/cast.js" */
/** @import { Voice } from "../types.js" */
/** @import { Booth } from "./clip-maker.js" */

export class VoiceSheet {
  maker;
  sheet = new Sheet("voices.title", { unsaved: () => this.maker.clip !== null });
  /** @type {Voice | null} */
  #voice = null;
  #cast;
  #outcome = new Outcome(({ code }) => (code === "transcript_missing" ? this.maker.transcript : null));
  #persona = make("select");
  #emotion = make("select");
  #usable;
  #emotions;
  #remove = button("voices.remove.yes", () => this.#removeVoice(), { style: "quiet destructive", symbol: "trash" });

  /**
   * @param {Booth} booth
   * @param {Cast} cast
   */
  constructor(booth, cast) {
    this.#cast = cast;
    this.maker = new ClipMaker(booth);
    const words = input({ maxLength: 500 });
    /** @param {AbortSignal} signal */
    const speak = (signal) => sound("POST", "/api/voices/preview", { voice: this.#voice?.id, text: words.value.trim() || null }, signal);
    /** @type {HTMLButtonElement} */
    const preview = button("voices.preview", () => booth.player.toggle(preview, this.#outcome, speak), { symbol: "play" });
    words.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && preview.click());
    this.#usable = make(
      "div",
      "stack",
      make("div", "row bottom", field("voices.words", words), preview),
      make("div", "row bottom", field("voices.giveTo", this.#persona), button("voices.assign", () => this.#assign())),
    );
    const save = make("div", "row", button("emotions.save", () => this.#saveEmotion()));
    this.#emotions = group("emotions.title", hint("emotions.hint"), field("emotions.which", this.#emotion), this.maker.element, save);
    this.sheet.body.append(this.#usable, this.#emotions);
    this.sheet.foot.append(make("div", "row", this.#outcome.line, this.#remove));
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
    this.#persona.replaceChildren(...this.#cast.personas.map(({ id, name, active }) => new Option(name, id, active, active)));
    this.sheet.open();
  }

  /** @param {Voice} voice */
  #show(voice) {
    this.#voice = voice;
    delete this.sheet.title.dataset.text;
    this.sheet.title.textContent = voice.name;
    this.#usable.hidden = voice.problem !== null;
    this.#remove.hidden = voice.source !== "folder";
    this.#emotions.hidden = voice.source !== "folder" || voice.engine !== "gpt-sovits";
    const chosen = this.#emotion.value || "happy";
    this.#emotion.replaceChildren(
      ...EMOTIONS.map((emotion) => {
        const option = word(new Option("", emotion, false, emotion === chosen), `emotion.${emotion}`);
        return voice.emotions.includes(emotion) ? word(option, "emotions.has", { emotion: t(`emotion.${emotion}`) }) : option;
      }),
    );
  }

  #assign() {
    const persona = this.#cast.personas.find(({ id }) => id === this.#persona.value);
    if (this.#voice && persona) void assignVoice(this.#voice, persona, this.#outcome);
  }

  #saveEmotion() {
    const path = `${voicePath(this.#voice?.id ?? "")}/emotions/${this.#emotion.value}`;
    void this.#outcome.run("saving", async () => {
      const voice = await this.maker.use((clip) => {
        if (!clip) throw new Failure("no_clip");
        return request("PUT", path, { clip: clip.clip, transcript: this.maker.transcript.value.trim() });
      });
      this.#show(voice);
      this.maker.reset();
      this.#outcome.say("emotions.saved");
    });
  }

  async #removeVoice() {
    const voice = this.#voice;
    if (!voice || !(await confirmed("voices.remove", { voice: voice.name }))) return;
    if (await this.#outcome.run("saving", () => request("DELETE", voicePath(voice.id)))) this.sheet.dialog.close();
  }
}
