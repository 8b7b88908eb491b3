// The character and its speech bubble alone, for the desktop window and the pop-out. It borrows the page's own elements.

import { personaPath, request } from "../api.js";
import { beat } from "../beat.js";
import { button, icon } from "../controls.js";
import { make } from "../dom.js";
import { label, translate, word } from "../i18n.js";

/** @import { Call } from "../call.js" */
/** @import { Life } from "../life/life.js" */
/** @import { Stage } from "../stage.js" */
/** @typedef {{stage: Stage, call: Call, life: Life}} Parts */

const PETTED_MS = 1400;
// A pat that is answered aloud and goes into the history, at most this often.
const BETWEEN_PATS_MS = 10_000;

/** @param {Call} call */
function holdButton(call) {
  const hold = word(make("button", "primary"), "call.hold");
  hold.onpointerdown = (event) => {
    if (event.button !== 0) return;
    hold.setPointerCapture(event.pointerId);
    call.hold(true);
  };
  hold.onlostpointercapture = () => call.hold(false);
  // A key or a screen reader can only click, so for them it latches.
  hold.onclick = (event) => void (event.detail === 0 && call.hold(!call.held));
  return hold;
}

export class CompanionView {
  talk = make("div", "talk");
  bubble = make("div", "bubble");
  character = make("div", "character");
  tools = make("div", "tools");
  /** Lies over the character, and takes its clicks. */
  touch = label(make("button", "touch"), "companion.pet");
  element = make("div", "companion", this.talk, this.character);
  /** @type {[Element, Comment][]} */
  #borrowed = [];
  #lastPat = -Infinity;
  #petting = false;
  #parts;

  /** @param {Parts} parts */
  constructor(parts) {
    const { call } = (this.#parts = parts);
    const start = button("call.start", () => call.start(), { style: "primary" });
    const mute = Object.assign(label(make("button", "round", icon("mic-off")), "call.mute"), { onclick: () => call.setMuted(!call.muted) });
    const hold = holdButton(call);
    const render = () => {
      start.hidden = call.phase !== "off" || parts.stage.health !== "ready";
      mute.hidden = call.phase === "off";
      hold.hidden = call.phase === "off" || !call.pushToTalk;
      mute.ariaPressed = String(call.muted);
      hold.ariaPressed = String(call.held);
    };
    parts.stage.addEventListener("render", render);
    render();
    this.touch.onclick = () => void this.pet();
    // If a click gave it the focus, the next key would draw a ring round the character.
    this.touch.onmousedown = (event) => event.preventDefault();
    this.talk.append(this.bubble);
    this.tools.append(start, hold, mute);
    this.character.append(this.touch, make("div", "hearts", icon("heart"), icon("heart"), icon("heart")), this.tools);
    document.addEventListener("translated", () => translate(this.element));
  }

  /**
   * @param {Document} home
   * @param {HTMLElement[]} cards shown over the speech bubble
   */
  show(home, cards) {
    const { avatar, captions, status } = this.#parts.stage;
    home.body.append(this.element);
    this.#borrow(this.character, [/** @type {HTMLElement} */ (avatar.host.parentElement)]);
    this.#borrow(this.bubble, [captions.line]);
    this.#borrow(this.talk, [...cards, status]);
    translate(this.element);
  }

  hide() {
    for (const [element, place] of this.#borrowed.splice(0)) place.replaceWith(element);
    this.element.remove();
  }

  /** Any persona smiles, and wakes if it was dozing. One with vitals is cheered by it too, and answers if nobody is talking. */
  async pet() {
    const { stage, call, life } = this.#parts;
    if (call.listening === "dozing") call.wake();
    const free = ["idle", "resting"].includes(stage.avatar.host.dataset.state ?? "");
    if (free && life.status?.vitals && life.status.care_actions.includes("pet") && performance.now() - this.#lastPat > BETWEEN_PATS_MS) {
      this.#lastPat = performance.now();
      const { persona } = life;
      request("POST", `${personaPath(persona)}/actions`, { action: "pet" }).then(({ status }) => life.take(persona, status), () => life.refresh());
    }
    if (this.#petting) return;
    this.#showPetting(true);
    await beat(this.element, PETTED_MS);
    this.#showPetting(false);
  }

  /** @param {boolean} petting */
  #showPetting(petting) {
    this.#petting = petting;
    this.element.classList.toggle("petted", petting);
    this.#parts.stage.setDelighted(petting);
  }

  /**
   * @param {HTMLElement} parent
   * @param {HTMLElement[]} elements
   */
  #borrow(parent, elements) {
    for (const element of elements) this.#borrowed.push([element, /** @type {Element} */ (element.parentElement).insertBefore(new Comment(), element)]);
    parent.prepend(...elements);
  }
}
