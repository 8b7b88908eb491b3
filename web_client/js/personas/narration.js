// Narration, which role-players put between asterisks, is shown in italics.

import { make } from "../ui/dom.js";

const NARRATION = /(?<![*\w])\*([^\s*](?:[^*]*[^\s*])?)\*(?![*\w])/;

/**
 * The asterisks stay in the text, unseen, so that a copy of it still has them.
 * @param {string} text
 */
export function withNarration(text) {
  const mark = () => Object.assign(make("span", "narration-mark", "*"), { ariaHidden: "true" });
  return text.split(NARRATION).map((part, index) => (index % 2 ? make("em", "", mark(), part, mark()) : part));
}
