// A call's sound and messages over WebRTC.

import { request } from "../api.js";

/** @import { TransportEvents } from "./connection.js" */

// How long UDP has to get through once the server has answered. A relay takes a few round trips more.
const DIRECT_PATIENCE_MS = 3000;
const RELAYED_PATIENCE_MS = 6000;

export class WebRtcTransport {
  #peer = new RTCPeerConnection();
  #audio = this.#peer.addTransceiver("audio", { direction: "sendrecv" });
  #channel = this.#peer.createDataChannel("chat");
  #closing = new AbortController();
  /** @type {number[]} */
  #deadlines = [];
  #events;

  /** @param {TransportEvents} events */
  constructor(events) {
    this.#events = events;
    this.#channel.onopen = () => events.opened();
    this.#channel.onmessage = ({ data }) => events.received(data);
    this.#channel.onclose = () => events.lost();
    this.#peer.onconnectionstatechange = () => {
      if (this.#peer.connectionState === "failed") events.lost();
    };
    this.#peer.oniceconnectionstatechange = () => {
      if (["connected", "completed"].includes(this.#peer.iceConnectionState)) this.#deadlines.forEach(clearTimeout);
    };
  }

  get voice() {
    return this.#audio.receiver.track;
  }

  /** @param {boolean} resume */
  async start(resume) {
    const { signal } = this.#closing;
    const iceServers = await request("GET", "/api/ice-servers", { signal });
    this.#peer.setConfiguration({ iceServers: /** @type {RTCIceServer[]} */ (iceServers) });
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
      request("PATCH", "/api/offer", { body: { pc_id: pcId, candidates }, signal }).catch(() => {});
    };
    let hasAddress = false;
    this.#peer.onicecandidate = ({ candidate }) => {
      if (candidate?.candidate) found.push(candidate);
      hasAddress ||= found.length > 0;
      trickle();
    };
    const offer = await this.#peer.createOffer();
    await this.#peer.setLocalDescription(offer);
    const body = /** @type {const} */ ({ sdp: offer.sdp ?? "", type: "offer", requestData: { resume } });
    const answer = await request("POST", "/api/offer", { body, signal });
    const patience = iceServers.length ? RELAYED_PATIENCE_MS : DIRECT_PATIENCE_MS;
    this.#deadlines = [
      setTimeout(() => this.#events.lost(), patience),
      // With no network, Chromium finds no address of its own, and never says that it has finished looking.
      setTimeout(() => hasAddress || this.#events.lost(), patience / 3),
    ];
    await this.#peer.setRemoteDescription({ sdp: answer.sdp, type: answer.type });
    pcId = answer.pc_id;
    trickle();
  }

  /** @param {MediaStreamTrack | null} track */
  setMicrophone(track) {
    if (this.#audio.sender.track !== track) this.#audio.sender.replaceTrack(track).catch(() => this.#events.lost());
  }

  /** @param {string} text */
  write(text) {
    if (this.#channel.readyState === "open") this.#channel.send(text);
  }

  /** The browser holds too little sound back for there to be any to drop. */
  dropSound() {}

  stir() {}

  close() {
    this.#deadlines.forEach(clearTimeout);
    this.#peer.close();
    this.#closing.abort();
  }
}
