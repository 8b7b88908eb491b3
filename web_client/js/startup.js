// Waits for the server to be ready, showing what it is doing.

import { health } from "./api.js";
import { byId, make, pause } from "./dom.js";
import { word } from "./i18n.js";
import { showProgress } from "./progress.js";

const POLL_MS = { starting: 400, failed: 2000, offline: 1000 };

/** @param {(status: import("./types.js").Health["status"]) => void} onStatus */
export async function untilReady(onStatus) {
  for (;;) {
    const { status, detail, progress } = await health();
    byId("startup").hidden = status === "ready";
    onStatus(status);
    if (status === "ready") return;
    const text = make("span");
    if (status === "failed") Object.assign(text, { textContent: detail, lang: "en" });
    else word(text, status === "offline" ? "advice.offline" : "startup.hint");
    const line = byId("startup-detail");
    // Left alone while it stands, so that it can be selected and is announced once.
    if (line.textContent !== text.textContent) line.replaceChildren(text);
    showProgress(byId("startup-progress"), progress);
    await pause(POLL_MS[status] ?? POLL_MS.offline);
  }
}
