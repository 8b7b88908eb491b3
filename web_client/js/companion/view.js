// The character and its speech bubble alone, for the desktop window and the pop-out. It borrows the page's own elements.

import { request } from "../api.js";
import { setUpHoldButton } from "../call/buttons.js";
import { label, setText, translate } from "../i18n.js";
import { refreshStatus, setStatus } from "../personas/status.js";
import { callState, isPushToTalk, listeningState, personaId, state, watch } from "../store.js";
import { button, icon } from "../ui/controls.js";
import { make, pauseFor } from "../ui/dom.js";
import { sharingSign } from "../vision/sign.js";

/** @import { Call } from "../call/call.js" */
/** @import { Stage } from "../stage/stage.js" */
/** @typedef {{stage: Stage, call: Call}} Parts */

const PETTED_MS = 1400;
// A pat that is answered aloud and goes into the history, at most this often.
const BETWEEN_PATS_MS = 10_000;

export class CompanionView {
  talk = make("div", "talk");
  bubble = make("div", "bubble");
  character = make("div", "character");
  tools = make("div", "tools");
  /** Lies over the character, and takes its clicks. */
  touch = label(make("button", "touch"), "companion.pet");
  hold = setText(make("button", "primary"), "call.hold");
  mute = label(make("button", "round", icon("mic-off")), "call.mute");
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
    const { hold, mute } = this;
    mute.onclick = () => call.setMuted(!state.muted);
    setUpHoldButton(call, hold);
    const render = () => {
      start.hidden = state.phase !== "off" || state.health !== "ready";
      mute.hidden = state.phase === "off";
      hold.hidden = state.phase === "off" || !isPushToTalk();
      mute.ariaPressed = String(state.muted);
      hold.ariaPressed = String(state.held);
    };
    watch(callState, render);
    render();
    this.touch.onclick = () => void this.pet();
    // If a click gave a button the focus, the next key would draw a ring round it, and Space would press it again.
    this.character.onmousedown = (event) => event.preventDefault();
    this.talk.append(this.bubble, sharingSign({ previews: false }));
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
    const { stage, call } = this.#parts;
    if (listeningState() === "dozing") call.wake();
    const free = ["idle", "resting"].includes(stage.avatar.host.dataset.state ?? "");
    if (
      free &&
      state.status?.vitals &&
      state.status.care_actions.includes("pet") &&
      performance.now() - this.#lastPat > BETWEEN_PATS_MS
    ) {
      this.#lastPat = performance.now();
      const persona = personaId();
      request("POST", "/api/personas/{id}/actions", { path: { id: persona }, body: { action: "pet" } }).then(
        ({ status }) => setStatus(persona, status),
        () => refreshStatus(),
      );
    }
    if (this.#petting) return;
    this.#showPetting(true);
    await pauseFor(this.element, PETTED_MS);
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
    for (const element of elements)
      this.#borrowed.push([
        element,
        /** @type {Element} */ (element.parentElement).insertBefore(new Comment(), element),
      ]);
    parent.prepend(...elements);
  }
}
