// Waits for the server to be ready, showing what it is doing.

import { health } from "../api.js";
import { setText } from "../i18n.js";
import { update } from "../store.js";
import { byId, make, pause } from "../ui/dom.js";
import { helpFor, serverText } from "../ui/notices.js";
import { showProgress } from "../ui/progress.js";

const POLL_MS = 500;

export async function untilReady() {
  /** @type {import("../types.js").Health | undefined} */
  let known;
  for (;;) {
    const latest = await health();
    // A server that could not start goes on to exit, and its reason is worth more than its absence.
    if (latest.status !== "offline" || known?.status !== "failed") known = latest;
    const { status, code, detail, progress } = known;
    byId("startup").hidden = status === "ready";
    update({ health: status });
    if (status === "ready") return;
    const hint = status === "offline" ? "advice.offline" : "startup.hint";
    const text =
      status === "failed"
        ? make("span", "", ...helpFor(code ?? ""), serverText(detail ?? ""))
        : setText(make("span"), hint);
    const line = byId("startup-detail");
    // Left alone while it stands, so that it can be selected and is announced once.
    if (line.textContent !== text.textContent) line.replaceChildren(text);
    showProgress(byId("startup-progress"), progress);
    await pause(POLL_MS);
  }
}
