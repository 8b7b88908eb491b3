// The sign that something is being shared. The page has one, and so has the character in its own window.

import { label, setText } from "../i18n.js";
import { icon, iconButton } from "../ui/controls.js";
import { make, pauseFor } from "../ui/dom.js";
import { sharing } from "./sharing.js";

/** @import { Source } from "./link.js" */

const LOOKING_MS = 2000;

/**
 * @param {Source} source
 * @param {boolean} previews
 */
function entry(source, previews) {
  const view = previews && sharing.captures.find((each) => each.source === source)?.view;
  if (view) view.ariaHidden = "true";
  const stop = iconButton("close", source === "picture" ? "vision.remove" : "vision.stop", () => sharing.stop(source));
  return make("div", "shared", view || icon("eye"), setText(make("span"), `vision.sharing.${source}`), stop);
}

/** @param {{previews: boolean}} options only one sign can have those, since they are the captures' own elements */
export function sharingSign({ previews }) {
  const sign = label(Object.assign(make("div", "sharing"), { role: "status" }), "vision.sign");
  /** @type {unknown[]} */
  let drawn = [];
  const render = () => {
    const now = [...sharing.sources, ...sharing.captures];
    sign.hidden = !now.length;
    if (now.length === drawn.length && now.every((each, index) => each === drawn[index])) return;
    drawn = now;
    sign.replaceChildren(...sharing.sources.map((source) => entry(source, previews)));
  };
  sharing.addEventListener("change", render);
  sharing.addEventListener("looked", async () => {
    sign.classList.add("looking");
    await pauseFor(sign, LOOKING_MS);
    sign.classList.remove("looking");
  });
  render();
  return sign;
}
