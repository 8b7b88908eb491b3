// The page inside the window of `voice-agent desktop`. voice_agent/desktop/bridge.py is the other end.

import { label } from "../i18n.js";
import { state, watch } from "../store.js";
import { icon, iconButton } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { dismiss, notify } from "../ui/notices.js";
import { setUpMenu } from "./menu.js";
import { place, silhouette } from "./outline.js";
import { CompanionView } from "./view.js";

/** @import { Parts } from "./view.js" */
/**
 * @typedef {{connect(listener: (text: string) => void): void}} Signal
 * @typedef {object} Shell
 * @property {(boxes: string) => void} set_outline
 * @property {(items: string) => void} set_menu
 * @property {() => void} show_menu
 * @property {(x: number, y: number) => void} drag to where this point of the window is under the pointer
 * @property {(size: number) => void} resize the character's side
 * @property {() => void} settle
 * @property {() => void} open_page
 * @property {() => void} restart_server
 * @property {Signal} chosen
 * @property {Signal} server_stopped
 */

/** @type {Promise<Shell> | undefined} */
export const desktopShell = /** @type {any} */ (window).desktopShell;

const DRAG_PX = 5;
const TOOLS_LINGER_MS = 1200;
// Room for a card's edge and the bubble's tail.
const MARGIN_PX = 9;
const WHEEL_STEP = 1 / 1500;

/**
 * A press that moves is a drag, and then no click.
 * @param {HTMLElement} handle
 * @param {(from: PointerEvent, to: PointerEvent) => void} onMove
 * @param {() => void} onEnd
 */
function onDrag(handle, onMove, onEnd) {
  /** @type {PointerEvent | null} */
  let from = null;
  let dragged = false;
  handle.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    [from, dragged] = [event, false];
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", (event) => {
    if (!from || !event.buttons) return;
    dragged ||= Math.hypot(event.screenX - from.screenX, event.screenY - from.screenY) > DRAG_PX;
    if (dragged) onMove(from, event);
  });
  handle.addEventListener("lostpointercapture", () => {
    from = null;
    if (dragged) onEnd();
  });
  handle.addEventListener("click", (event) => dragged && event.detail && event.stopImmediatePropagation(), {
    capture: true,
  });
}

/**
 * @param {Shell} shell
 * @param {CompanionView} view
 */
function setUpHandling(shell, { element, character, touch, tools }) {
  const grip = Object.assign(make("div", "grip", icon("resize")), { role: "img" });
  character.append(label(grip, "companion.resize"));
  tools.append(iconButton("more", "companion.menu", () => shell.show_menu()));
  let size = 0;
  grip.onpointerdown = () => void (size = character.clientHeight);
  const settle = () => shell.settle();
  onDrag(touch, (from) => shell.drag(Math.round(from.clientX), Math.round(from.clientY)), settle);
  // The corner moves half a pixel across for each pixel up, since the character stays centred on its feet.
  onDrag(
    grip,
    (from, to) => shell.resize(Math.round(size + ((from.screenX - to.screenX + from.screenY - to.screenY) * 2) / 3)),
    settle,
  );
  touch.onwheel = ({ deltaY }) => {
    shell.resize(Math.round(character.clientHeight * Math.exp(-deltaY * WHEEL_STEP)));
    settle();
  };
  element.oncontextmenu = (event) => {
    event.preventDefault();
    // Opened on the press, the menu would take the release, which would close it or choose an item.
    if (event.buttons) addEventListener("pointerup", () => shell.show_menu(), { once: true });
    else shell.show_menu();
  };
  // They linger, because the pointer leaves the window on its way from the character to the grip.
  let leaving = 0;
  character.onpointerenter = () => {
    clearTimeout(leaving);
    element.classList.add("near");
  };
  character.onpointerleave = () => void (leaving = setTimeout(() => element.classList.remove("near"), TOOLS_LINGER_MS));
}

/**
 * @param {Shell} shell
 * @param {CompanionView} view
 * @param {import("../avatar/avatar.js").Avatar} avatar
 */
function keepOutline(shell, { element, character }, avatar) {
  const cards = [...element.querySelectorAll(".talk > :not(.unseen), .tools, .grip, .hearts, .thought"), avatar.sign];
  let shape = silhouette(avatar);
  const send = async () => {
    const boxes = [...place(character, await shape), ...cards.flatMap((card) => place(card, undefined, MARGIN_PX))];
    shell.set_outline(JSON.stringify(boxes));
  };
  avatar.addEventListener("draw", () => {
    shape = silhouette(avatar);
    void send();
  });
  const observer = new ResizeObserver(send);
  for (const each of [element, ...cards]) observer.observe(each);
}

/**
 * Once only: a call that was ended, or taken to the full page, stays ended.
 * @param {import("../call/call.js").Call} call
 */
function startWhenReady(call) {
  // The window loads the page again after a crash, which must not open a microphone that the user had shut.
  let due = sessionStorage.getItem("shut") !== "true";
  const isShut = () => state.muted || state.phase === "off";
  watch(
    () => [isShut()],
    () => sessionStorage.setItem("shut", String(isShut())),
  );
  watch(
    () => [state.health],
    () => {
      if (!due || state.health !== "ready") return;
      due = false;
      void call.start();
    },
  );
}

/** @param {Parts} parts */
export async function setUpDesktop(parts) {
  document.documentElement.dataset.view = "desktop";
  const view = new CompanionView(parts);
  view.show(document, [byId("notices"), byId("startup"), byId("announcer")]);
  startWhenReady(parts.call);

  const shell = await /** @type {Promise<Shell>} */ (desktopShell);
  setUpHandling(shell, view);
  keepOutline(shell, view, parts.stage.avatar);
  setUpMenu(shell, parts.call, view.character);
  const restart = () => {
    dismiss("server_stopped");
    shell.restart_server();
  };
  shell.server_stopped.connect((reason) =>
    notify("server_stopped", reason, { action: { label: "companion.restart", run: restart } }),
  );
  // A notice's button may open a sheet, for which there is no room here.
  view.talk.onclick = () => {
    const sheet = document.querySelector("dialog[open]");
    if (!(sheet instanceof HTMLDialogElement)) return;
    sheet.close();
    shell.open_page();
  };
}
