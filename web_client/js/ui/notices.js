// Failures and remarks, shown under the latest message: one card a code, however often it is raised.

import { isKey, locale, setText, translate } from "../i18n.js";
import { ASK_THE_OWNER, HELP } from "../locales/zh/help.js";
import { isMember } from "../store.js";
import { byId, fromTemplate, make } from "./dom.js";

/** @import { Key } from "../i18n.js" */

const NOT_FAILURES = [
  "llm_fallback",
  "no_vision",
  "no_voice",
  "replaced",
  "sound_blocked",
  "declined",
  "cancelled",
  "voice_downloading",
  "embeddings",
  "learning",
  "notifications",
  "time_zone",
];
const list = byId("notices");

/**
 * One of the server's sentences, which put commands in backticks. They are English, except for a persona's own words.
 * @param {string} text
 */
export function serverText(text) {
  const parts = text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? make("code", "", part) : part));
  return Object.assign(make("span", "", ...parts), { lang: /^[^a-z]*\p{sc=Han}/iu.test(text) ? "zh-Hans" : "en" });
}

/**
 * What the Chinese page puts before the server's English sentence, if anything.
 * @param {string} code
 */
export function helpFor(code) {
  const help = locale() === "zh" && HELP[code];
  return help ? [Object.assign(make("span", "help", isMember() ? ASK_THE_OWNER : help), { lang: "zh-Hans" })] : [];
}

/**
 * A heading in the page's language, then the server's English sentence or the page's own advice.
 * @param {string} code
 * @param {string} [detail]
 */
export function describe(code, detail) {
  const heading = [`notice.${code}`, code.startsWith("voice_") ? "notice.voice" : ""].find(isKey) ?? "notice.general";
  const advice = `advice.${code}`;
  const body = make("div", "", setText(make("strong"), heading));
  if (detail) body.append(make("p", "hint", ...helpFor(code), serverText(detail)));
  else if (isKey(advice)) body.append(setText(make("p", "hint"), advice));
  return body;
}

/**
 * @param {string} code
 * @param {HTMLElement} body
 */
export function noticeCard(code, body) {
  const card = make("div", NOT_FAILURES.includes(code) ? "notice remark" : "notice", body);
  card.dataset.code = code;
  return card;
}

/**
 * @param {string} code
 * @param {string} [detail]
 * @param {{action?: {label: Key, run: () => void}, onDismiss?: () => void}} [options]
 */
export function notify(code, detail, { action, onDismiss } = {}) {
  dismiss(code);
  const body = describe(code, detail);
  if (action) body.append(Object.assign(setText(make("button", "link"), action.label), { onclick: action.run }));
  const card = noticeCard(code, body);
  card.setAttribute("role", NOT_FAILURES.includes(code) ? "status" : "alert");
  const [close] = fromTemplate("notice-dismiss");
  close.onclick = () => {
    card.remove();
    onDismiss?.();
  };
  card.append(translate(close));
  list.prepend(card);
}

/** @param {string | RegExp} codes */
export function dismiss(codes) {
  for (const card of [...list.children]) {
    const code = card.getAttribute("data-code") ?? "";
    if (typeof codes === "string" ? code === codes : codes.test(code)) card.remove();
  }
}

/**
 * Tell a screen reader something that is only visible otherwise.
 * @param {string} text
 */
export function announce(text) {
  byId("announcer").replaceChildren(make("p", "", text));
}
