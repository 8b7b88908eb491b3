// Shows how things stand: the persona, its pose, the status line and the sound levels.

import { wantLevels } from "../audio/level-meter.js";
import { Avatar } from "../avatar/avatar.js";
import { setText, translatePage } from "../i18n.js";
import { faceOf } from "../personas/personas.js";
import { activity, callState, isLive, isReplying, listeningState, state, watch } from "../store.js";
import { byId, isVisible, pauseFor } from "../ui/dom.js";
import { dismiss, notify } from "../ui/notices.js";
import { Captions } from "./captions.js";
import { statusLine } from "./indicators.js";

/** @import { LevelMeter } from "../audio/level-meter.js" */

const FRAME_MS = 33;
// What is left of a level after one frame. Levels rise at once and fall gently, so that nothing flickers.
const MOUTH_DECAY = 0.55;
const METER_DECAY = 0.8;
// The sound lags behind the server's word that it has ended.
const TAIL_MS = 1500;

/** It keeps hold of its elements, which the pop-out takes into another document. */
export class Stage {
  captions = new Captions();
  avatar = new Avatar(byId("avatar"));
  status = byId("status");
  #meter = byId("meter");
  #halo = byId("halo");
  #levelsUntil = 0;
  #delighted = false;
  /** @type {Avatar[]} */
  #guests = [];
  /** Who has the floor, and whose sound is playing. The sound lags, so the second follows only with a new reply's. */
  #speaker = this.avatar;
  #sounding = this.avatar;
  #following = false;
  #levels;

  /** @param {{user: LevelMeter, persona: LevelMeter}} levels */
  constructor(levels) {
    this.#levels = levels;
    this.avatar.onFailure = ({ code, message }) => notify(code, message);
    this.avatar.addEventListener("model", () => dismiss(/^(vrm|no_webgl)$/));
    this.avatar.keepAlive();
    watch(
      () => [...callState(), activity()],
      () => this.#render(),
    );
    watch(
      () => [state.persona],
      () => this.#showPersona(),
    );
    watch(
      () => [state.persona, state.status],
      () => this.#showFace(),
    );
    this.#render();
  }

  /**
   * @param {Avatar[]} guests
   * @param {Avatar} [speaker] the one of them who has the floor, if the host has not
   */
  setGuests(guests, speaker = this.avatar) {
    [this.#guests, this.#speaker] = [guests, speaker];
    this.#pose();
  }

  /** @param {boolean} delighted whether to look happy, whatever the mood */
  setDelighted(delighted) {
    this.#delighted = delighted;
    this.#showFace();
  }

  #showPersona() {
    if (!state.persona) return;
    const { name, description, language } = state.persona;
    document.title = `${name} · voice-agent`;
    byId("persona-name").textContent = name;
    Object.assign(byId("persona-description"), { textContent: description, lang: language });
    translatePage();
  }

  #render() {
    const [key, tone] = statusLine();
    setText(this.status, key).dataset.tone = tone;
    Object.assign(document.body.dataset, { call: state.phase, state: activity(), listening: listeningState() });
    if (activity() === "speaking") this.#sounding = this.#speaker;
    this.avatar.setListening(listeningState());
    this.#pose();
    this.#showFace();
    this.captions.setState(activity());
    // The desktop window is left on all day and has no meter, so it looks only while the persona has the floor.
    const needed = state.phase !== "off" && (isReplying() || document.documentElement.dataset.view !== "desktop");
    this.#levelsUntil = needed ? Infinity : Math.min(this.#levelsUntil, isLive() ? performance.now() + TAIL_MS : 0);
    if (!this.#following && needed) void this.#followLevels();
    if (!this.#following && isLive()) wantLevels(false);
  }

  #pose() {
    const pose = activity() === "idle" && !isLive() ? "resting" : activity();
    for (const each of [this.avatar, ...this.#guests])
      each.setState(isReplying() && each !== this.#speaker ? "idle" : pose);
  }

  #showFace() {
    if (!state.persona) return;
    const emotion = this.#delighted ? "happy" : (state.status?.emotion ?? "calm");
    // Asleep, a drawn face is calm. A sprite cannot shut its eyes, and the tired one comes nearest.
    const dozing = this.avatar.asleep && !this.#delighted;
    this.avatar.setEmotion(dozing ? "calm" : emotion);
    void this.avatar.load(faceOf(state.persona, dozing ? "tired" : emotion));
  }

  async #followLevels() {
    const { host } = this.avatar;
    let [mouth, loudness] = [0, 0];
    wantLevels(true);
    for (this.#following = true; performance.now() < this.#levelsUntil; await pauseFor(host, FRAME_MS)) {
      if (!isVisible(host)) continue;
      mouth = Math.max(this.#levels.persona.read(), mouth * MOUTH_DECAY);
      loudness = Math.max(this.#levels.user.read(), loudness * METER_DECAY);
      this.#showLevels(mouth, loudness);
    }
    this.#following = false;
    this.#showLevels(0, 0);
    // Outside a call the voice recorder may be reading its own.
    wantLevels(state.phase === "off");
  }

  /**
   * @param {number} mouth
   * @param {number} loudness
   */
  #showLevels(mouth, loudness) {
    for (const each of [this.avatar, ...this.#guests]) each.setMouth(each === this.#sounding ? mouth : 0);
    for (const element of [this.#meter, this.#halo]) element.style.setProperty("--level", loudness.toFixed(2));
    // In coarse steps, because some screen readers sound every change of a meter.
    const percent = String(Math.round(loudness * 4) * 25);
    if (this.#meter.ariaValueNow !== percent) this.#meter.ariaValueNow = percent;
  }
}
