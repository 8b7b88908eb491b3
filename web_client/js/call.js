// A call as the user sees it: it outlives its connections, and tells each new one how things stand.

import { Failure } from "./api.js";
import { Connection } from "./connection.js";
import { pause } from "./dom.js";
import { prefer, preferences } from "./preferences.js";

/** @import { Microphone } from "./microphone.js" */
/** @import { Speaker } from "./speaker.js" */
/** @import { RtviMessage } from "./types.js" */
/** @typedef {"off" | "asking" | "connecting" | "live" | "reconnecting"} Phase */
/** @typedef {"open" | "push-to-talk" | "wake"} Mode */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const TOO_MANY_REQUESTS = 429;
const CLOCK_CHECK_MS = 1000;
// Longer than the minute that a browser may hold back a hidden tab's timers. After a shorter sleep, the connection's
// own probes find out whether it has died.
const SUSPEND_MS = 90_000;

/** The mode that was chosen in this browser, if one was. Push-to-talk lies over the others, so that it can be lifted. */
export function chosenMode() {
  if (preferences.pushToTalk) return "push-to-talk";
  return /** @type {const} */ (["open", "wake"]).find((mode) => mode === preferences.listening) ?? null;
}

/** Fires `change` when its phase, mute or mode changes, and when it wakes or dozes. It keeps `data-listening` on the body. */
export class Call extends EventTarget {
  /** @type {Phase} */
  phase = "off";
  muted = false;
  held = false;
  /** @type {(message: RtviMessage) => void} */
  onMessage = () => {};
  /** @type {(failure: Failure) => void} */
  onFailure = () => {};

  /** @type {Connection | null} */
  #connection = null;
  #ending = new AbortController();
  #hushes = 0;
  /** @type {{mode: Mode, awake: boolean}} */
  #reported = { mode: "open", awake: false };
  #microphone;
  #speaker;

  /**
   * @param {Microphone} microphone
   * @param {Speaker} speaker
   */
  constructor(microphone, speaker) {
    super();
    this.#microphone = microphone;
    this.#speaker = speaker;
    microphone.addEventListener("change", () => this.setMuted(this.muted));
    document.body.dataset.listening = this.listening;
  }

  get live() {
    return this.phase === "live";
  }

  /** @returns {Mode} */
  get mode() {
    return chosenMode() ?? this.#reported.mode;
  }

  get pushToTalk() {
    return this.mode === "push-to-talk";
  }

  /** What would become of words spoken now. `held` is push-to-talk with the button up. */
  get listening() {
    if (!this.live) return "off";
    if (this.muted) return "muted";
    if (!this.audible) return "off";
    if (this.pushToTalk) return this.held ? "open" : "held";
    return this.#reported.mode === "wake" && !this.#reported.awake ? "dozing" : "open";
  }

  /** Whether the microphone's sound can go out. */
  get audible() {
    return this.#microphone.track !== null && !this.muted && !this.#hushes;
  }

  async start() {
    if (this.phase !== "off") return;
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
    this.muted = false;
    this.#microphone.close();
    this.#speaker.play(null);
    this.#enter("off");
  }

  /** @param {boolean} muted */
  setMuted(muted) {
    this.muted = muted;
    if (!this.audible) this.hold(false);
    const { track } = this.#microphone;
    if (track) track.enabled = this.audible;
    this.#connection?.setMicrophone(track, this.audible);
    this.#changed();
  }

  /** Stop the reply and send no sound, until the function returned is called. The user's own mute is left as it is. */
  hush() {
    this.#hushes += 1;
    this.setMuted(this.muted);
    if (this.live) this.command("interrupt");
    return () => {
      this.#hushes -= 1;
      this.setMuted(this.muted);
    };
  }

  /** As `hush`, and let go of the device too: while the call has it, a browser may process a recording's sound as well. */
  lendMicrophone() {
    const release = this.hush();
    this.#microphone.close();
    return () => {
      release();
      if (this.phase !== "off") void this.#microphone.open();
    };
  }

  /** @param {Mode | null} mode null to follow the server's setting */
  setMode(mode) {
    this.hold(false);
    prefer(mode === "push-to-talk" ? { pushToTalk: true } : { pushToTalk: false, listening: mode ?? "" });
    this.#sendMode();
    this.#changed();
  }

  /** @param {boolean} enabled false goes back to the mode before */
  setPushToTalk(enabled) {
    if (enabled) return this.setMode("push-to-talk");
    if (!preferences.pushToTalk) return this.setMode("open");
    prefer({ pushToTalk: false });
    this.setMode(chosenMode());
  }

  /** As if the name had been said. */
  wake() {
    this.command("wake");
  }

  /** @param {boolean} down */
  hold(down) {
    if (down === this.held || (down && !(this.live && this.pushToTalk && this.audible))) return;
    this.held = down;
    this.command("hold", { down });
    this.#changed();
  }

  /** @param {string} content */
  sendText(content) {
    this.#connection?.send("send-text", { content, options: { run_immediately: true, audio_response: true } });
  }

  /**
   * @param {"listening" | "wake" | "push-to-talk" | "hold" | "interrupt" | "correct" | "regenerate" | "invite" | "dismiss"} t
   * @param {object} [d]
   */
  command(t, d = {}) {
    this.#connection?.send("client-message", { t, d });
  }

  #sendMode() {
    if (preferences.pushToTalk) this.command("push-to-talk", { enabled: true });
    else this.command("listening", { mode: chosenMode() });
  }

  /** @param {RtviMessage} message */
  #receive(message) {
    const event = message.type === "server-message" ? message.data : null;
    if (event?.type === "mute") this.setMuted(event.muted);
    // Its `muted` is only an echo. A new connection's first report would undo the user's mute.
    if (event?.type === "listening") {
      this.#reported = event;
      this.#changed();
    }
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
      const connection = (this.#connection = new Connection((message) => this.#receive(message)));
      connection.setMicrophone(this.#microphone.track, this.audible);
      const { voice } = connection;
      this.#speaker.play(voice);
      if (!resume) this.#enter("connecting");
      try {
        await connection.open(resume);
        if (signal.aborted) return;
        this.setMuted(this.muted);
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
    this.phase = phase;
    this.held = false;
    this.#changed();
  }

  #changed() {
    document.body.dataset.listening = this.listening;
    this.dispatchEvent(new Event("change"));
  }
}
