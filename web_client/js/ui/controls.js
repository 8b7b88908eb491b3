// Buttons and labelled fields, for the parts of the page that are built in script.

import { isKey, label, setText } from "../i18n.js";
import { make } from "./dom.js";

/** @import { Key, Values } from "../i18n.js" */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Input */

const SVG = "http://www.w3.org/2000/svg";
let lastId = 0;

export const newId = () => `made-${++lastId}`;

/** @param {string} name of a symbol in art/icons.svg */
export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS(SVG, tag));
  svg.setAttribute("class", "icon");
  use.setAttribute("href", `/static/art/icons.svg#${name}`);
  svg.append(use);
  return svg;
}

/**
 * @param {Key} key
 * @param {() => unknown} onclick
 * @param {{style?: string, symbol?: string, values?: Values}} [options]
 */
export function button(key, onclick, { style, symbol, values } = {}) {
  const made = make("button", style, ...(symbol ? [icon(symbol)] : []), setText(make("span"), key, values));
  return Object.assign(made, { type: "button", onclick: () => void onclick() });
}

/**
 * @param {string} symbol
 * @param {Key} key
 * @param {() => unknown} onclick
 * @param {Values} [values]
 */
export function iconButton(symbol, key, onclick, values) {
  const made = label(make("button", "round quiet", icon(symbol)), key, values);
  return Object.assign(made, { type: "button", onclick: () => void onclick() });
}

/**
 * @param {Key} key
 * @param {string} accept
 * @param {(files: File[]) => unknown} onPick
 * @param {boolean} [multiple]
 */
export function fileButton(key, accept, onPick, multiple = false) {
  const chooser = input({ type: "file", accept, multiple });
  chooser.onchange = () => {
    const files = [...(chooser.files ?? [])];
    // Otherwise picking the same file again would not count as a change.
    chooser.value = "";
    if (files.length) onPick(files);
  };
  return button(key, () => chooser.click(), { symbol: "upload" });
}

/**
 * @param {Key} key
 * @param {Values} [values]
 */
export const hint = (key, values) => setText(make("p", "hint"), key, values);

/** @type {(properties?: Partial<HTMLInputElement>) => HTMLInputElement} */
export const input = (properties) => Object.assign(make("input"), { autocomplete: "off", ...properties });

/** @param {{value?: string, rows?: number, maxLength?: number, required?: boolean, spellcheck?: boolean}} [properties] */
export const textArea = (properties) => Object.assign(make("textarea"), { rows: 2, dir: "auto", ...properties });

/** @param {[value: string, key: Key][]} options */
export const select = (options) =>
  make("select", "", ...options.map(([value, key]) => setText(new Option("", value), key)));

/** @param {string} text */
export const linesOf = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/**
 * A control under its label, and over the wording at `KEY.hint` if there is any.
 * @param {Key} key
 * @param {Input} control
 */
export function field(key, control) {
  control.id ||= newId();
  const caption = Object.assign(setText(make("label"), key), { htmlFor: control.id });
  const made =
    control.type === "checkbox" ? make("div", "field check", control, caption) : make("div", "field", caption, control);
  const hintKey = `${key}.hint`;
  if (isKey(hintKey))
    control.setAttribute("aria-describedby", made.appendChild(Object.assign(hint(hintKey), { id: newId() })).id);
  return made;
}

/**
 * @param {Key} key
 * @param {...Node} children
 */
export const group = (key, ...children) => make("fieldset", "", setText(make("legend"), key), ...children);

/**
 * A section that starts closed.
 * @param {Key} key
 * @param {...Node} children
 */
export const fold = (key, ...children) =>
  make("details", "fold", setText(make("summary"), key), make("div", "stack", ...children));

/**
 * Rebuild a list. If the focus was in it, it goes to the new element with the same `data-focus`.
 * @param {HTMLElement} list
 * @param {Node[]} items
 */
export function refill(list, items) {
  const mark = list.contains(document.activeElement) && document.activeElement?.getAttribute("data-focus");
  list.replaceChildren(...items);
  if (mark) /** @type {HTMLElement | null} */ (list.querySelector(`[data-focus="${CSS.escape(mark)}"]`))?.focus();
}
