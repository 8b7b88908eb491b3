// The status line, and the last turn's delay by stage.

import { setText } from "../i18n.js";
import { activity, isAudible, isPushToTalk, listeningState, state } from "../store.js";
import { byId, make } from "../ui/dom.js";

/** @import { Key } from "../i18n.js" */

const STAGES = /** @type {const} */ (["silence", "recognition", "llm", "speech", "wait"]);

/** @returns {[Key, "good" | "busy" | "bad" | ""]} the wording and its tone */
export function statusLine() {
  const { health, phase } = state;
  const turn = activity();
  if (health !== "ready") return [`status.${health}`, health === "failed" ? "bad" : "busy"];
  if (phase !== "off" && phase !== "live") return [`status.${phase}`, "busy"];
  if (turn !== "idle") return [`status.${turn}`, turn === "thinking" ? "busy" : "good"];
  if (phase === "off") return ["status.off", ""];
  if (state.muted) return ["status.muted", "bad"];
  if (!isAudible()) return ["status.typeOnly", ""];
  if (listeningState() === "dozing") return ["status.dozing", ""];
  return isPushToTalk() ? ["status.hold", ""] : ["status.idle", "good"];
}

/** @param {import("../types.js").Schema["LatencyEvent"]} latency */
export function showLatency({ total_ms, stages }) {
  setText(byId("latency-total"), "latency.total", { seconds: (total_ms / 1000).toFixed(2) });
  byId("latency-bar").replaceChildren();
  byId("latency-stages").replaceChildren();
  for (const stage of STAGES) {
    const ms = Math.round(stages[stage] ?? 0);
    const row = make("div", "", setText(make("dt"), `latency.${stage}`), setText(make("dd"), "latency.ms", { ms }));
    const share = make("i");
    row.dataset.stage = share.dataset.stage = stage;
    share.style.flexGrow = String(ms);
    byId("latency-stages").append(row);
    if (ms) byId("latency-bar").append(share);
  }
  byId("latency").hidden = false;
}
