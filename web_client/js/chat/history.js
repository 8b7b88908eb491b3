// The messages of the conversation, kept in step with the server's.

import { request } from "../api.js";
import { personaId, prefer, state, update } from "../store.js";

/** @import { Message } from "../types.js" */
/** @typedef {(messages: Message[]) => Message[]} Edit */

const PAGE = 50;

/**
 * For each reload under way, the edits to make again on its answer, which may predate them.
 * @type {Set<Edit[]>}
 */
const replays = new Set();

/** @param {Edit} edit */
function editMessages(edit) {
  for (const replay of replays) replay.push(edit);
  update({ messages: edit(state.messages) });
}

/** @param {Message} message a new one, or a new version of one that is here */
export function putMessage(message) {
  editMessages((messages) => {
    const index = messages.findIndex(({ id }) => id === message.id);
    return index < 0 ? [...messages, message] : messages.with(index, message);
  });
}

/**
 * @param {string} id of a message, which may be too old to be here
 * @param {string} text
 */
export function rewordMessage(id, text) {
  editMessages((messages) => messages.map((each) => (each.id === id ? { ...each, text, interrupted: false } : each)));
}

/** @param {string[]} ids */
export function removeMessages(...ids) {
  editMessages((messages) => messages.filter(({ id }) => !ids.includes(id)));
}

/** Forget everything, along with the answers still on their way, for another persona's conversation. */
export function resetHistory() {
  replays.clear();
  update({ messages: [], hasEarlier: false });
}

/** Fetch the latest page, keeping any earlier ones that join up with it. */
export async function reloadHistory() {
  /** @type {Edit[]} */
  const replay = [];
  replays.add(replay);
  try {
    const page = await request("GET", "/api/history", { query: { limit: PAGE } });
    if (!replays.has(replay)) return;
    const joinsAt = page.more ? state.messages.findIndex(({ id }) => id === page.messages[0].id) : -1;
    const earlier = state.messages.slice(0, Math.max(0, joinsAt));
    // The start of a reply that is still coming is stored already, and is shown as the draft.
    const asked = state.waiting ? page.messages.findLastIndex(({ role }) => role === "user") : Infinity;
    const settled = page.messages.filter(({ id }, at) => at <= asked || state.messages.some((each) => each.id === id));
    update({
      messages: replay.reduce((messages, edit) => edit(messages), [...earlier, ...settled]),
      hasEarlier: earlier.length ? state.hasEarlier : page.more,
    });
  } finally {
    replays.delete(replay);
  }
}

export async function loadEarlier() {
  const before = state.messages[0]?.id;
  if (!before) return reloadHistory();
  const page = await request("GET", "/api/history", { query: { limit: PAGE, before } });
  if (state.messages[0]?.id !== before) return;
  update({ messages: [...page.messages, ...state.messages], hasEarlier: page.more });
}

/**
 * The last message that each persona's view hides. They are kept in this browser, and the server keeps every message.
 * @returns {Map<string, {id: string, time: number}>}
 */
function clearedMarks() {
  try {
    return new Map(JSON.parse(state.preferences.cleared));
  } catch {
    return new Map();
  }
}

/** @param {boolean} cleared whether to hide all that is here, or to bring it back */
export function setCleared(cleared) {
  const marks = clearedMarks();
  const last = cleared && state.messages.at(-1);
  // An imported message can be dated in the future, which must not hide those still to be said.
  if (last) marks.set(personaId(), { id: last.id, time: Math.min(Date.parse(last.time), Date.now()) });
  else marks.delete(personaId());
  prefer({ cleared: JSON.stringify([...marks]) });
}

/** The messages since the view was last cleared. */
export function messagesInView() {
  const { messages, personas } = state;
  // Until the persona is known, any mark may apply.
  if (!personas.length) return clearedMarks().size ? [] : messages;
  const mark = clearedMarks().get(personaId());
  if (!mark) return messages;
  const marked = messages.findIndex(({ id }) => id === mark.id);
  // The marked message may have been forgotten since.
  const lastHidden = marked >= 0 ? marked : messages.findLastIndex(({ time }) => Date.parse(time) <= mark.time);
  return messages.slice(lastHidden + 1);
}

export const lastFromUser = () => messagesInView().findLast(({ role }) => role === "user");
