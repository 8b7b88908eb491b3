// The call's buttons, and their keys.

import { byId } from "./dom.js";

/** @import { Call } from "./call.js" */
/** @import { Microphone } from "./microphone.js" */

/**
 * @param {Call} call
 * @param {HTMLButtonElement} button
 */
function setUpHold(call, button) {
  button.onpointerdown = (event) => {
    if (event.button !== 0) return;
    button.setPointerCapture(event.pointerId);
    call.hold(true);
  };
  button.onlostpointercapture = () => call.hold(false);
  button.oncontextmenu = (event) => event.preventDefault();
  // Enter, switch devices and screen readers can only click, so for them the button latches.
  button.onclick = (event) => {
    if (event.detail === 0) call.hold(!call.held);
  };

  /** @param {KeyboardEvent} event */
  const isTalkKey = ({ code, target }) =>
    code === "Space" &&
    !button.hidden &&
    (target === button || !(target instanceof Element && target.closest("button, summary, input, select, textarea, dialog")));
  document.addEventListener("keydown", (event) => {
    if (!isTalkKey(event)) return;
    event.preventDefault();
    call.hold(true);
  });
  document.addEventListener("keyup", (event) => {
    if (isTalkKey(event)) event.preventDefault();
    if (event.code === "Space") call.hold(false);
  });
  // The release would go to another window.
  window.addEventListener("blur", () => call.hold(false));
}

/**
 * @param {Call} call
 * @param {Microphone} microphone
 */
export function setUpDock(call, microphone) {
  const [start, end, mute, mode, hold, wake] = ["start", "end", "mute", "push-to-talk", "hold", "wake"].map((id) =>
    byId(id, HTMLButtonElement),
  );
  const toggleMute = () => (microphone.problem ? void microphone.open() : call.setMuted(!call.muted));

  function render() {
    const off = call.phase === "off";
    const focused = byId("dock").contains(document.activeElement) ? document.activeElement : null;
    start.hidden = !off;
    end.hidden = mute.hidden = mode.hidden = byId("meter").hidden = off;
    hold.hidden = off || !call.pushToTalk;
    wake.hidden = call.listening !== "dozing";
    hold.setAttribute("aria-disabled", String(!call.live || !call.audible));
    hold.setAttribute("aria-pressed", String(call.held));
    mode.setAttribute("aria-pressed", String(call.pushToTalk));
    mute.setAttribute("aria-pressed", String(call.muted));
    mute.classList.toggle("missing", microphone.problem !== null);
    const icon = call.muted || microphone.problem ? "mic-off" : "mic";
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
    call.setPushToTalk(!call.pushToTalk);
    hold.focus();
  };
  wake.onclick = () => call.wake();
  setUpHold(call, hold);
  document.addEventListener("keydown", (event) => {
    if (!event.altKey || event.ctrlKey || event.code !== "KeyM" || event.repeat || call.phase === "off") return;
    event.preventDefault();
    toggleMute();
  });
  call.addEventListener("change", render);
}
