// The last turn's delay, by stage.

import { byId, make } from "./dom.js";
import { word } from "./i18n.js";

const STAGES = /** @type {const} */ (["silence", "recognition", "llm", "speech", "wait"]);

/** @param {import("./types.js").Latency} latency */
export function showLatency({ total_ms, stages }) {
  word(byId("latency-total"), "latency.total", { seconds: (total_ms / 1000).toFixed(2) });
  byId("latency-bar").replaceChildren();
  byId("latency-stages").replaceChildren();
  for (const stage of STAGES) {
    const ms = Math.round(stages[stage] ?? 0);
    const row = make("div", "", word(make("dt"), `latency.${stage}`), word(make("dd"), "latency.ms", { ms }));
    const share = make("i");
    row.dataset.stage = share.dataset.stage = stage;
    share.style.flexGrow = String(ms);
    byId("latency-stages").append(row);
    if (ms) byId("latency-bar").append(share);
  }
  byId("latency").hidden = false;
}
