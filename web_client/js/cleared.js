// Where each persona's chat view was cleared. It is kept in this browser, and the server keeps every message.

import { prefer, preferences } from "./preferences.js";

/** @import { Message } from "./types.js" */
/** @typedef {{id: string, time: number}} Mark */

/** @returns {Map<string, Mark>} */
function marks() {
  try {
    return new Map(JSON.parse(preferences.cleared));
  } catch {
    return new Map();
  }
}

/**
 * @param {string} persona
 * @param {Message} [last] the last message to hide; without it, none is hidden
 */
export function markCleared(persona, last) {
  const all = marks();
  // An imported message can be dated in the future, which must not hide those still to be said.
  if (last) all.set(persona, { id: last.id, time: Math.min(Date.parse(last.time), Date.now()) });
  else all.delete(persona);
  prefer({ cleared: JSON.stringify([...all]) });
}

/**
 * How many of the first messages are hidden.
 * @param {string | null} persona null while that is not known, when any mark may apply
 * @param {Message[]} messages
 */
export function countCleared(persona, messages) {
  if (persona === null) return marks().size ? messages.length : 0;
  const mark = marks().get(persona);
  if (!mark) return 0;
  // The marked message may have been forgotten since.
  return messages.findIndex(({ id }) => id === mark.id) + 1 || messages.findLastIndex(({ time }) => Date.parse(time) <= mark.time) + 1;
}
