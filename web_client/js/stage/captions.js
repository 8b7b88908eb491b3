// The line under the character: the reply, word by word as it plays, or what the user is saying.

import { byId } from "../ui/dom.js";

/** @import { Caption, Message, TurnState } from "../types.js" */

const STEP_MS = 50;
const LINGER_MS = 6000;
const SENTENCE_END = /[.!?…。！？]["'”’)）]?\s*$/;
const NEEDS_NO_SPACE = /[\p{Script=Han}，、；：\s]$/u;
// One Chinese character, or a run of anything else, with the space after it.
const WORD = /\p{Script=Han}[\p{P}\s]*|[^\p{Script=Han}\s]+\s*|\s+/gu;

/**
 * What stays in front of a clause: the earlier ones of its sentence.
 * @param {string} lead what stood in front of `last`
 * @param {Caption | null} last
 * @param {Caption} next
 */
export function leadFor(lead, last, next) {
  if (last?.message_id !== next.message_id || SENTENCE_END.test(last.text)) return "";
  return lead + last.text + (NEEDS_NO_SPACE.test(last.text) ? "" : " ");
}

/**
 * How many characters of a clause have been heard, up to the end of the word that is being said.
 * @param {Caption} clause
 * @param {number} playedMs
 */
export function heardLength({ text, duration_ms }, playedMs) {
  const position = duration_ms ? (text.length * playedMs) / duration_ms : text.length;
  return [...text.matchAll(WORD)].find(({ index }) => index > position)?.index ?? text.length;
}

export class Captions {
  line = byId("caption");
  /** Whose the next clause is, in a group call. */
  speaker = "";
  #said = byId("caption-said");
  #ahead = byId("caption-ahead");
  /** @type {TurnState} */
  #state = "idle";
  /** @type {Caption | null} */
  #clause = null;
  /** @type {Message | null} */
  #reply = null;
  #lastSpoken = "";
  /** @type {Message | null} */
  #unspoken = null;
  /** Earlier clauses of the same sentence. */
  #lead = "";
  #userText = "";
  #playedMs = 0;
  #clock = 0;
  #ticker = 0;
  #fader = 0;

  /** @param {Caption} clause */
  play(clause) {
    this.#lead = leadFor(this.#lead, this.#clause, clause);
    this.#clause = clause;
    if (this.speaker) this.line.dataset.speaker = this.speaker;
    else delete this.line.dataset.speaker;
    this.#lastSpoken = clause.message_id;
    this.#unspoken = null;
    this.#playedMs = 0;
    this.#clock = performance.now();
    this.hear("");
  }

  /** @param {string} text what the user has said so far; empty withdraws it */
  hear(text) {
    this.#userText = text;
    this.#show();
  }

  /** @param {Message} told */
  follow(told) {
    // A guest's line comes as the host's copy of it.
    const message = { ...told, id: told.id.replace(/^overheard-/, "") };
    if (message.role === "user") {
      // It is announced once it is on disk, which can be after its answer has begun to play.
      if (this.#state === "speaking") return;
      this.#clause = null;
      this.hear(message.text);
    } else if (message.id === this.#clause?.message_id) {
      this.#reply = message;
      this.#render();
    } else if (message.id !== this.#lastSpoken && !message.interrupted) {
      this.#unspoken = message;
      this.#showUnspoken();
    }
  }

  /** @param {TurnState} state */
  setState(state) {
    if (state === this.#state) return;
    this.#state = state;
    clearInterval(this.#ticker);
    if (state !== "speaking") {
      this.#showUnspoken();
      this.#render();
      return this.#fadeLater();
    }
    this.#clock = performance.now();
    this.#ticker = setInterval(() => this.#advance(), STEP_MS);
    if (this.#clause) this.hear("");
  }

  clear() {
    this.#clause = this.#unspoken = null;
    delete this.line.dataset.speaker;
    this.hear("");
  }

  /** A reply that no voice could say. The companion view has no history in which to read it. */
  #showUnspoken() {
    if (!this.#unspoken || this.#state !== "idle") return;
    const { id, text } = this.#unspoken;
    this.#unspoken = null;
    if (this.line.closest(".companion")) this.play({ message_id: id, text, duration_ms: 0 });
  }

  #advance() {
    const now = performance.now();
    this.#playedMs += now - this.#clock;
    this.#clock = now;
    this.#render();
  }

  #show() {
    this.line.classList.remove("faded");
    this.#fadeLater();
    this.#render();
  }

  #fadeLater() {
    clearTimeout(this.#fader);
    if (this.#state === "idle") this.#fader = setTimeout(() => this.line.classList.add("faded"), LINGER_MS);
  }

  /**
   * How many characters of the clause have been heard.
   * @param {Caption} clause
   */
  #heard(clause) {
    const { message_id, text } = clause;
    // The duration can be an overestimate, so a reply that ran to its end is shown whole.
    if (this.#state === "idle" && this.#reply?.id === message_id) {
      if (!this.#reply.interrupted && this.#reply.text.includes(text.trim())) return text.length;
    }
    return heardLength(clause, this.#playedMs);
  }

  #render() {
    const clause = this.#userText ? null : this.#clause;
    const heard = clause ? this.#heard(clause) : 0;
    const said = clause ? this.#lead + clause.text.slice(0, heard) : this.#userText;
    const ahead = clause?.text.slice(heard) ?? "";
    this.line.classList.toggle("user", !clause);
    if (said === this.#said.textContent && ahead === this.#ahead.textContent) return;
    this.#said.textContent = said;
    this.#ahead.textContent = ahead;
    this.line.scrollTop += this.#said.getBoundingClientRect().bottom - this.line.getBoundingClientRect().bottom + 2;
  }
}
