// Pending reminders, above the conversation. Timers count down, and each has a button that cancels it.
// With no call, it is the page that rings.

import { deleteUndoably, Failure, request } from "../api.js";
import { Chime } from "../audio/chime.js";
import { label, t } from "../i18n.js";
import { isLive, prefer, state, watch } from "../store.js";
import { button, icon, iconButton } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { dismiss, notify } from "../ui/notices.js";
import { dueText } from "./due-text.js";

/** @import { Speaker } from "../audio/speaker.js" */
/** @import { Reminder } from "./due-text.js" */

// For a hidden page, which follows no changes, and for one that is given in a call elsewhere.
const POLL_MS = 20_000;
// While one rings, or is due by this clock and not yet by the server's.
const CLOSE_POLL_MS = 1000;
// A reminder is written off just after its last words are stored.
const SETTLE_MS = 400;
// Then it is still in the skills' log.
const UNDO_OFFERED_MS = 15_000;

/** @param {Reminder} reminder */
const msLeft = ({ due, paused }) => (paused ? Infinity : new Date(due).getTime() - Date.now());

/** @param {Reminder} reminder */
const occasion = ({ id, due }) => `${id} ${due}`;

/** A browser lets a page ask only after a click, so the offer is a button. */
function offerNotifications() {
  const code = "notifications";
  if (window.Notification?.permission !== "default" || state.preferences.dismissed.split(" ").includes(code)) return;
  const run = () => void Notification.requestPermission().then(() => dismiss(code));
  const onDismiss = () => prefer({ dismissed: `${state.preferences.dismissed} ${code}` });
  notify(code, "", { action: { label: "action.notify", run }, onDismiss });
}

/** @param {Reminder} reminder */
function showNotification(reminder) {
  if (window.Notification?.permission !== "granted") return;
  try {
    // By the tag, several open pages show one between them.
    const shown = new Notification(reminder.text, { body: t("reminders.due"), tag: occasion(reminder) });
    shown.onclick = () => window.focus();
  } catch {
    // Chrome on Android shows them only from a service worker.
  }
}

/**
 * @param {Speaker} speaker
 * @param {(failure: Failure) => void} report
 * @returns {() => void} to call when a message has been stored, which may mean that one was set, cancelled or given
 */
export function setUpReminders(speaker, report) {
  const chime = new Chime(speaker);
  const list = label(make("ul"), "reminders.title");
  Object.assign(list, { id: "reminders", hidden: true, tabIndex: -1 });
  byId("history").before(list);
  /** @type {{reminder: Reminder, time: HTMLElement}[]} */
  let shown = [];
  let version = 0;
  let settling = 0;
  let polling = 0;
  let offered = false;
  let undoOffer = 0;
  /** @type {Set<string>} those that this page has seen before they were due */
  const awaited = new Set();
  /** @type {Set<string>} */
  const told = new Set();

  function tick() {
    for (const { reminder, time } of shown) time.textContent = dueText(reminder);
  }

  /** @param {Promise<unknown>} change */
  async function after(change) {
    await change.catch((error) => {
      const failure = Failure.from(error);
      if (failure.status !== 404) report(failure);
    });
    await refresh();
    // Not the next reminder's button, which a second Enter would press.
    (list.hidden ? byId("history") : list).focus({ preventScroll: true });
  }

  /** @param {Reminder} reminder */
  async function cancel({ id, text }) {
    const undo = await deleteUndoably("/api/reminders/{id}", { path: { id } });
    if (!undo) return;
    const run = () => {
      dismiss("cancelled");
      void undo().then(refresh, (error) => report(Failure.from(error)));
    };
    notify("cancelled", text, { action: { label: "skills.undo", run } });
    clearTimeout(undoOffer);
    undoOffer = window.setTimeout(() => dismiss("cancelled"), UNDO_OFFERED_MS);
  }

  /** @param {Reminder} reminder */
  function row(reminder) {
    const { id, due, kind, repeat_text, text, overdue } = reminder;
    const path = { path: { id } };
    const time = Object.assign(make("time"), { dateTime: due });
    shown.push({ reminder, time });
    const about = Object.assign(make("span", "about", text), { title: text, dir: "auto" });
    const start = [icon(kind === "reminder" ? "pin" : "timer"), about];
    if (overdue) {
      const snooze = button("reminders.snooze", () => after(request("POST", "/api/reminders/{id}/snooze", path)));
      const done = () => after(request("POST", "/api/reminders/{id}/dismiss", path));
      const stop = button(reminder.ringing ? "reminders.stop" : "reminders.done", done, { style: "primary" });
      return make("li", `${kind} due`, ...start, snooze, stop);
    }
    const mark = label(Object.assign(make("span", "repeats", icon("again")), { role: "img" }), "reminders.repeats");
    mark.title = repeat_text ?? "";
    const remove = iconButton("close", "reminders.cancel", () => after(cancel(reminder)), { text });
    return make("li", kind, ...start, ...(repeat_text ? [mark] : []), time, remove);
  }

  /** @param {Reminder[]} pending */
  function alert(pending) {
    chime.ring(!isLive() && pending.some(({ ringing }) => ringing));
    for (const reminder of pending) {
      const key = occasion(reminder);
      if (!reminder.overdue) awaited.add(key);
      else if (!told.has(key) && (reminder.ringing || awaited.has(key))) {
        told.add(key);
        if (!isLive()) chime.once();
        if (!isLive() || document.hidden) showNotification(reminder);
      }
    }
    if (pending.length && !offered && !isLive()) {
      offered = true;
      offerNotifications();
    }
  }

  /** A failure leaves what is shown, but ends the ringing, which nothing else could then stop. */
  async function refresh() {
    const mine = ++version;
    const pending = await request("GET", "/api/reminders").catch(() => null);
    if (mine !== version) return;
    const known = pending ?? shown.map(({ reminder }) => reminder);
    const waits = known.filter((each) => each.ringing || !each.overdue).map(msLeft);
    // Set after a fetch, it is not among the chained timers that a hidden page runs only once a minute.
    clearTimeout(polling);
    polling = window.setTimeout(refresh, Math.min(POLL_MS, ...waits.map((ms) => (ms > 0 ? ms : CLOSE_POLL_MS))));
    if (!pending) return chime.ring(false);
    alert(pending);
    // The `due` of a paused one moves on, and a new row would lose the focus.
    const gist = (/** @type {Reminder[]} */ all) =>
      JSON.stringify(all.map((each) => (each.paused ? { ...each, due: "" } : each)));
    pending.sort(
      (one, other) => Number(other.ringing) - Number(one.ringing) || Number(one.paused) - Number(other.paused),
    );
    if (gist(pending) === gist(shown.map(({ reminder }) => reminder))) return;
    shown = [];
    list.replaceChildren(...pending.map(row));
    list.hidden = !pending.length;
    tick();
  }

  function refreshSoon() {
    clearTimeout(settling);
    settling = window.setTimeout(refresh, SETTLE_MS);
  }

  watch(() => [state.waiting, state.phase, state.marks.messages, state.marks.actions], refreshSoon);
  document.addEventListener("visibilitychange", refreshSoon);
  setInterval(() => document.hidden || tick(), 500);
  void refresh();
  return refreshSoon;
}
