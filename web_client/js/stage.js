// Shows how things stand: the persona, its pose, the status line and the sound levels.

import { Avatar } from "./avatar.js";
import { Captions } from "./captions.js";
import { byId } from "./dom.js";
import { translatePage, word } from "./i18n.js";

/** @import { Call } from "./call.js" */
/** @import { Key } from "./i18n.js" */
/** @import { Level } from "./level.js" */
/** @import { Health, Persona, TurnState } from "./types.js" */

const FRAME_MS = 33;
// What is left of a level after one frame. Levels rise at once and fall gently, so that nothing flickers.
const MOUTH_DECAY = 0.55;
const METER_DECAY = 0.8;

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
  return call.pushToTalk ? ["status.hold", ""] : ["status.idle", "good"];
}

export class Stage {
  captions = new Captions();
  #avatar = new Avatar(byId("avatar"));
  #ticker = 0;
  #mouth = 0;
  #loudness = 0;
  #levels;

  /** @param {{user: Level, persona: Level}} levels */
  constructor(levels) {
    this.#levels = levels;
    void this.#avatar.keepBlinking();
  }

  /** @param {Persona} persona */
  setPersona({ name, description, language }) {
    document.title = `${name} · voice-agent`;
    byId("persona-name").textContent = name;
    Object.assign(byId("persona-description"), { textContent: description, lang: language });
    translatePage(name);
  }

  /**
   * @param {Parameters<Avatar["load"]>[0]} picture
   * @param {string} emotion
   */
  setFace(picture, emotion) {
    this.#avatar.setEmotion(emotion);
    void this.#avatar.load(picture);
  }

  /**
   * @param {Health["status"]} health
   * @param {Call} call
   * @param {TurnState} state
   */
  render(health, call, state) {
    const [key, tone] = status(health, call, state);
    word(byId("status"), key).dataset.tone = tone;
    Object.assign(document.body.dataset, { call: call.phase, state });
    this.#avatar.setState(state === "idle" && !call.live ? "resting" : state);
    this.captions.setState(state);
    if (call.phase !== "off") {
      this.#ticker ||= setInterval(() => document.hidden || this.#showLevels(), FRAME_MS);
    } else {
      clearInterval(this.#ticker);
      this.#ticker = this.#mouth = this.#loudness = 0;
      this.#showLevels();
    }
  }

  #showLevels() {
    this.#mouth = Math.max(this.#levels.persona.read(), this.#mouth * MOUTH_DECAY);
    this.#loudness = Math.max(this.#levels.user.read(), this.#loudness * METER_DECAY);
    this.#avatar.setMouth(this.#mouth);
    for (const id of ["meter", "halo"]) byId(id).style.setProperty("--level", this.#loudness.toFixed(2));
    // In coarse steps, because some screen readers sound every change of a meter.
    const percent = String(Math.round(this.#loudness * 4) * 25);
    if (byId("meter").getAttribute("aria-valuenow") !== percent) byId("meter").setAttribute("aria-valuenow", percent);
  }
}
