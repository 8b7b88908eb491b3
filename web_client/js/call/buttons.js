// The call's buttons, and their keys.

import { callState, isAudible, isLive, isPushToTalk, listeningState, state, watch } from "../store.js";
import { byId } from "../ui/dom.js";

/** @import { Microphone } from "../audio/microphone.js" */
/** @import { Call } from "./call.js" */

/**
 * @param {Call} call
 * @param {HTMLButtonElement} button
 */
export function setUpHoldButton(call, button) {
  button.onpointerdown = (event) => {
    if (event.button !== 0) return;
    button.setPointerCapture(event.pointerId);
    call.hold(true);
  };
  button.onlostpointercapture = () => call.hold(false);
  // Enter, switch devices and screen readers can only click, so for them the button latches.
  button.onclick = (event) => {
    if (event.detail === 0) call.hold(!state.held);
  };
}

/**
 * Alt+M mutes, and Space works the hold button wherever it has no other use.
 * @param {Window} view
 * @param {Call} call
 * @param {HTMLButtonElement} hold
 * @param {HTMLButtonElement} mute
 */
export function setUpCallKeys(view, call, hold, mute) {
  /** @param {KeyboardEvent} event */
  const isTalkKey = ({ code, target }) =>
    code === "Space" &&
    !hold.hidden &&
    (target === hold ||
      !(/** @type {Element} */ (target).closest?.("button, summary, input, select, textarea, dialog")));
  view.addEventListener("keydown", (event) => {
    if (isTalkKey(event)) call.hold(true);
    else if (event.altKey && !event.ctrlKey && event.code === "KeyM" && !event.repeat && !mute.hidden) mute.click();
    else return;
    event.preventDefault();
  });
  view.addEventListener("keyup", (event) => {
    if (isTalkKey(event)) event.preventDefault();
    if (event.code === "Space") call.hold(false);
  });
  // The release would go to another window.
  view.addEventListener("blur", () => call.hold(false));
}

/**
 * @param {Call} call
 * @param {Microphone} microphone
 */
export function setUpCallButtons(call, microphone) {
  const [start, end, mute, mode, hold, wake] = ["start", "end", "mute", "push-to-talk", "hold", "wake"].map((id) =>
    byId(id, HTMLButtonElement),
  );
  const toggleMute = () => (state.micProblem ? void microphone.open() : call.setMuted(!state.muted));

  function render() {
    const off = state.phase === "off";
    const focused = byId("dock").contains(document.activeElement) ? document.activeElement : null;
    start.hidden = !off;
    start.disabled = state.health !== "ready";
    end.hidden = mute.hidden = mode.hidden = byId("meter").hidden = off;
    hold.hidden = off || !isPushToTalk();
    wake.hidden = listeningState() !== "dozing";
    hold.setAttribute("aria-disabled", String(!isLive() || !isAudible()));
    hold.setAttribute("aria-pressed", String(state.held));
    mode.setAttribute("aria-pressed", String(isPushToTalk()));
    mute.setAttribute("aria-pressed", String(state.muted));
    mute.classList.toggle("missing", state.micProblem !== null);
    const icon = state.muted || state.micProblem ? "mic-off" : "mic";
    byId("mute-icon", SVGUseElement).href.baseVal = `/static/art/icons.svg#${icon}`;
    if (focused?.hasAttribute("hidden")) [start, hold, mute].find(({ hidden }) => !hidden)?.focus();
  }

  start.onclick = () => void call.start();
  end.onclick = () => call.end();
  mute.onclick = (event) => {
    toggleMute();
    // After a mouse click, Space should talk rather than press this again.
    if (event.detail) hold.focus();
  };
  mode.onclick = () => {
    call.setPushToTalk(!isPushToTalk());
    hold.focus();
  };
  wake.onclick = () => call.wake();
  hold.oncontextmenu = (event) => event.preventDefault();
  setUpHoldButton(call, hold);
  setUpCallKeys(window, call, hold, mute);
  watch(callState, render);
}
