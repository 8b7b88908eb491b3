// The owner's view of the last prompt, exactly as it was sent, and of its turn's record.

import { request } from "../api.js";
import { formatNumber, isKey, region, setText } from "../i18n.js";
import { button, fold, group, hint } from "../ui/controls.js";
import { Sheet } from "../ui/dialogs.js";
import { byId, make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";

/** @import { Key } from "../i18n.js" */
/** @typedef {{messages: {role: string, content: string}[], tools?: object[]}} Sent a request in OpenAI's format */
/** @typedef {import("../types.js").Schema["TurnRecord"]} TurnRecord */

/**
 * @param {string} key
 * @param {string} otherwise
 */
const translatedOr = (key, otherwise) => (isKey(key) ? setText(make("span"), key) : otherwise);

/**
 * @param {Node | string} name
 * @param {...(Node | string)} value
 */
const row = (name, ...value) => make("div", "", make("dt", "", name), make("dd", "", ...value));

/** @param {unknown} value */
const asJson = (value) => make("pre", "", JSON.stringify(value, null, 2));

/** @param {TurnRecord} record */
function facts({ time, persona, outcome, failures, model, tokens, memories, skill, voices }) {
  /** @type {(key: Key, ...value: (Node | string)[]) => HTMLElement[]} */
  const fact = (key, ...value) => (value[0] ? [row(setText(make("span"), key), ...value)] : []);
  const counts = { prompt: formatNumber(tokens.prompt), reply: formatNumber(tokens.reply) };
  return make(
    "dl",
    "inspector-facts",
    ...fact("inspector.time", new Date(time).toLocaleString(region(), { dateStyle: "medium", timeStyle: "medium" })),
    ...fact(
      "inspector.outcome",
      translatedOr(`inspector.${outcome}`, outcome),
      failures.length ? ` (${failures.join(", ")})` : "",
    ),
    ...fact("inspector.persona", persona),
    ...fact("inspector.model", model ?? ""),
    ...fact(
      "inspector.tokens",
      setText(make("span"), tokens.estimated ? "inspector.estimated" : "inspector.counted", counts),
    ),
    ...fact("inspector.memories", formatNumber(memories.count)),
    ...fact("inspector.skill", skill ?? ""),
    ...fact("inspector.voice", voices.join(", ")),
  );
}

/** @param {TurnRecord} record */
function stages({ stages_ms }) {
  const rows = Object.entries(stages_ms).map(([stage, ms]) => {
    const name = translatedOr(isKey(`inspector.${stage}`) ? `inspector.${stage}` : `latency.${stage}`, stage);
    return row(name, setText(make("span"), "latency.ms", { ms: formatNumber(Math.round(ms)) }));
  });
  return fold("inspector.stages", make("dl", "inspector-facts", ...rows));
}

/** @param {Sent} sent */
function prompt(sent) {
  const messages = sent.messages.map(({ role, content }) =>
    make("li", "", make("strong", "", role), make("pre", "", content)),
  );
  const tools = sent.tools ? [fold("inspector.tools", asJson(sent.tools))] : [];
  return group(
    "inspector.prompt",
    make("ol", "inspector-messages", ...messages),
    ...tools,
    fold("inspector.body", asJson(sent)),
  );
}

export function setUpInspector() {
  const sheet = new Sheet("inspector.title");
  const outcome = new FormStatus();
  const load = () =>
    outcome.run("loading", async () => {
      const { record, requests } = await request("GET", "/api/inspector");
      if (!record) return sheet.body.replaceChildren(hint("inspector.empty"));
      sheet.body.replaceChildren(
        group("inspector.turn", facts(record), stages(record), fold("inspector.record", asJson(record))),
        .../** @type {Sent[]} */ (requests).map(prompt),
      );
    });
  sheet.dialog.classList.add("inspector");
  sheet.foot.append(outcome.line, button("inspector.refresh", load));
  // What has since been forgotten must not flash up at the next opening.
  sheet.dialog.addEventListener("close", () => sheet.body.replaceChildren());
  byId("inspector-entry").append(button("inspector.open", () => [sheet.open(), load()]));
}
