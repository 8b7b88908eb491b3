// Keeps this page in step with other pages, the terminal and other servers.
// It polls, since a browser holds only six connections to a server, and a stream would take one for each tab.

import { request } from "../api.js";
import { activity, state, update } from "../store.js";

const POLL_MS = 1500;

export function followChanges() {
  let asking = false;
  setInterval(async () => {
    // A turn of this page's own brings its changes with it.
    if (asking || document.hidden || state.health !== "ready" || activity() !== "idle") return;
    asking = true;
    const marks = await request("GET", "/api/changes", { signal: AbortSignal.timeout(5 * POLL_MS) }).catch(() => null);
    asking = false;
    // Another tab of this browser has opened someone else's link.
    if (marks && state.me && marks.user !== state.me.user) location.reload();
    else if (marks && activity() === "idle") update({ marks });
  }, POLL_MS);
}
