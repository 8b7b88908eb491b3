// What the user has asked for by voice, each with a button that takes it back. A quiet spell shows above the
// conversation, and the rest in the sound panel.

import { Failure, request } from "../api.js";
import { region, setText } from "../i18n.js";
import { state, watch } from "../store.js";
import { button, icon } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";

/** @import { Key, Values } from "../i18n.js" */
/** @import { Schema } from "../types.js" */

// A quiet spell runs out, and other pages make changes, with no word to this one.
const POLL_MS = 20_000;
const USUAL_VOLUME = 6;

/** @param {(failure: Failure) => void} report */
export function setUpVoiceControls(report) {
  const quiet = Object.assign(make("div", "asked"), { id: "quiet", role: "status" });
  const others = Object.assign(make("div", "asked"), { id: "asked" });
  byId("history").before(quiet);
  byId("sound").querySelector(".card")?.append(others);
  let shown = "";
  let version = 0;

  /**
   * @param {Key} key
   * @param {Values} values
   * @param {"controls.reset" | "controls.endQuiet"} action
   * @param {Schema["PreferenceChange"]} body
   */
  function row(key, values, action, body) {
    const takeBack = async () => {
      await request("PATCH", "/api/preferences", { body }).catch((error) => report(Failure.from(error)));
      // The button is about to go, and the panel would close if the focus left it.
      byId(action === "controls.reset" ? "volume" : "history").focus({ preventScroll: true });
      await refresh();
    };
    const symbol = action === "controls.endQuiet" ? [icon("moon")] : [];
    return make("p", "", ...symbol, setText(make("span"), key, values), button(action, takeBack, { style: "link" }));
  }

  /** A failure leaves what is shown. */
  async function refresh() {
    const mine = ++version;
    const now = await request("GET", "/api/preferences").catch(() => null);
    if (!now || mine !== version || JSON.stringify(now) === shown) return;
    shown = JSON.stringify(now);
    const { volume, speech_rate: rate, name, quiet_until: until } = now;
    quiet.replaceChildren();
    if (until) {
      // The server's own wall clock, which is the one that it reads out.
      const clock = /** @type {const} */ ({ timeZone: "UTC", hour: "numeric", minute: "2-digit" });
      const time = new Date(`${until.slice(0, 19)}Z`).toLocaleTimeString(region(), clock);
      quiet.append(row("controls.quiet", { time }, "controls.endQuiet", { quiet_minutes: 0 }));
    }
    others.replaceChildren();
    if (volume !== USUAL_VOLUME)
      others.append(row("controls.volume", { volume }, "controls.reset", { volume: USUAL_VOLUME }));
    if (rate !== 1) others.append(row("controls.rate", { rate }, "controls.reset", { speech_rate: 1 }));
    if (name) others.append(row("controls.name", { called: name }, "controls.reset", { name: null }));
  }

  watch(() => [state.waiting, state.turn, state.awake], refresh);
  byId("wake").addEventListener("click", () => quiet.querySelector("button")?.click());
  byId("sound").addEventListener("toggle", refresh);
  document.addEventListener("visibilitychange", refresh);
  setInterval(() => document.hidden || refresh(), POLL_MS);
  void refresh();
}
