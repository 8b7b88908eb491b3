// When a reminder is due, as its row shows it.

import { region, t } from "../i18n.js";

/** @typedef {import("../types.js").Answer<"GET", "/api/reminders">[number]} Reminder */

/** @param {number} seconds */
function countdown(seconds) {
  const [hours, ...rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return (hours ? [hours, ...rest] : rest).map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":");
}

/** @param {Reminder} reminder */
export function dueText({ due, kind, paused }) {
  if (paused) return t("reminders.paused");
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
