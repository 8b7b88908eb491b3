// The list of voices, and the way to everything else about them.

import { request, requestAudio } from "../api.js";
import { isKey, label, setText, t } from "../i18n.js";
import { state } from "../store.js";
import { button, hint, iconButton, refill } from "../ui/controls.js";
import { Sheet } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { serverText } from "../ui/notices.js";
import { withProgress } from "../ui/progress.js";
import { byLanguage, isKokoros, languageName, titleOf, traitsOf } from "./catalogue.js";
import { assignVoice, listVoices, useVoice } from "./choice.js";
import { VoiceDetails } from "./details.js";
import { newVoiceSheets } from "./new-voice.js";
import { PackSheet } from "./pack.js";

/** @import { ListedVoice, Schema, Settings, Voice } from "../types.js" */
/** @import { AudioTools } from "./clip-maker.js" */

/** @type {Record<string, string>} */
const ENGINES = { "gpt-sovits": "GPT-SoVITS", kokoro: "Kokoro", piper: "Piper", openai: "OpenAI API" };

/** @param {Voice} voice */
function facts(voice) {
  const { engine, language, source, installed, emotions, problem } = voice;
  if (problem) return make("p", "result bad", serverText(problem));
  const traits = source === "catalogue" ? traitsOf(voice) : [languageName(language)];
  const all = [
    ENGINES[engine] ?? engine,
    ...traits,
    isKokoros(voice) && voice.id,
    !installed && t("voices.notDownloaded"),
  ];
  if (emotions.length) all.push(t("voices.emotionClips", { count: emotions.length }));
  return make("p", "hint", all.filter(Boolean).join(" · "));
}

export class VoicesSheet {
  #sheet = new Sheet("voices.title");
  #outcome = new FormStatus();
  #progress = make("div", "progress");
  #offer = make("div", "report");
  #following = make("div", "row wrap");
  #list = make("div", "stack");
  /** @type {Map<string, boolean>} the languages that the user has unfolded or folded */
  #unfolded = new Map();
  #pack = new PackSheet((imported) => this.#offerToUse(imported.voice, imported));
  #loads = 0;
  #audio;
  #drafts;
  #details;

  /**
   * @param {AudioTools} audio
   */
  constructor(audio) {
    this.#audio = audio;
    this.#drafts = newVoiceSheets(audio, (voice) => this.#offerToUse(voice));
    this.#details = new VoiceDetails(audio);
    this.#details.sheet.dialog.addEventListener("close", () => {
      this.#offer.hidden = true;
      this.#outcome.clear();
      void this.#load();
    });
    const adding = make(
      "div",
      "row wrap",
      button("voices.new", () => this.#drafts.openCloned(), { style: "primary", symbol: "mic" }),
      button("voices.newBlend", () => this.#drafts.openBlended()),
      button("voices.newPack", () => this.#pack.open()),
      button("voices.newOpenAi", () => this.#drafts.openServed(), { style: "link" }),
    );
    this.#sheet.body.append(adding, this.#offer, make("div", "stack", this.#following, this.#list));
    this.#sheet.foot.append(this.#progress, this.#outcome.line);
  }

  open() {
    this.#offer.hidden = true;
    this.#outcome.clear();
    this.#sheet.open();
    void this.#load();
  }

  /** @param {File} file a dropped recording */
  take(file) {
    if (this.#details.takesClips) return this.#details.maker.take(file);
    this.open();
    this.#drafts.openCloned();
    return this.#drafts.maker.take(file);
  }

  /**
   * @param {File[]} files that were dropped
   * @returns {boolean} whether they are taken for a voice pack
   */
  takePack(files) {
    // An archive may also be a character card, so it counts only in the studio.
    const telling = this.#sheet.dialog.open ? /\.(ckpt|pth|zip|tar|gz|tgz|xz|7z|rar)$|^[^.]*$/i : /\.(ckpt|pth)$/i;
    if (!files.some(({ name }) => telling.test(name))) return false;
    this.open();
    this.#pack.open();
    this.#pack.take(files);
    return true;
  }

  async #load() {
    const load = ++this.#loads;
    try {
      const [voices, settings] = await Promise.all([listVoices(), request("GET", "/api/settings")]);
      if (load === this.#loads) this.#show(voices, settings);
    } catch (error) {
      this.#outcome.fail(error);
    }
  }

  /**
   * @param {ListedVoice[]} voices
   * @param {Settings} settings
   */
  #show(voices, { values, locked }) {
    const fixed = locked.includes("voice");
    const unset = voices.some(({ source }) => source === "environment") ? "voices.fromEnvironment" : "voices.following";
    const note = setText(make("p", "hint"), fixed ? "settings.locked" : values.voice ? "voices.overriding" : unset, {
      variable: "VOICE_AGENT_VOICE",
    });
    this.#following.replaceChildren(note);
    if (values.voice && !fixed)
      this.#following.append(button("voices.follow", () => this.#use(null), { style: "link" }));
    /** @param {ListedVoice[]} some */
    const rows = (some) => make("ul", "voices", ...some.map((voice) => this.#row(voice, fixed)));
    const own = voices.filter(({ source }) => source !== "catalogue");
    const listed = voices.filter(({ source }) => source === "catalogue");
    const spoken = listed.find(({ active }) => active)?.language ?? state.persona?.language ?? "en";
    const folds = byLanguage(listed, spoken).map(([code, some]) => {
      const summary = make("summary", "", `${languageName(code)} (${some.length})`);
      const fold = make("details", "fold", summary, rows(some));
      fold.open = this.#unfolded.get(code) ?? code === spoken;
      summary.dataset.focus = `language ${code}`;
      summary.onclick = () => void this.#unfolded.set(code, !fold.open);
      return fold;
    });
    refill(this.#list, [...(own.length ? [rows(own)] : []), hint("voices.engines"), ...folds]);
    this.#drafts.offerToBlend(voices, spoken);
    if (!this.#sheet.dialog.contains(document.activeElement)) this.#focusVoiceInUse();
  }

  /** The button that had the focus may be gone. A dialog on top of this one keeps it regardless. */
  #focusVoiceInUse() {
    /** @type {HTMLElement | null} */ (
      this.#list.querySelector(".chosen .use") ?? this.#list.querySelector("button:enabled")
    )?.focus();
  }

  /**
   * @param {ListedVoice} voice
   * @param {boolean} fixed
   */
  #row(voice, fixed) {
    const values = { voice: titleOf(voice) };
    /** @type {HTMLButtonElement} */
    const play = iconButton("play", "voices.previewOf", () => this.#preview(play, voice), values);
    const use = button(voice.active ? "voices.inUse" : "voices.use", () => voice.active || this.#use(voice), {
      style: "use",
    });
    label(use, voice.active ? "voices.inUseOf" : "voices.useOf", values);
    const more = iconButton("more", "voices.moreOf", () => this.#details.open(voice), values);
    play.disabled = voice.problem !== null;
    use.hidden = play.disabled || (fixed && !voice.active);
    for (const [name, each] of Object.entries({ play, use, more })) each.dataset.focus = `${name} ${voice.id}`;
    return make(
      "li",
      voice.active ? "chosen" : "",
      play,
      make("div", "", make("strong", "", titleOf(voice)), facts(voice)),
      use,
      more,
    );
  }

  /**
   * @param {HTMLElement} play
   * @param {Voice} voice
   */
  async #preview(play, voice) {
    await this.#audio.player.toggle(play, this.#outcome, (signal) => {
      const speech = requestAudio("POST", "/api/voices/preview", { body: { voice: voice.id }, signal });
      return voice.installed ? speech : withProgress(this.#progress, speech);
    });
    if (!voice.installed) await this.#load();
  }

  /** @param {Voice | null} voice */
  async #use(voice) {
    if (!(await this.#outcome.run("saving", () => useVoice(voice?.id ?? null)))) return;
    if (voice) this.#outcome.say(voice.installed ? "voices.used" : "voices.usedLater", { voice: titleOf(voice) });
    await this.#settle();
  }

  #settle() {
    this.#offer.hidden = true;
    return this.#load();
  }

  /**
   * @param {Voice} voice just saved
   * @param {Schema["ImportedPack"]} [pack] what was read from its pack, for the user to check
   */
  #offerToUse(voice, pack) {
    const persona = state.persona;
    const use = button("voices.useNow", () => this.#use(voice), { style: "primary" });
    const choices = make("div", "row wrap", use);
    if (persona)
      choices.append(
        button(
          "voices.giveToCurrent",
          async () => (await assignVoice(voice, persona, this.#outcome, () => this.#load())) && this.#settle(),
        ),
      );
    const read = Object.entries(pack?.transcripts ?? {}).map(([emotion, text]) => {
      const key = `emotion.${emotion}`;
      return setText(make("p", "hint"), "pack.clip", { emotion: t(isKey(key) ? key : "pack.usual"), text });
    });
    read.push(...(pack?.notes ?? []).map((note) => make("p", "hint", serverText(note))));
    this.#offer.replaceChildren(setText(make("strong"), "voices.saved", { voice: voice.name }), ...read, choices);
    this.#offer.hidden = false;
    this.#outcome.clear();
    use.focus();
    void this.#load();
  }
}
