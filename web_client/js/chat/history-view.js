// Draws the history, and stays at its end unless the user has scrolled away.

import { region, t, translate } from "../i18n.js";
import { withNarration } from "../personas/narration.js";
import { state, watch } from "../store.js";
import { iconButton } from "../ui/controls.js";
import { byId, fromTemplate, make } from "../ui/dom.js";
import { announce } from "../ui/notices.js";
import { lastFromUser, messagesInView, setCleared } from "./history.js";

/** @import { Message } from "../types.js" */

const NEAR_END_PX = 48;

/** @param {Date} date */
function dayName(date) {
  const today = new Date();
  if (date.toDateString() === today.toDateString()) return t("chat.today");
  const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(region(), { weekday: "long", day: "numeric", month: "long", year });
}

/**
 * @param {Message} message
 * @param {boolean} opensDay
 * @param {boolean} named whether more than one persona speaks here
 * @param {(reply: Message) => void} showRecalled
 */
function draw(message, opensDay, named, showRecalled) {
  const { role, text, interrupted, time, speaker, overheard } = message;
  const date = new Date(time);
  const meta = make("div", "meta", make("time", "", date.toLocaleTimeString(region(), { timeStyle: "short" })));
  if (interrupted) meta.append(make("span", "", t("chat.interrupted")));
  if (role === "assistant" && !overheard)
    meta.appendChild(iconButton("book", "chat.recalled", () => showRecalled(message))).classList.add("recalled");
  const body = Object.assign(make("p", "text", ...withNarration(text)), { dir: "auto" });
  const who =
    named && role === "assistant" && speaker ? make("span", "who", speaker) : make("span", "unseen", t(`chat.${role}`));
  const item = make("li", `message ${role}`, who, body, meta);
  item.classList.toggle("interrupted", interrupted);
  if (opensDay) item.prepend(make("p", "day", dayName(date)));
  return item;
}

export class HistoryView {
  #scroller = byId("history");
  #list = byId("messages");
  #correct;
  #regenerate;
  #showRecalled;
  /** @type {Map<string, {item: HTMLElement, drawn: string}>} */
  #items = new Map();
  #following = true;

  /**
   * @param {{correct: () => void, regenerate: () => void, earlier: () => void, recalled: (reply: Message) => void}} actions
   */
  constructor(actions) {
    [this.#correct, this.#regenerate] = fromTemplate("message-actions");
    this.#correct.onclick = actions.correct;
    this.#regenerate.onclick = () => {
      // The button is about to leave the page with its message.
      this.#scroller.focus({ preventScroll: true });
      actions.regenerate();
    };
    byId("earlier").onclick = actions.earlier;
    byId("clear").onclick = () => this.#setCleared(true);
    byId("bring-back").onclick = () => this.#setCleared(false);
    this.#showRecalled = actions.recalled;
    this.#list.onkeydown = (event) => this.#stepBetweenReplies(event);
    watch(
      () => [state.messages, state.hasEarlier, state.preferences.cleared, state.persona],
      () => this.#render(),
    );
    watch(
      () => [state.unsent],
      () => this.#renderUnsent(),
    );
    document.addEventListener("translated", () => this.#items.size && this.#render());

    let lastTop = 0;
    this.#scroller.onscroll = () => {
      const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
      if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.#following = true;
      else if (scrollTop < lastTop) this.#following = false;
      lastTop = scrollTop;
    };
    new ResizeObserver(() => this.#follow()).observe(this.#scroller);
  }

  /** @param {string | null} text a typed reply as far as it has come, or null for none */
  setDraft(text) {
    byId("draft").hidden = text === null;
    byId("draft").children[0].textContent = text;
    this.#follow();
  }

  scrollToEnd() {
    this.#following = true;
    this.#follow();
  }

  #follow() {
    if (this.#following) this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }

  /** @param {boolean} cleared */
  #setCleared(cleared) {
    // Either button hides itself.
    this.#scroller.focus({ preventScroll: true });
    setCleared(cleared);
    this.scrollToEnd();
    if (cleared) announce(t("chat.cleared"));
  }

  #recallButtons() {
    return /** @type {HTMLElement[]} */ ([...this.#list.querySelectorAll(".recalled")]);
  }

  /**
   * Only the last reply's button is a tab stop, or a long history would bar the way to the text box.
   * @param {KeyboardEvent} event
   */
  #stepBetweenReplies(event) {
    const buttons = this.#recallButtons();
    const index = buttons.findIndex((button) => button === event.target);
    if (index < 0 || !["ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    buttons[index + (event.key === "ArrowUp" ? -1 : 1)]?.focus();
  }

  #renderUnsent() {
    const rows = state.unsent
      .filter(({ corrects }) => !corrects)
      .map(({ text }) => {
        const body = Object.assign(make("p", "text", text), { dir: "auto" });
        return make("li", "message user", body, make("div", "meta", t("chat.sending")));
      });
    byId("unsent").replaceChildren(...rows);
    this.#follow();
  }

  #render() {
    const inView = messagesInView();
    const cleared = inView.length < state.messages.length;
    const shown = inView.filter(({ text }) => text);
    const anchor = this.#list.children[1];
    const anchorTop = anchor?.getBoundingClientRect().top;
    const old = this.#items;
    this.#items = new Map();
    const named = shown.some(({ overheard }) => overheard);
    let lastDay = "";
    for (const message of shown) {
      const day = new Date(message.time).toDateString();
      const drawn = JSON.stringify([
        message,
        day === lastDay,
        named,
        t("chat.assistant"),
        region(),
        new Date().getDate(),
      ]);
      const known = old.get(message.id);
      this.#items.set(
        message.id,
        known?.drawn === drawn ? known : { item: draw(message, day !== lastDay, named, this.#showRecalled), drawn },
      );
      lastDay = day;
    }
    // Unchanged messages stay in place, which keeps a selection and the focus.
    for (const [id, { item }] of old) if (this.#items.get(id)?.item !== item) item.remove();
    [...this.#items.values()].forEach(({ item }, index) => {
      if (this.#list.children[index] !== item) this.#list.insertBefore(item, this.#list.children[index] ?? null);
    });

    const asked = lastFromUser();
    this.#place(this.#correct, asked);
    // Also offered on a message that got no reply, as the way to try again.
    const turn = shown.filter(({ unasked }) => !unasked).slice(-2);
    this.#place(this.#regenerate, turn.some((message) => message === asked) ? turn.at(-1) : undefined);
    this.#recallButtons().forEach((button, index, all) => (button.tabIndex = index === all.length - 1 ? 0 : -1));
    byId("empty").hidden = shown.length > 0 || cleared;
    byId("earlier").hidden = !state.hasEarlier || cleared;
    byId("cleared").hidden = !cleared;
    byId("clear").hidden = !shown.length;
    if (anchor?.isConnected) this.#scroller.scrollTop += anchor.getBoundingClientRect().top - anchorTop;
    this.#follow();
  }

  /**
   * @param {HTMLElement} button
   * @param {Message | undefined} message
   */
  #place(button, message) {
    const meta = message && this.#items.get(message.id)?.item.querySelector(".meta");
    if (!meta) button.remove();
    else if (button.parentNode !== meta) meta.append(translate(button));
  }
}
