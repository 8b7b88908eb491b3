// One memory, as it is read: its words, what it is, and where it came from.

import { request } from "../api.js";
import { formatNumber, label, region, setText, t } from "../i18n.js";
import { hint } from "../ui/controls.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";

/** @import { Key } from "../i18n.js" */
/** @import { Memory, Schema } from "../types.js" */

const EXCERPT_CHARACTERS = 80;

/** @param {string} text */
export function excerpt(text) {
  const characters = [...text];
  return characters.length > EXCERPT_CHARACTERS ? `${characters.slice(0, EXCERPT_CHARACTERS).join("")}…` : text;
}

/** @param {Memory} item */
function about({ kind, role, speaker, scope, superseded, permanent, time, corrected, shared, expires, aside }) {
  const given = kind === "seed" || kind === "world";
  const parts = [
    kind !== "message" ? t(`memory.kind.${kind}`) : role === "user" ? t("memory.you") : speaker,
    superseded ? t("memory.superseded") : scope && t(`memory.scope.${scope}`),
    expires && Date.parse(expires) < Date.now() && t("memory.over"),
    corrected && t("memory.byYou"),
    shared && t("memory.withAll"),
    aside && t(aside === "withheld" ? "memory.withheld" : "memory.fiction"),
    permanent && t("memory.permanent"),
    !given &&
      new Date(time).toLocaleString(region(), {
        dateStyle: "medium",
        timeStyle: kind === "diary" ? undefined : "short",
      }),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Memory} item */
export const reading = (item) => [
  Object.assign(make("p", "words", item.text), { dir: "auto" }),
  make("p", "hint", about(item)),
];

/**
 * @param {Key} key
 * @param {Memory[]} items
 */
function quoted(key, items) {
  return items.length
    ? [
        setText(make("h3"), key, { count: formatNumber(items.length) }),
        make("ul", "", ...items.map((item) => make("li", "", ...reading(item)))),
      ]
    : [];
}

/**
 * All that a correction or a deletion would take.
 * @param {Schema["Consequences"]} expected
 */
export function consequences({ removed, withheld }) {
  const parts = [...quoted("memory.willErase", removed), ...quoted("memory.willWithhold", withheld)];
  return Object.assign(label(make("div", "origin consequences", ...parts), "memory.consequences"), {
    role: "group",
    tabIndex: 0,
  });
}

/**
 * A fold with a note's source messages and a fact's other versions, which are fetched when it opens.
 * @param {string} persona
 * @param {Memory} item
 */
export function origin(persona, item) {
  const outcome = new FormStatus();
  const found = make("div");
  const fold = make(
    "details",
    "origin",
    setText(make("summary", "link"), item.key ? "memory.originAndHistory" : "memory.origin"),
    outcome.line,
    found,
  );
  const load = async () => {
    const { source_messages, history } = await request("GET", "/api/memory/items/{id}", {
      path: { id: item.id },
      query: { persona },
    });
    found.replaceChildren(...quoted("memory.sources", source_messages), ...quoted("memory.history", history));
    if (!source_messages.length) found.prepend(hint("memory.noSource"));
  };
  fold.ontoggle = () => void (fold.open && outcome.run("loading", load));
  return fold;
}
