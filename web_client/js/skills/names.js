// A bundled skill's name and purpose in the page's language. Any other shows what its author wrote.

import { make } from "../dom.js";
import { isKey, word } from "../i18n.js";

/**
 * @param {HTMLElement} element
 * @param {string} key
 * @param {string} otherwise
 */
const worded = (element, key, otherwise) => (isKey(key) ? word(element, key) : Object.assign(element, { textContent: otherwise }));

/** @param {string} name */
export const skillName = (name) => worded(make("span"), `skill.${name}`, name);

/**
 * @param {string} name
 * @param {string} description
 */
export const skillPurpose = (name, description) => worded(make("p", "hint"), `skill.${name}.hint`, description);
