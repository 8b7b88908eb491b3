// The scene: its state, the moves out of it, and its latest changes.

import { request } from "../api.js";
import { isKey, region, t } from "../i18n.js";
import { refreshStatus } from "../personas/status.js";
import { personaId, state, watch } from "../store.js";
import { byId, make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";

/** @import { Scene, Schema } from "../types.js" */

const RECENT = 5;

/** @param {string} time */
function when(time) {
  const date = new Date(time);
  const day =
    date.toDateString() === new Date().toDateString() ? {} : /** @type {const} */ ({ month: "short", day: "numeric" });
  return date.toLocaleString(region(), { ...day, hour: "numeric", minute: "2-digit" });
}

/**
 * @param {Schema["SceneLogEntry"]} change
 * @param {Scene} scene
 */
function drawChange({ time, state, cause, note }, { labels }) {
  const key = `cause.${cause}`;
  const why = [isKey(key) ? t(key) : cause, note].filter(Boolean).join(" · ");
  return make(
    "li",
    "",
    make("strong", "", labels[state] ?? state),
    make("time", "hint", when(time)),
    make("span", "hint", why),
  );
}

export function setUpScene() {
  const popup = byId("scene", HTMLDetailsElement);
  const moves = byId("scene-moves");
  const outcome = new FormStatus();
  moves.after(outcome.line);
  let drawn = "";

  /** @param {string} next */
  async function move(next) {
    await outcome.run("saving", () =>
      request("PUT", "/api/personas/{id}/scene", { path: { id: personaId() }, body: { state: next, cause: "page" } }),
    );
    await refreshStatus();
  }

  /** @param {Scene} scene */
  async function listChanges(scene) {
    const asked = drawn;
    const changes = await request("GET", "/api/personas/{id}/scene/changes", {
      path: { id: personaId() },
      query: { limit: RECENT },
    }).catch(() => []);
    if (asked !== drawn) return;
    byId("scene-changes").replaceChildren(...changes.reverse().map((change) => drawChange(change, scene)));
    byId("scene-past").hidden = !changes.length;
  }

  function render() {
    const scene = state.status?.scene;
    popup.hidden = !scene;
    const wanted = JSON.stringify([personaId(), scene, region(), popup.open]);
    if (wanted === drawn) return;
    drawn = wanted;
    if (!scene) return;
    byId("scene-label").textContent = scene.label;
    const span = scene.until
      ? t("scene.until", { time: when(scene.until) })
      : t("scene.since", { time: when(scene.since) });
    byId("scene-detail").textContent = [scene.label, span, scene.note].filter(Boolean).join(" · ");
    const focused = moves.contains(document.activeElement);
    moves.replaceChildren(
      ...scene.next.map((next) => Object.assign(make("button", "", scene.labels[next]), { onclick: () => move(next) })),
    );
    // The summary reads out the new state.
    if (focused) popup.querySelector("summary")?.focus();
    if (popup.open) void listChanges(scene);
  }

  popup.ontoggle = () => {
    outcome.clear();
    render();
    if (popup.open) void refreshStatus();
  };
  watch(() => [state.status], render);
  document.addEventListener("translated", render);
}
