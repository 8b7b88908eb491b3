// The companion in a Document Picture-in-Picture window, which stays on top. The call stays with the page.

import { setUpCallKeys } from "../call/buttons.js";
import { translate } from "../i18n.js";
import { isReplying, state, watch } from "../store.js";
import { button, hint, iconButton } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { ignoreSecondClicks } from "../ui/double-click.js";
import { notify } from "../ui/notices.js";
import { CompanionView } from "./view.js";

const SIZE = { width: 320, height: 440 };

/**
 * The style sheets read the theme, the language and the call's state from these attributes.
 * @param {Document} home
 */
function mirror(home) {
  const copy = () => {
    home.title = document.title;
    home.documentElement.lang = document.documentElement.lang;
    Object.assign(home.documentElement.dataset, document.documentElement.dataset, { view: "pop-out" });
    Object.assign(home.body.dataset, document.body.dataset);
  };
  const observer = new MutationObserver(copy);
  for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
  copy();
  return observer;
}

/**
 * @param {import("./view.js").Parts} parts
 * @param {() => void} interrupt
 */
export function setUpPopOut(parts, interrupt) {
  /** @type {{window: Window | null, requestWindow(size: typeof SIZE): Promise<Window>} | undefined} */
  const pictureInPicture = /** @type {any} */ (window).documentPictureInPicture;
  if (!pictureInPicture) return;
  const view = new CompanionView(parts);
  const [notices, figure] = [byId("notices"), /** @type {HTMLElement} */ (parts.stage.avatar.host.closest(".figure"))];
  const away = make(
    "div",
    "away card",
    hint("companion.away"),
    button("companion.bringBack", () => pictureInPicture.window?.close()),
  );
  const end = view.tools.appendChild(iconButton("hang-up", "call.end", () => parts.call.end()));
  Object.assign(end, { className: "round danger", hidden: true });
  watch(
    () => [state.phase],
    () => (end.hidden = state.phase === "off"),
  );
  // A notice's button may open one of the page's sheets.
  view.talk.onclick = () => void (document.querySelector("dialog[open]") && window.focus());

  /** @param {Window} opened */
  function moveInto(opened) {
    const home = opened.document;
    for (const { href } of document.styleSheets)
      if (href) home.head.append(Object.assign(make("link"), { rel: "stylesheet", href }));
    const observer = mirror(home);
    ignoreSecondClicks(opened);
    setUpCallKeys(opened, parts.call, view.hold, view.mute);
    opened.addEventListener("keydown", ({ key }) => key === "Escape" && isReplying() && interrupt());
    view.show(home, [notices]);
    figure.prepend(translate(away));
    popOut.hidden = true;
    opened.addEventListener("pagehide", () => {
      observer.disconnect();
      parts.call.hold(false);
      view.hide();
      away.remove();
      popOut.hidden = false;
      translate(document.body);
    });
  }

  const popOut = iconButton("pop-out", "companion.popOut", () =>
    pictureInPicture.requestWindow(SIZE).then(moveInto, (error) => notify("general", String(error))),
  );
  popOut.id = "pop-out";
  byId("open-voices").before(popOut);
}
