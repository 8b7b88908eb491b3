// A call as the user sees it: it outlives its connections, and tells each new one how things stand.

import { Failure } from "../api.js";
import { chosenMode, isAudible, isLive, isPushToTalk, prefer, state, update } from "../store.js";
import { pause } from "../ui/dom.js";
import { Connection } from "./connection.js";

/** @import { Microphone } from "../audio/microphone.js" */
/** @import { Speaker } from "../audio/speaker.js" */
/** @import { Mode, Phase } from "../store.js" */
/** @import { CallEvent, RtviMessage } from "../types.js" */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const TOO_MANY_REQUESTS = 429;
const CLOCK_CHECK_MS = 1000;
// Longer than the minute that a browser may hold back a hidden tab's timers. After a shorter sleep, the connection's
// own probes find out whether it has died.
const SUSPEND_MS = 90_000;

/** It keeps the call's part of the store: the phase, the mute, and how the microphone is listened to. */
export class Call {
  /** @type {(message: RtviMessage) => void} */
  onMessage = () => {};
  /** @type {(failure: Failure) => void} */
  onFailure = () => {};

  /** @type {Connection | null} */
  #connection = null;
  #ending = new AbortController();
  #silencers = 0;
  #microphone;
  #speaker;
  #connect;

  /**
   * @param {Microphone} microphone
   * @param {Speaker} speaker
   * @param {(onMessage: (message: RtviMessage) => void) => Connection} [connect]
   */
  constructor(microphone, speaker, connect = (onMessage) => new Connection(onMessage)) {
    this.#microphone = microphone;
    this.#speaker = speaker;
    this.#connect = connect;
    microphone.addEventListener("change", () => this.#applyMicrophone());
  }

  async start() {
    if (state.phase !== "off") return;
    const { signal } = (this.#ending = new AbortController());
    try {
      this.#enter("asking");
      await this.#microphone.open();
      if (signal.aborted) return;
      this.#watchForSuspend(signal);
      await this.#stayConnected(signal);
    } catch (error) {
      if (signal.aborted) return;
      this.end();
      this.onFailure(Failure.from(error));
    }
  }

  end() {
    this.#ending.abort();
    this.#connection?.send("disconnect-bot", {});
    this.#connection?.close();
    this.#connection = null;
    update({ muted: false });
    this.#microphone.close();
    this.#speaker.play(null);
    this.#enter("off");
  }

  /** @param {boolean} muted */
  setMuted(muted) {
    update({ muted });
    this.#applyMicrophone();
  }

  /** Stop the reply and send no sound, until the function returned is called. The user's own mute is left as it is. */
  silence() {
    this.#silencers += 1;
    this.#applyMicrophone();
    if (isLive()) this.command("interrupt");
    return () => {
      this.#silencers -= 1;
      this.#applyMicrophone();
    };
  }

  /** As `silence`, and let go of the device too: while the call has it, a browser may process a recording's sound as well. */
  lendMicrophone() {
    const release = this.silence();
    this.#microphone.close();
    return () => {
      release();
      if (state.phase !== "off") void this.#microphone.open();
    };
  }

  /** @param {Mode | null} mode null to follow the server's setting */
  setMode(mode) {
    this.hold(false);
    prefer(mode === "push-to-talk" ? { pushToTalk: true } : { pushToTalk: false, listening: mode ?? "" });
    this.#sendMode();
  }

  /** @param {boolean} enabled false goes back to the mode before */
  setPushToTalk(enabled) {
    if (enabled) return this.setMode("push-to-talk");
    if (!state.preferences.pushToTalk) return this.setMode("open");
    prefer({ pushToTalk: false });
    this.setMode(chosenMode());
  }

  /** As if the name had been said. */
  wake() {
    this.command("wake");
  }

  /** @param {boolean} down */
  hold(down) {
    if (down === state.held || (down && !(isLive() && isPushToTalk() && isAudible()))) return;
    this.command("hold", { down });
    update({ held: down });
  }

  /**
   * @param {string} content
   * @param {string} message_id
   * @returns {string | undefined} the request's id, as from `command`
   */
  sendText(content, message_id) {
    const options = { run_immediately: true, audio_response: true };
    return this.#connection?.send("send-text", { content, message_id, options });
  }

  /**
   * @param {"listening" | "wake" | "push-to-talk" | "hold" | "interrupt" | "correct" | "regenerate" | "invite" | "dismiss"} t
   * @param {object} [d]
   */
  command(t, d = {}) {
    return this.#connection?.send("client-message", { t, d });
  }

  #applyMicrophone() {
    const { track, problem } = this.#microphone;
    update({ micOpen: track !== null && !this.#silencers, micProblem: problem });
    if (!isAudible()) this.hold(false);
    if (track) track.enabled = isAudible();
    this.#connection?.setMicrophone(track, isAudible());
  }

  #sendMode() {
    if (state.preferences.pushToTalk) this.command("push-to-talk", { enabled: true });
    else this.command("listening", { mode: chosenMode() });
  }

  /** @param {RtviMessage} message */
  #receive(message) {
    /** @type {CallEvent | null} */
    const event = message.type === "server-message" ? message.data : null;
    if (event?.type === "mute") this.setMuted(event.muted);
    // Its `muted` is only an echo. A new connection's first report would undo the user's mute.
    if (event?.type === "listening") update({ serverMode: event.mode, awake: event.awake });
    this.onMessage(message);
  }

  /**
   * After a suspend, the microphone and the connection can both look alive and carry nothing.
   * @param {AbortSignal} signal
   */
  #watchForSuspend(signal) {
    let last = Date.now();
    const timer = setInterval(() => {
      const slept = Date.now() - last > SUSPEND_MS;
      last = Date.now();
      if (!slept) return;
      this.#microphone.renew();
      this.#connection?.close();
    }, CLOCK_CHECK_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  /**
   * A first attempt that fails is reported. Once the call has been up, only a refusal ends the retries.
   * @param {AbortSignal} signal
   */
  async #stayConnected(signal) {
    let resume = false;
    let delay = FIRST_RETRY_MS;
    while (!signal.aborted) {
      const connection = (this.#connection = this.#connect((message) => this.#receive(message)));
      connection.setMicrophone(this.#microphone.track, isAudible());
      connection.onResting = (resting) => this.#speaker.rest(resting);
      const { voice } = connection;
      this.#speaker.play(voice);
      if (!resume) this.#enter("connecting");
      try {
        await connection.open(resume);
        if (signal.aborted) return;
        this.#applyMicrophone();
        this.#sendMode();
        // Whoever has just started a call may answer its greeting without the name.
        if (!resume) this.wake();
        if (connection.voice !== voice) this.#speaker.play(connection.voice);
        resume = true;
        delay = FIRST_RETRY_MS;
        this.#enter("live");
        await connection.closed;
      } catch (error) {
        const { code, status, message } = Failure.from(error);
        if (["too_many_calls", "rate_limited", "unauthorized"].includes(code)) throw error;
        if (status >= 400 && status < 500 && status !== TOO_MANY_REQUESTS) throw new Failure("refused", message);
        if (!resume) throw error;
      }
      if (signal.aborted) return;
      this.#enter("reconnecting");
      await pause(delay);
      delay = Math.min(delay * 2, LONGEST_RETRY_MS);
    }
  }

  /** @param {Phase} phase */
  #enter(phase) {
    // The turn is kept on going live, since the server's first word of it can come just before.
    update({ phase, held: false, ...(phase !== "live" && { turn: "idle" }) });
  }
}
