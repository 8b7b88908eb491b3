// The vitals, the mood, and the buttons that look after the persona.

import { Failure, request } from "../api.js";
import { putMessage } from "../chat/history.js";
import { label, setText, t } from "../i18n.js";
import { refreshStatus, setStatus } from "../personas/status.js";
import { personaId, state, watch } from "../store.js";
import { button, icon } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { announce, notify } from "../ui/notices.js";

/** @import { Key } from "../i18n.js" */
/** @import { Status } from "../types.js" */

const VITALS = /** @type {const} */ (["health", "energy", "hunger", "happiness"]);
const ACTIONS = /** @type {const} */ (["feed", "rest", "play", "pet"]);
const SYMBOLS = {
  health: "heart",
  energy: "bolt",
  hunger: "bowl",
  happiness: "smile",
  feed: "bowl",
  rest: "moon",
  play: "ball",
  pet: "hand",
};

/** @param {(typeof VITALS)[number]} name */
function gauge(name) {
  const figure = make("span", "figure-value");
  const element = label(
    make("div", "vital", icon(SYMBOLS[name]), setText(make("span", "name"), `vital.${name}`), figure, make("i")),
    `vital.${name}`,
  );
  element.role = "meter";
  /** @param {Status} status */
  const show = ({ vitals, warnings }) => {
    figure.textContent = element.ariaValueNow = String(Math.round(vitals?.[name] ?? 0));
    element.style.setProperty("--value", `${figure.textContent}%`);
    element.classList.toggle("low", warnings.includes(name));
  };
  return { element, show };
}

/**
 * @param {Status} status
 * @returns {Key | null}
 */
function moodKey({ warnings, activity, emotion }) {
  if (activity === "resting") return "mood.resting";
  return warnings.length || emotion === "calm" ? null : `emotion.${emotion}`;
}

/**
 * @param {import("../chat/chat.js").Chat} chat
 * @param {(failure: Failure) => void} report
 */
export function setUpVitals(chat, report) {
  const gauges = VITALS.map(gauge);
  const buttons = ACTIONS.map((action) =>
    label(
      button(`care.${action}`, () => act(action), { symbol: SYMBOLS[action] }),
      `care.${action}`,
    ),
  );
  byId("vitals").append(...gauges.map(({ element }) => element));
  byId("care").append(...buttons);
  let warned = "";

  /** @param {string} action */
  async function act(action) {
    const persona = personaId();
    chat.beginTurn();
    try {
      const { reply, messages, status } = await request("POST", "/api/personas/{id}/actions", {
        path: { id: persona },
        body: { action },
      });
      if (persona !== personaId()) return;
      setStatus(persona, status);
      for (const message of messages) putMessage(message);
      // In a call there are none: the reaction is spoken, and its messages come as events.
      if (messages.length) announce(`${t("chat.assistant")} ${reply}`);
    } catch (error) {
      const failure = Failure.from(error);
      if (failure.status === 409) notify("declined", failure.message);
      else report(failure);
      void refreshStatus();
    }
  }

  function render() {
    const { status } = state;
    byId("vitals").hidden = byId("care").hidden = !status?.vitals;
    const mood = status && moodKey(status);
    byId("mood").hidden = !mood;
    if (mood) setText(byId("mood"), mood);
    const low = status?.activity === "awake" ? VITALS.filter((name) => status.warnings.includes(name)) : [];
    // Left alone while it stands, so that it is announced once.
    if (warned !== low.join())
      byId("warnings").replaceChildren(...low.map((name) => setText(make("p", "chip"), `warning.${name}`)));
    warned = low.join();
    if (!status) return;
    for (const { show } of gauges) show(status);
    // A forbidden action can still be pressed, since the persona then says why not.
    ACTIONS.forEach((action, index) =>
      buttons[index].classList.toggle("forbidden", !status.care_actions.includes(action)),
    );
  }

  watch(() => [state.status], render);
}
