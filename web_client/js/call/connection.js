// One connection and its RTVI messages: over WebRTC, or else a WebSocket. A lost connection is replaced, never repaired.

import { Failure } from "../api.js";
import { canRest, RestingTransport } from "./resting.js";
import { WebRtcTransport } from "./webrtc.js";
import { WebSocketTransport } from "./websocket.js";

/** @import { RtviMessage } from "../types.js" */
/**
 * @typedef {object} TransportEvents
 * @property {() => void} opened
 * @property {(text: string) => void} received
 * @property {() => void} lost
 * @property {(resting: boolean) => Promise<unknown>} resting whether the loudspeaker may stop for now
 */

const RTVI_VERSION = "2.1.0";
const CONNECT_TIMEOUT_MS = 15_000;
const TICK_MS = 1000;
// Counted in ticks, not by the clock, so that a tab whose timers are throttled does not drop a good transport.
const QUIET_TICKS_BEFORE_PROBE = 2;
const QUIET_TICKS_BEFORE_DEAD = 8;
// Once UDP has failed, later connections do not wait for it again for this long.
const UDP_RETRY_MS = 600_000;
const STOPS_THE_REPLY = ["interrupt", "correct", "regenerate", "send-text"];

let udpFailedAt = -Infinity;

function firstChoice() {
  if (canRest()) return RestingTransport;
  return "RTCPeerConnection" in window && Date.now() - udpFailedAt > UDP_RETRY_MS
    ? WebRtcTransport
    : WebSocketTransport;
}

export class Connection {
  /** @type {TransportEvents["resting"]} */
  onResting = () => Promise.resolve();
  #closing = new AbortController();
  /** @type {(ready: boolean | Failure) => void} */
  #settle = () => {};
  #transport = this.#newTransport(firstChoice());
  #ready = false;
  /** @type {MediaStreamTrack | null} */
  #microphone = null;
  #ticker = 0;
  #quietTicks = 0;
  #nextId = 0;
  /** @type {Set<string>} */
  #probes = new Set();

  /** Resolves when the connection has ended, for whatever reason. */
  closed = new Promise((resolve) => this.#closing.signal.addEventListener("abort", resolve));

  /** @param {(message: RtviMessage) => void} onMessage */
  constructor(onMessage) {
    this.onMessage = onMessage;
  }

  /** The persona's voice. It is another track once `open` has fallen back to the WebSocket. */
  get voice() {
    return this.#transport.voice;
  }

  /**
   * Resolves at `bot-ready`.
   * @param {boolean} resume whether this carries on a call, which then needs no greeting
   */
  async open(resume) {
    try {
      if (await this.#attempt(resume)) return;
      if (this.#closing.signal.aborted || this.#transport instanceof WebSocketTransport) throw new Failure("no_route");
      this.#transport.close();
      this.#transport = this.#newTransport(WebSocketTransport);
      this.#transport.setMicrophone(this.#microphone);
      if (!(await this.#attempt(resume))) throw new Failure("no_route");
      udpFailedAt = Date.now();
    } catch (error) {
      udpFailedAt = -Infinity;
      this.close();
      throw error;
    }
  }

  /**
   * @param {MediaStreamTrack | null} track
   * @param {boolean} enabled
   */
  setMicrophone(track, enabled) {
    if (this.#closing.signal.aborted) return;
    this.#transport.setMicrophone((this.#microphone = track));
    this.#transport.write(
      JSON.stringify({ type: "signalling", message: { type: "trackStatus", receiver_index: 0, enabled } }),
    );
  }

  /**
   * @param {string} type
   * @param {any} data
   * @returns {string} the message's id
   */
  send(type, data) {
    const id = String(++this.#nextId).padStart(8, "0");
    this.#transport.write(JSON.stringify({ label: "rtvi-ai", type, id, data }));
    if (STOPS_THE_REPLY.includes(data?.t ?? type)) this.#transport.dropSound();
    return id;
  }

  close() {
    clearInterval(this.#ticker);
    this.#closing.abort();
    this.#transport.close();
    this.#settle(false);
  }

  /**
   * @param {typeof WebRtcTransport | typeof WebSocketTransport} Kind
   * @returns {WebRtcTransport | WebSocketTransport}
   */
  #newTransport(Kind) {
    const current = () => transport === this.#transport && !this.#closing.signal.aborted;
    /** @type {WebRtcTransport | WebSocketTransport} */
    const transport = new Kind({
      opened: () =>
        current() && this.send("client-ready", { version: RTVI_VERSION, about: { library: "voice-agent" } }),
      received: (text) => current() && this.#receive(text),
      lost: () => current() && (this.#ready ? this.close() : this.#settle(false)),
      resting: (resting) => this.onResting(resting),
    });
    return transport;
  }

  /**
   * Whether the transport got as far as `bot-ready`. A refusal is thrown.
   * @param {boolean} resume
   */
  async #attempt(resume) {
    const deadline = setTimeout(() => this.#settle(false), CONNECT_TIMEOUT_MS);
    // A closed peer connection leaves its promises pending for good, so `start` is not awaited.
    const outcome = await new Promise((resolve, reject) => {
      this.#settle = resolve;
      this.#transport.start(resume).catch(reject);
    }).finally(() => clearTimeout(deadline));
    if (outcome instanceof Failure) throw outcome;
    return outcome;
  }

  /** @param {string} text */
  #receive(text) {
    this.#quietTicks = 0;
    const message = JSON.parse(text);
    const { type, data } = message;
    if (type === "signalling" && message.message?.type === "peerLeft") return this.close();
    if (type === "error" && data.fatal)
      return this.#settle(new Failure(data.code, data.error, data.code === "not_ready" ? 503 : 400));
    if (type === "user-started-speaking") this.#transport.dropSound();
    if (message.label === "rtvi-ai" && !this.#probes.delete(message.id)) {
      this.#transport.stir();
      this.onMessage(message);
    }
    if (type !== "bot-ready" || this.#ready) return;
    this.#ready = true;
    this.#ticker = setInterval(() => this.#tick(), TICK_MS);
    this.#settle(true);
  }

  #tick() {
    this.#transport.write(`ping: ${Date.now()}`);
    this.#quietTicks += 1;
    if (this.#quietTicks > QUIET_TICKS_BEFORE_DEAD) this.close();
    else if (this.#quietTicks >= QUIET_TICKS_BEFORE_PROBE) this.#probes.add(this.send("client-message", { t: "ping" }));
  }
}
