// How the catalogue's voices are named and grouped.

import { isKey, locale, t } from "../i18n.js";

/** @import { Voice } from "../types.js" */

/** @param {Voice} voice */
export const isKokoros = ({ source, engine }) => source === "catalogue" && engine === "kokoro";

/**
 * af_heart is shown as Heart.
 * @param {Voice} voice
 */
export const titleOf = (voice) => (isKokoros(voice) ? voice.id[3].toUpperCase() + voice.id.slice(4) : voice.name);

/** @param {Voice} voice */
export function traitsOf(voice) {
  const keys = [`voices.${voice.gender}`, isKokoros(voice) && voice.id.startsWith("b") ? "voices.british" : ""];
  return keys.filter(isKey).map((key) => t(key));
}

/** @param {string} code */
export function languageName(code) {
  const key = `language.${code}`;
  return isKey(key) ? t(key) : (new Intl.DisplayNames(locale(), { type: "language" }).of(code) ?? code);
}

/**
 * @template {Voice} V
 * @param {V[]} voices
 * @param {string} first the language that leads
 * @returns {[string, V[]][]}
 */
export function byLanguage(voices, first) {
  const codes = new Set([first, ...voices.map(({ language }) => language)]);
  return [...codes].flatMap((code) => {
    const some = voices.filter(({ language }) => language === code);
    return some.length ? [[code, some]] : [];
  });
}
