// The faces that a persona had before, as buttons that bring one back.

import { request } from "../api.js";
import { formatNumber, label, setText } from "../i18n.js";
import { hint } from "../ui/controls.js";
import { make } from "../ui/dom.js";

/** @import { Schema } from "../types.js" */

const DEFAULT_ART = "/static/art/default-avatar.svg";

/**
 * @param {Schema["EarlierFace"]} face
 * @param {number} number its place in the list
 * @param {() => unknown} onclick
 */
function choice({ original, picture, sprites, vrm }, number, onclick) {
  const image = Object.assign(make("img"), { src: picture ?? DEFAULT_ART, loading: "lazy" });
  const key = original ? "faces.original" : vrm ? "faces.model" : sprites ? "faces.sprites" : "faces.portrait";
  const caption = setText(make("span"), key, { count: formatNumber(sprites) });
  label(image, original ? "faces.restoreOriginal" : "faces.restore", { number: formatNumber(number) });
  return Object.assign(make("button", "", image, caption), { type: "button", onclick: () => void onclick() });
}

/**
 * It fills itself, and stays hidden if there are none.
 * @param {string} id the persona's
 * @param {(restore: () => Promise<Schema["PersonaDetail"]>) => unknown} onPick
 */
export function earlierFaces(id, onPick) {
  const list = make("div", "earlier-faces");
  const element = Object.assign(make("div", "", hint("faces.earlier"), list), { hidden: true });
  /** @param {string} face */
  const restore = (face) => request("POST", "/api/personas/{id}/faces/{face}/restore", { path: { id, face } });
  request("GET", "/api/personas/{id}/faces", { path: { id } }).then(
    (faces) => {
      list.append(...faces.map((face, index) => choice(face, index + 1, () => onPick(() => restore(face.id)))));
      element.hidden = !faces.length;
    },
    () => {
      element.replaceChildren(hint("faces.unavailable"));
      element.hidden = false;
    },
  );
  return element;
}
