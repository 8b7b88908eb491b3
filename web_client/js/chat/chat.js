// Typing: through the call while one is up, so that the reply is spoken, and over HTTP otherwise.

import { Failure, stream } from "../api.js";
import { t } from "../i18n.js";
import { refreshPersonas } from "../personas/personas.js";
import { isLive, isReplying, personaId, state, update, watch } from "../store.js";
import { byId } from "../ui/dom.js";
import { announce, dismiss } from "../ui/notices.js";
import { Composer } from "./composer.js";
import { HistoryView } from "./history-view.js";
import { lastFromUser, loadEarlier, putMessage, reloadHistory, removeMessages, resetHistory } from "./history.js";
import { Outbox } from "./outbox.js";

/** @import { Call } from "../call/call.js" */
/** @import { CallEvent, ChatEvent, Message } from "../types.js" */
/** @import { Unsent } from "./outbox.js" */

// Failures of a single turn, which the next turn makes old news.
const TURN_FAILURES = /^(llm_(?!fallback)|asr_failed|offline|declined|conflict)/;
const CATCH_UP_MS = [0, 300, 2000];

export class Chat {
  #composer = new Composer({
    send: (text, corrected) => {
      this.beginTurn();
      this.#outbox.add(text, corrected);
    },
    editLast: () => this.#editLast(),
  });
  #outbox = new Outbox({
    overCall: (message) => this.#sendOverCall(message),
    overHttp: (message) => this.#sendOverHttp(message),
    giveBack: (messages) => this.#giveBack(messages),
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
      this.interrupt();
      byId("history").focus({ preventScroll: true });
    };
    window.addEventListener("keydown", (event) => {
      const taken = event.defaultPrevented || document.querySelector("dialog[open]");
      if (event.key === "Escape" && !taken && isReplying()) this.interrupt();
    });
    window.addEventListener("beforeunload", (event) => state.unsent.length && event.preventDefault());
    watch(
      () => [lastFromUser()?.id],
      () => this.#composer.cancelCorrection(),
    );
    watch(
      () => [state.marks.messages],
      () => this.refresh(),
    );
  }

  /** @param {CallEvent | ChatEvent} event */
  apply(event) {
    if (event.type === "message-removed") removeMessages(event.id);
    if (event.type === "message") {
      putMessage(event.message);
      this.#outbox.stored(event.message.id);
    }
    if (event.type === "notice" && event.code === "storage") this.#outbox.giveBack();
  }

  /**
   * The server has refused something that was asked over the call.
   * @param {string | undefined} request its id
   * @param {Failure} failure
   */
  refused(request, failure) {
    this.#fail(this.#outbox.sentAs(request), failure);
    this.refresh();
  }

  /** A spoken turn is over. The server says so before any failure of its reply, and stores the message after. */
  endSpokenTurn() {
    dismiss(TURN_FAILURES);
  }

  /** Catch up with the server. A failure is not shown, as the call or the next message reports the same cause. */
  refresh() {
    reloadHistory().catch(() => {});
  }

  /** Another persona has taken over, or the whole history has changed. */
  restart() {
    this.#request?.abort();
    resetHistory();
    this.#outbox.giveBack();
    this.#view.scrollToEnd();
    this.refresh();
  }

  interrupt() {
    this.#request?.abort();
    if (isLive()) this.#call.command("interrupt");
    else this.#outbox.giveBack();
  }

  beginTurn() {
    // A request that still has a message to deliver goes on.
    if (!state.unsent.length) this.#request?.abort();
    dismiss(TURN_FAILURES);
    this.#view.scrollToEnd();
  }

  #editLast() {
    const asked = lastFromUser();
    if (asked) this.#composer.beginCorrection(asked);
  }

  /** @param {Unsent} message */
  #sendOverCall({ id, text, corrects }) {
    this.#request?.abort();
    return corrects ? this.#call.command("correct", { text, message_id: id }) : this.#call.sendText(text, id);
  }

  /** @param {Unsent} message */
  #sendOverHttp(message) {
    const body = { message: message.text, message_id: message.id, persona: personaId() || null };
    void this.#answer(message, (signal) =>
      stream(message.corrects ? "/api/chat/correct" : "/api/chat", { body, signal }),
    );
  }

  /** @param {Unsent[]} messages */
  #giveBack(messages) {
    const [asked, [{ id, text }]] = [lastFromUser(), messages];
    if (messages.length === 1 && messages[0].corrects && asked?.id === id) this.#composer.beginCorrection(asked, text);
    else this.#composer.restore(messages.map((each) => each.text));
  }

  #regenerate() {
    if (state.unsent.length) return;
    const body = { message_id: lastFromUser()?.id, persona: personaId() || null };
    this.beginTurn();
    if (isLive()) this.#call.command("regenerate", { message_id: body.message_id });
    else void this.#answer(null, (signal) => stream("/api/chat/regenerate", { body, signal }));
  }

  /**
   * @param {Unsent | null} message
   * @param {Failure} failure
   */
  #fail(message, failure) {
    if (message && failure.code === "duplicate") return this.#outbox.stored(message.id);
    if (message === state.unsent[0]) this.#outbox.giveBack();
    this.#report(failure);
  }

  /**
   * Show a reply as it comes over HTTP, in place of any that is still coming.
   * @param {Unsent | null} message
   * @param {(signal: AbortSignal) => AsyncIterable<ChatEvent>} ask
   */
  async #answer(message, ask) {
    this.#request?.abort();
    const request = (this.#request = new AbortController());
    update({ waiting: true });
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
        if (event.type === "message" && event.message.role === "assistant") draft = null;
        this.apply(event);
        request.signal.throwIfAborted();
        this.#view.setDraft(draft);
      }
      // A proxy may end the stream cleanly when the server behind it dies.
      if (message && state.unsent.includes(message)) throw new Failure("offline");
    } catch (error) {
      if (!request.signal.aborted) this.#fail(message, Failure.from(error));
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
