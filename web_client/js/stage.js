// Shows how things stand: the persona, its pose, the status line and the sound levels.

import { Avatar } from "./avatar.js";
import { beat, inSight } from "./beat.js";
import { Captions } from "./captions.js";
import { byId } from "./dom.js";
import { translatePage, word } from "./i18n.js";
import { wantLevels } from "./level.js";
import { dismiss, notify } from "./notices.js";

/** @import { Face } from "./avatar.js" */
/** @import { Call } from "./call.js" */
/** @import { Key } from "./i18n.js" */
/** @import { Level } from "./level.js" */
/** @import { Health, Persona, TurnState } from "./types.js" */

const FRAME_MS = 33;
// What is left of a level after one frame. Levels rise at once and fall gently, so that nothing flickers.
const MOUTH_DECAY = 0.55;
const METER_DECAY = 0.8;
// The sound lags behind the server's word that it has ended.
const TAIL_MS = 1500;

/**
 * @param {Health["status"]} health
 * @param {Call} call
 * @param {TurnState} state
 * @returns {[Key, "good" | "busy" | "bad" | ""]}
 */
function status(health, call, state) {
  if (health !== "ready") return [`status.${health}`, health === "failed" ? "bad" : "busy"];
  if (call.phase !== "off" && call.phase !== "live") return [`status.${call.phase}`, "busy"];
  if (state !== "idle") return [`status.${state}`, state === "thinking" ? "busy" : "good"];
  if (call.phase === "off") return ["status.off", ""];
  if (call.muted) return ["status.muted", "bad"];
  if (!call.audible) return ["status.typeOnly", ""];
  if (document.body.dataset.listening === "dozing") return ["status.dozing", ""];
  return call.pushToTalk ? ["status.hold", ""] : ["status.idle", "good"];
}

/** Fires `render`. It keeps hold of its elements, which the pop-out takes into another document. */
export class Stage extends EventTarget {
  captions = new Captions();
  avatar = new Avatar(byId("avatar"));
  status = byId("status");
  /** @type {Health["status"]} */
  health = "starting";
  #meter = byId("meter");
  #halo = byId("halo");
  #levelsUntil = 0;
  #delighted = false;
  /** @type {(emotion?: string) => Face} */
  #faceFor = () => ({ url: null, sprite: false });
  /** @type {string | null} */
  #emotion = null;
  /** @type {Avatar[]} */
  #guests = [];
  /** Who has the floor, and whose sound is playing. The sound lags, so the second follows only with a new reply's. */
  #speaker = this.avatar;
  #sounding = this.avatar;
  /** @type {TurnState | "resting"} */
  #state = "resting";
  #following = false;
  #levels;

  /** @param {{user: Level, persona: Level}} levels */
  constructor(levels) {
    super();
    this.#levels = levels;
    this.avatar.onFailure = ({ code, message }) => notify(code, message);
    this.avatar.addEventListener("model", () => dismiss(/^(vrm|no_webgl)$/));
    this.avatar.keepAlive();
    const showListening = () => {
      this.avatar.setListening(document.body.dataset.listening ?? "off");
      this.#showFace();
    };
    new MutationObserver(showListening).observe(document.body, { attributeFilter: ["data-listening"] });
    showListening();
  }

  /** @param {Persona} persona */
  setPersona({ name, description, language }) {
    document.title = `${name} · voice-agent`;
    byId("persona-name").textContent = name;
    Object.assign(byId("persona-description"), { textContent: description, lang: language });
    translatePage(name);
  }

  /**
   * @param {(emotion?: string) => Face} faceFor
   * @param {string} emotion
   */
  setFace(faceFor, emotion) {
    [this.#faceFor, this.#emotion] = [faceFor, emotion];
    this.#showFace();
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

  /**
   * @param {Health["status"]} health
   * @param {Call} call
   * @param {TurnState} state
   */
  render(health, call, state) {
    const [key, tone] = status(health, call, state);
    word(this.status, key).dataset.tone = tone;
    Object.assign(document.body.dataset, { call: call.phase, state });
    this.#state = state === "idle" && !call.live ? "resting" : state;
    if (state === "speaking") this.#sounding = this.#speaker;
    this.#pose();
    this.#showFace();
    this.captions.setState(state);
    this.health = health;
    // The desktop window is left on all day and has no meter, so it looks only while the persona has the floor.
    const floor = state === "thinking" || state === "speaking";
    const needed = call.phase !== "off" && (floor || document.documentElement.dataset.view !== "desktop");
    this.#levelsUntil = needed ? Infinity : Math.min(this.#levelsUntil, call.live ? performance.now() + TAIL_MS : 0);
    if (!this.#following && needed) void this.#followLevels();
    if (!this.#following && call.live) wantLevels(false);
    this.dispatchEvent(new Event("render"));
  }

  #pose() {
    const alone = this.#state === "thinking" || this.#state === "speaking";
    for (const each of [this.avatar, ...this.#guests]) each.setState(alone && each !== this.#speaker ? "idle" : this.#state);
  }

  #showFace() {
    if (this.#emotion === null) return;
    const emotion = this.#delighted ? "happy" : this.#emotion;
    // Asleep, a drawn face is calm. A sprite cannot shut its eyes, and the tired one comes nearest.
    const dozing = this.avatar.asleep && !this.#delighted;
    this.avatar.setEmotion(dozing ? "calm" : emotion);
    void this.avatar.load(this.#faceFor(dozing ? "tired" : emotion));
  }

  async #followLevels() {
    const { host } = this.avatar;
    let [mouth, loudness] = [0, 0];
    wantLevels(true);
    for (this.#following = true; performance.now() < this.#levelsUntil; await beat(host, FRAME_MS)) {
      if (!inSight(host)) continue;
      mouth = Math.max(this.#levels.persona.read(), mouth * MOUTH_DECAY);
      loudness = Math.max(this.#levels.user.read(), loudness * METER_DECAY);
      this.#showLevels(mouth, loudness);
    }
    this.#following = false;
    this.#showLevels(0, 0);
    // Outside a call the voice recorder may be reading its own.
    wantLevels(document.body.dataset.call === "off");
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
