// The page's wording. Elements keep their keys in data attributes, so a change of language needs no reload.

import en from "./locales/en.js";
import zh from "./locales/zh.js";
import { state } from "./store.js";

/** @typedef {keyof typeof en} Key */
/** @typedef {Record<string, string | number>} Values */

/** @type {WeakMap<Element, Values>} */
const valuesOf = new WeakMap();

/** @returns {"en" | "zh"} */
export function locale() {
  const wanted = [state.preferences.locale, ...navigator.languages].find((tag) => /^(en|zh)\b/i.test(tag));
  return wanted?.toLowerCase().startsWith("zh") ? "zh" : "en";
}

/** The tag for dates: the browser's own region where it fits the page's language. */
export const region = () => navigator.languages.find((tag) => tag.startsWith(locale())) ?? locale();

/** @param {number} count */
export const formatNumber = (count) => count.toLocaleString(region());

/**
 * @param {string} key
 * @returns {key is Key}
 */
export const isKey = (key) => Object.hasOwn(en, key);

/**
 * @param {Key} key
 * @param {Values} [values] for the `{slots}`; `{name}` is the persona's
 */
export function t(key, values) {
  /** @type {Values} */
  const slots = { name: state.persona?.name ?? "voice-agent", ...values };
  return { en, zh }[locale()][key].replace(/( ?)\{(\w+)\}( ?)/g, (whole, before, slot, after, at, wording) => {
    const value = String(slots[slot]);
    // Chinese wording has spaces around a slot for a Latin name, which a Chinese name must not get.
    const joins = (/** @type {string} */ pair) => /^\p{sc=Han}{2}$/u.test(pair);
    return (
      (joins(wording[at - 1] + value[0]) ? "" : before) +
      value +
      (joins(value.at(-1) + wording[at + whole.length]) ? "" : after)
    );
  });
}

/**
 * Give an element a text that follows the page's language.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Key} key
 * @param {Values} [values]
 */
export function setText(element, key, values = {}) {
  element.dataset.text = key;
  valuesOf.set(element, values);
  element.textContent = t(key, values);
  return element;
}

/**
 * Give an element an accessible name that follows the page's language.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Key} key
 * @param {Values} [values]
 */
export function label(element, key, values = {}) {
  element.dataset.label = key;
  valuesOf.set(element, values);
  return translate(element);
}

/**
 * Fill in `data-text`, `data-label` and `data-placeholder` on an element and all below it.
 * @template {HTMLElement} T
 * @param {T} root
 */
export function translate(root) {
  for (const element of [root, ...root.querySelectorAll("[data-text], [data-label], [data-placeholder]")]) {
    const { text = "", label = "", placeholder = "" } = /** @type {HTMLElement} */ (element).dataset;
    if (isKey(text)) element.textContent = t(text, valuesOf.get(element));
    if (isKey(placeholder)) element.setAttribute("placeholder", t(placeholder));
    if (isKey(label)) {
      element.setAttribute("aria-label", t(label, valuesOf.get(element)));
      if (element.matches("button, summary, .vital")) element.setAttribute("title", t(label, valuesOf.get(element)));
    }
  }
  return root;
}

export function translatePage() {
  document.documentElement.lang = locale() === "zh" ? "zh-Hans" : "en";
  translate(document.body);
  document.dispatchEvent(new Event("translated"));
}
