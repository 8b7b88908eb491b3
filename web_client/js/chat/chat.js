// Typing: through the call while one is up, so that the reply is spoken, and over HTTP otherwise.

import { Failure, stream } from "../api.js";
import { t } from "../i18n.js";
import { refreshPersonas } from "../personas/personas.js";
import { isLive, isReplying, update, watch } from "../store.js";
import { byId } from "../ui/dom.js";
import { announce, dismiss } from "../ui/notices.js";
import { Composer } from "./composer.js";
import { HistoryView } from "./history-view.js";
import { lastFromUser, loadEarlier, putMessage, reloadHistory, removeMessages, resetHistory } from "./history.js";

/** @import { Call } from "../call/call.js" */
/** @import { CallEvent, ChatEvent, Message } from "../types.js" */

// Failures of a single turn, which the next turn makes old news.
const TURN_FAILURES = /^(llm_(?!fallback)|asr_failed|offline|declined)/;
const CATCH_UP_MS = [0, 300, 2000];

export class Chat {
  #composer = new Composer({
    send: (text) => this.#send(text),
    correct: (text) => this.#correct(text),
    editLast: () => this.#editLast(),
  });
  #view = new HistoryView({
    correct: () => this.#editLast(),
    regenerate: () => this.#regenerate(),
    earlier: () => void loadEarlier().catch((error) => this.#report(Failure.from(error))),
    recalled: (reply) => this.onRecalled(reply),
  });
  /** @type {(reply: Message) => void} */
  onRecalled = () => {};
  /** @type {AbortController | null} */
  #request = null;
  #call;
  #report;

  /**
   * @param {Call} call
   * @param {(failure: Failure) => void} report
   */
  constructor(call, report) {
    this.#call = call;
    this.#report = report;
    const stop = byId("interrupt");
    watch(
      () => [isReplying()],
      () => (stop.hidden = !isReplying()),
    );
    stop.onclick = () => {
      this.#interrupt();
      byId("history").focus({ preventScroll: true });
    };
    window.addEventListener("keydown", (event) => {
      const taken = event.defaultPrevented || document.querySelector("dialog[open]");
      if (event.key === "Escape" && !taken && isReplying()) this.#interrupt();
    });
  }

  /** @param {CallEvent | ChatEvent} event */
  apply(event) {
    if (event.type === "message-removed") removeMessages(event.id);
    if (event.type === "message") putMessage(event.message);
  }

  /** A spoken turn is over. The server says so before any failure of its reply, and stores the message after. */
  endSpokenTurn() {
    this.#composer.cancelCorrection();
    dismiss(TURN_FAILURES);
  }

  /** Catch up with the server. A failure is not shown, as the call or the next message reports the same cause. */
  refresh() {
    reloadHistory().catch(() => {});
  }

  /** Another persona has taken over, or the whole history has changed. */
  restart() {
    this.#request?.abort();
    this.#composer.cancelCorrection();
    resetHistory();
    this.#view.scrollToEnd();
    this.refresh();
  }

  #interrupt() {
    this.#request?.abort();
    if (isLive()) this.#call.command("interrupt");
  }

  #editLast() {
    const asked = lastFromUser();
    if (asked) this.#composer.beginCorrection(asked.text);
  }

  /** @param {string} message */
  async #send(message) {
    this.beginTurn();
    if (isLive()) this.#call.sendText(message);
    else if (!(await this.#answer((signal) => stream("/api/chat", { body: { message }, signal }))))
      this.#composer.restore(message);
  }

  /** @param {string} message */
  async #correct(message) {
    this.beginTurn();
    if (isLive()) this.#call.command("correct", { text: message });
    else if (!(await this.#answer((signal) => stream("/api/chat/correct", { body: { message }, signal }))))
      this.#composer.beginCorrection(message);
  }

  #regenerate() {
    this.beginTurn();
    if (isLive()) this.#call.command("regenerate");
    else void this.#answer((signal) => stream("/api/chat/regenerate", { body: {}, signal }));
  }

  beginTurn() {
    this.#request?.abort();
    dismiss(TURN_FAILURES);
    this.#view.scrollToEnd();
  }

  /**
   * Show a reply as it comes over HTTP.
   * @param {(signal: AbortSignal) => AsyncIterable<ChatEvent>} ask
   * @returns {Promise<boolean>} false if it failed before the server had stored anything
   */
  async #answer(ask) {
    const request = (this.#request = new AbortController());
    update({ waiting: true });
    let stored = false;
    /** @type {string | null} */
    let draft = "";
    this.#view.setDraft(draft);
    try {
      for await (const event of ask(request.signal)) {
        if (event.type === "error") throw new Failure(event.code, event.detail);
        if (event.type === "done") announce(`${t("chat.assistant")} ${event.reply}`);
        // A skill may have changed the persona.
        if (event.type === "done" && event.skill) refreshPersonas().catch(() => {});
        if (event.type === "delta" && draft !== null) draft += event.text;
        if (event.type === "message") {
          stored = true;
          if (event.message.role === "assistant") draft = null;
        }
        this.apply(event);
        this.#view.setDraft(draft);
      }
      return true;
    } catch (error) {
      if (request.signal.aborted) return true;
      this.#report(Failure.from(error));
      return stored;
    } finally {
      if (this.#request === request) {
        this.#request = null;
        this.#view.setDraft(null);
        update({ waiting: false });
      }
      // The server keeps the part of a reply that was shown, once it has noticed that we hung up.
      if (draft !== null) for (const delay of CATCH_UP_MS) setTimeout(() => this.refresh(), delay);
    }
  }
}
