// A call as the user sees it: it outlives its connections, and tells each new one how things stand.

import { Failure } from "./api.js";
import { Connection } from "./connection.js";
import { pause } from "./dom.js";
import { prefer, preferences } from "./preferences.js";

/** @import { Microphone } from "./microphone.js" */
/** @import { Speaker } from "./speaker.js" */
/** @import { RtviMessage } from "./types.js" */
/** @typedef {"off" | "asking" | "connecting" | "live" | "reconnecting"} Phase */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;

/** Fires `change` when its phase, mute or mode changes. */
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
  }

  get live() {
    return this.phase === "live";
  }

  get pushToTalk() {
    return preferences.pushToTalk;
  }

  /** Whether the microphone's sound can go out. */
  get audible() {
    return this.#microphone.track !== null && !this.muted && !this.#hushes;
  }

  async start() {
    if (this.phase !== "off") return;
    const { signal } = (this.#ending = new AbortController());
    try {
      if (!window.RTCPeerConnection) throw new Failure("no_webrtc");
      this.#enter("asking");
      await this.#microphone.open();
      if (!signal.aborted) await this.#stayConnected(signal);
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

  /** @param {boolean} enabled */
  setPushToTalk(enabled) {
    this.hold(false);
    prefer({ pushToTalk: enabled });
    this.command("push-to-talk", { enabled });
    this.#changed();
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
   * @param {"push-to-talk" | "hold" | "interrupt" | "correct" | "regenerate"} t
   * @param {object} [d]
   */
  command(t, d = {}) {
    this.#connection?.send("client-message", { t, d });
  }

  /**
   * A first attempt that fails is reported. Once the call has been up, only a refusal ends the retries.
   * @param {AbortSignal} signal
   */
  async #stayConnected(signal) {
    let resume = false;
    let delay = FIRST_RETRY_MS;
    while (!signal.aborted) {
      const connection = (this.#connection = new Connection((message) => this.onMessage(message)));
      connection.setMicrophone(this.#microphone.track, this.audible);
      this.#speaker.play(connection.voice);
      if (!resume) this.#enter("connecting");
      try {
        await connection.open(resume);
        if (signal.aborted) return;
        resume = true;
        delay = FIRST_RETRY_MS;
        this.setMuted(this.muted);
        this.setPushToTalk(this.pushToTalk);
        this.#enter("live");
        await connection.closed;
      } catch (error) {
        const { status, message } = Failure.from(error);
        if (status >= 400 && status < 500) throw new Failure("refused", message);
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
    this.dispatchEvent(new Event("change"));
  }
}
