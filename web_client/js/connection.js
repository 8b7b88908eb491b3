// One peer connection and its RTVI data channel. A lost connection is replaced, never repaired.

import { Failure, request } from "./api.js";

/** @import { RtviMessage } from "./types.js" */

const RTVI_VERSION = "2.1.0";
const CONNECT_TIMEOUT_MS = 15_000;
const TICK_MS = 1000;
// Counted in ticks, not by the clock, so that a tab whose timers are throttled does not drop a good link.
const QUIET_TICKS_BEFORE_PROBE = 2;
const QUIET_TICKS_BEFORE_DEAD = 8;

export class Connection {
  #peer = new RTCPeerConnection();
  #audio = this.#peer.addTransceiver("audio", { direction: "sendrecv" });
  #channel = this.#peer.createDataChannel("chat");
  #closing = new AbortController();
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
    this.#channel.onclose = () => this.close();
    this.#peer.onconnectionstatechange = () => {
      if (this.#peer.connectionState === "failed") this.close();
    };
  }

  /** The persona's voice. */
  get voice() {
    return this.#audio.receiver.track;
  }

  /**
   * Resolves at `bot-ready`.
   * @param {boolean} resume whether this carries on a call, which then needs no greeting
   */
  async open(resume) {
    const deadline = setTimeout(() => this.close(), CONNECT_TIMEOUT_MS);
    const ready = new Promise((resolve) => {
      this.#channel.onmessage = ({ data }) => {
        if (this.#receive(data) === "bot-ready") resolve(true);
      };
    });
    this.#channel.onopen = () => {
      this.#ticker = setInterval(() => this.#tick(), TICK_MS);
      this.send("client-ready", { version: RTVI_VERSION, about: { library: "voice-agent" } });
    };
    try {
      // A closed peer connection leaves its promises pending for good, hence the race.
      if ((await Promise.race([this.#negotiate(resume).then(() => ready), this.closed])) !== true) {
        throw new Failure("no_route");
      }
    } catch (error) {
      this.close();
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }

  /**
   * @param {MediaStreamTrack | null} track
   * @param {boolean} enabled
   */
  setMicrophone(track, enabled) {
    if (this.#closing.signal.aborted) return;
    if (this.#audio.sender.track !== track) this.#audio.sender.replaceTrack(track).catch(() => this.close());
    this.#write(JSON.stringify({ type: "signalling", message: { type: "trackStatus", receiver_index: 0, enabled } }));
  }

  /**
   * @param {string} type
   * @param {unknown} data
   * @returns {string} the message's id
   */
  send(type, data) {
    const id = String(++this.#nextId).padStart(8, "0");
    this.#write(JSON.stringify({ label: "rtvi-ai", type, id, data }));
    return id;
  }

  close() {
    clearInterval(this.#ticker);
    this.#channel.onmessage = null;
    this.#peer.close();
    this.#closing.abort();
  }

  /** @param {boolean} resume */
  async #negotiate(resume) {
    const { signal } = this.#closing;
    this.#peer.setConfiguration({ iceServers: await request("GET", "/api/ice-servers", undefined, signal) });
    /** @type {RTCIceCandidate[]} */
    const found = [];
    let pcId = "";
    const trickle = () => {
      if (!pcId || !found.length) return;
      const candidates = found.splice(0).map((each) => ({
        candidate: each.candidate,
        sdp_mid: each.sdpMid,
        sdp_mline_index: each.sdpMLineIndex,
      }));
      // A lost candidate is not fatal: the server also learns our address from our connectivity checks.
      request("PATCH", "/api/offer", { pc_id: pcId, candidates }, signal).catch(() => {});
    };
    this.#peer.onicecandidate = ({ candidate }) => {
      if (candidate?.candidate) found.push(candidate);
      trickle();
    };
    const offer = await this.#peer.createOffer();
    await this.#peer.setLocalDescription(offer);
    const body = { sdp: offer.sdp, type: offer.type, requestData: { resume } };
    const answer = await request("POST", "/api/offer", body, signal);
    await this.#peer.setRemoteDescription({ sdp: answer.sdp, type: answer.type });
    pcId = answer.pc_id;
    trickle();
  }

  /**
   * @param {string} text
   * @returns {string} the message's type
   */
  #receive(text) {
    this.#quietTicks = 0;
    const message = JSON.parse(text);
    if (message.type === "signalling" && message.message?.type === "peerLeft") this.close();
    else if (message.label === "rtvi-ai" && !this.#probes.delete(message.id)) this.onMessage(message);
    return message.type;
  }

  #tick() {
    this.#write(`ping: ${Date.now()}`);
    this.#quietTicks += 1;
    if (this.#quietTicks > QUIET_TICKS_BEFORE_DEAD) this.close();
    else if (this.#quietTicks >= QUIET_TICKS_BEFORE_PROBE) this.#probes.add(this.send("client-message", { t: "ping" }));
  }

  /** @param {string} text */
  #write(text) {
    if (this.#channel.readyState === "open") this.#channel.send(text);
  }
}
