// Typed access to the document.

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
