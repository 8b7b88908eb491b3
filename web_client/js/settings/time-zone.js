// Offers this browser's time zone where the server's tells another time, as a server in a container does.

import { Failure, request } from "../api.js";
import { prefer, state } from "../store.js";
import { dismiss, notify } from "../ui/notices.js";

/** @import { Settings } from "../types.js" */

const HALF_A_YEAR_MS = 182 * 24 * 3600 * 1000;

/**
 * What its clocks show now and in the other season. Names cannot be compared, since one zone has several.
 * @param {string} timeZone
 * @param {number} now
 */
const readings = (timeZone, now) =>
  [now, now + HALF_A_YEAR_MS].map((time) => new Date(time).toLocaleString("en", { timeZone })).join();

/**
 * @param {Settings} settings
 * @param {(failure: Failure) => void} report
 * @param {() => void} onChanged
 */
export function offerTimeZone({ timezone_in_use: used, locked }, report, onChanged) {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const [now, offer] = [Date.now(), `time_zone:${timeZone}`];
  if (locked.includes("timezone") || state.preferences.dismissed.split(" ").includes(offer)) return;
  try {
    if (readings(used, now) === readings(timeZone, now)) return;
  } catch {
    return; // the browser does not know the server's zone
  }
  const run = () =>
    void request("PATCH", "/api/settings", { body: { timezone: timeZone } }).then(
      () => [dismiss("time_zone"), onChanged()],
      (error) => report(Failure.from(error)),
    );
  notify("time_zone", `${used} → ${timeZone}`, {
    action: { label: "action.useTimeZone", run },
    onDismiss: () => prefer({ dismissed: `${state.preferences.dismissed} ${offer}` }),
  });
}
