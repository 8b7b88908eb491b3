// Waits for the server to be ready, showing what it is doing.

import { health } from "./api.js";
import { byId, make, pause } from "./dom.js";
import { word } from "./i18n.js";
import { helpFor, serverText } from "./notices.js";
import { showProgress } from "./progress.js";

const POLL_MS = 500;

/** @param {(status: import("./types.js").Health["status"]) => void} onStatus */
export async function untilReady(onStatus) {
  /** @type {import("./types.js").Health | undefined} */
  let known;
  for (;;) {
    const latest = await health();
    // A server that could not start goes on to exit, and its reason is worth more than its absence.
    if (latest.status !== "offline" || known?.status !== "failed") known = latest;
    const { status, code, detail, progress } = known;
    byId("startup").hidden = status === "ready";
    onStatus(status);
    if (status === "ready") return;
    const hint = status === "offline" ? "advice.offline" : "startup.hint";
    const text = status === "failed" ? make("span", "", ...helpFor(code ?? ""), serverText(detail ?? "")) : word(make("span"), hint);
    const line = byId("startup-detail");
    // Left alone while it stands, so that it can be selected and is announced once.
    if (line.textContent !== text.textContent) line.replaceChildren(text);
    showProgress(byId("startup-progress"), progress);
    await pause(POLL_MS);
  }
}
