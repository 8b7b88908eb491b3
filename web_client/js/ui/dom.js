// Typed access to the document, and timing for what is drawn.

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`index.html lacks a fitting #${id}`);
  return /** @type {T} */ (/** @type {Element} */ (found));
}

/**
 * Make an element. Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} [className]
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Copies of the elements in a `<template>`.
 * @param {string} id
 */
export function fromTemplate(id) {
  return /** @type {HTMLElement[]} */ ([...document.importNode(byId(id, HTMLTemplateElement).content, true).children]);
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * A pause for an element that may be in the pop-out window, while its page is hidden and that page's timers run slow.
 * It goes by both windows' clocks, since the pop-out's stops for good when it closes.
 * @param {Element} element
 * @param {number} ms
 * @returns {Promise<void>}
 */
export function pauseFor(element, ms) {
  return new Promise((resolve) => {
    for (const view of new Set([window, element.ownerDocument.defaultView])) view?.setTimeout(resolve, ms);
  });
}

/** @param {Element} element */
export const isVisible = (element) => element.isConnected && !element.ownerDocument.hidden;
