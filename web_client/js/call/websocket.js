// A call's sound and messages over a WebSocket, for where UDP cannot pass.

import { request } from "../api.js";

/** @import { TransportEvents } from "./connection.js" */

// Sound that a stalled link has not taken, past which more is dropped: five seconds of it.
const MAX_UNSENT_BYTES = 160_000;
// What is above half of the 16 kHz that is sent has to go first. These make an eighth-order Butterworth filter.
const CUTOFF_HZ = 7000;
const RESONANCES_DB = [-5.85, -4.42, -0.92, 8.17];

export class WebSocketTransport {
  // At the sound card's own rate, since Firefox takes a microphone at no other.
  #context = new AudioContext({ latencyHint: "interactive" });
  #filters = RESONANCES_DB.map(
    (Q) =>
      new BiquadFilterNode(this.#context, {
        type: "lowpass",
        frequency: Math.min(CUTOFF_HZ, this.#context.sampleRate * 0.45),
        Q,
      }),
  );
  #output = this.#context.createMediaStreamDestination();
  /** @type {MediaStreamAudioSourceNode | null} */
  #source = null;
  /** @type {MediaStreamTrack | null} */
  #track = null;
  /** @type {AudioWorkletNode | null} */
  #worklet = null;
  /** @type {WebSocket | null} */
  #socket = null;
  #playing = true;
  #closing = new AbortController();
  #events;

  /** @param {TransportEvents} events */
  constructor(events) {
    this.#events = events;
  }

  /** A track like WebRTC's, so that the same <audio> element plays it, and the echo canceller and the mouth follow. */
  get voice() {
    return this.#output.stream.getAudioTracks()[0];
  }

  /** @param {boolean} resume */
  async start(resume) {
    const { signal } = this.#closing;
    // A browser does not say why a socket failed, but this request does: no server, or no token.
    await Promise.all([request("GET", "/api/me", { signal }), this.#connectSound()]);
    if (signal.aborted) return;
    const socket = (this.#socket = new WebSocket(
      `${location.origin.replace(/^http/, "ws")}/api/call?resume=${resume}`,
    ));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#events.opened();
    socket.onclose = () => this.#events.lost();
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") return this.#events.received(data);
      this.stir();
      this.#worklet?.port.postMessage(data, [data]);
    };
  }

  /** @param {MediaStreamTrack | null} track */
  setMicrophone(track) {
    if (track === this.#track) return;
    this.#source?.disconnect();
    this.#track = track;
    this.#source = track && this.#context.createMediaStreamSource(new MediaStream([track]));
    this.#source?.connect(this.#filters[0]);
  }

  /** @param {string | ArrayBuffer} data */
  write(data) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  /** @param {ArrayBuffer} sound */
  sendSound(sound) {
    if ((this.#socket?.bufferedAmount ?? 0) < MAX_UNSENT_BYTES) this.write(sound);
  }

  /** The server has sent sound, or news of the call. */
  stir() {}

  /** @param {boolean} playing while it is false, the sound that comes is kept */
  setPlaying(playing) {
    this.#playing = playing;
    void (playing ? this.#context.resume() : this.#context.suspend()).catch(() => {});
  }

  /** After a stall, TCP delivers all that it held back, which would play on over an interruption. */
  dropSound() {
    this.#worklet?.port.postMessage(null);
  }

  close() {
    if (this.#closing.signal.aborted) return;
    this.#closing.abort();
    this.#socket?.close();
    void this.#context.close();
  }

  async #connectSound() {
    const context = this.#context;
    // Worklets, like the microphone, are for secure pages only. Without one the replies are still shown.
    if (!context.audioWorklet) return;
    await context.audioWorklet.addModule(new URL("sound-worklet.js", import.meta.url));
    const worklet = (this.#worklet = new AudioWorkletNode(context, "call-sound", {
      channelCount: 1,
      channelCountMode: "explicit",
      outputChannelCount: [1],
    }));
    worklet.port.onmessage = ({ data }) => this.#source && this.sendSound(data);
    /** @type {AudioNode[]} */ ([...this.#filters, worklet, this.#output]).reduce((from, to) => from.connect(to));
    // A phone suspends it for an alarm or a locked screen, and a browser may until the next touch.
    const resume = () => this.setPlaying(this.#playing);
    for (const type of ["pointerup", "keydown", "visibilitychange"])
      document.addEventListener(type, resume, { signal: this.#closing.signal });
    resume();
  }
}
