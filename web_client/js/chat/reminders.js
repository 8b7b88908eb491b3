// Pending reminders, above the conversation. Timers count down, and each has a button that cancels it.

import { Failure, request } from "../api.js";
import { label, region, t } from "../i18n.js";
import { state, watch } from "../store.js";
import { icon, iconButton } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";

/** @typedef {import("../types.js").Answer<"GET", "/api/reminders">[number]} Reminder */

// The terminal and other pages set and cancel them with no word to this one.
const POLL_MS = 20_000;
// A reminder is written off just after its last words are stored.
const SETTLE_MS = 400;

/** @param {number} seconds */
function countdown(seconds) {
  const [hours, ...rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return (hours ? [hours, ...rest] : rest).map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":");
}

/** @param {Reminder} reminder */
export function dueText({ due, kind }) {
  const at = new Date(due);
  const seconds = Math.ceil((at.getTime() - Date.now()) / 1000);
  if (seconds <= 0) return t("reminders.due");
  if (kind === "timer") return countdown(seconds);
  // The server's own wall clock, which is the one that it reads out, wherever the browser is.
  const wall = new Date(`${due.slice(0, 19)}Z`);
  const today = new Date(Date.now() + wall.getTime() - at.getTime()).toISOString().startsWith(due.slice(0, 10));
  const day = /** @type {const} */ ({ weekday: "short", month: "short", day: "numeric" });
  return wall.toLocaleString(region(), { timeZone: "UTC", hour: "numeric", minute: "2-digit", ...(!today && day) });
}

/**
 * @param {(failure: Failure) => void} report
 * @returns {() => void} to call when a message has been stored, which may mean that one was set, cancelled or given
 */
export function setUpReminders(report) {
  const list = label(make("ul"), "reminders.title");
  Object.assign(list, { id: "reminders", hidden: true });
  byId("history").before(list);
  /** @type {{reminder: Reminder, time: HTMLElement}[]} */
  let shown = [];
  let version = 0;
  let settling = 0;

  function tick() {
    for (const { reminder, time } of shown) time.textContent = dueText(reminder);
  }

  /** @param {Reminder} reminder */
  async function cancel({ id }) {
    await request("DELETE", "/api/reminders/{id}", { path: { id } }).catch((error) => {
      const failure = Failure.from(error);
      if (failure.status !== 404) report(failure);
    });
    await refresh();
    const next = list.getElementsByTagName("button")[0] ?? byId("history");
    next.focus({ preventScroll: true });
  }

  /** @param {Reminder} reminder */
  function row(reminder) {
    const { due, kind, repeat, text } = reminder;
    const time = Object.assign(make("time"), { dateTime: due });
    shown.push({ reminder, time });
    const about = Object.assign(make("span", "about", text), { title: text, dir: "auto" });
    const repeats = repeat
      ? [label(Object.assign(make("span", "repeats", icon("again")), { role: "img" }), "reminders.repeats")]
      : [];
    const remove = iconButton("close", "reminders.cancel", () => void cancel(reminder), { text });
    return make("li", kind, icon(kind === "reminder" ? "pin" : "timer"), about, ...repeats, time, remove);
  }

  /** A failure leaves what is shown. */
  async function refresh() {
    const mine = ++version;
    const pending = await request("GET", "/api/reminders").catch(() => null);
    if (
      !pending ||
      mine !== version ||
      JSON.stringify(pending) === JSON.stringify(shown.map(({ reminder }) => reminder))
    )
      return;
    shown = [];
    list.replaceChildren(...pending.map(row));
    list.hidden = !pending.length;
    tick();
  }

  function refreshSoon() {
    clearTimeout(settling);
    settling = window.setTimeout(refresh, SETTLE_MS);
  }

  watch(() => [state.waiting], refreshSoon);
  document.addEventListener("visibilitychange", refreshSoon);
  setInterval(() => document.hidden || refresh(), POLL_MS);
  setInterval(() => document.hidden || tick(), 500);
  void refresh();
  return refreshSoon;
}
