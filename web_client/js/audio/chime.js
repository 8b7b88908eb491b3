// The sound of an alarm, for a page with no call. In a call the server rings, with the same notes.

import { dismiss, notify } from "../ui/notices.js";

/** @import { Speaker } from "./speaker.js" */

const NOTES_HZ = [880, 1109, 1319];
const NOTE_S = 0.35;
const APART_S = 0.16;
const ROUND_S = 2.4;

/** @param {number} rate */
function oneRound(rate) {
  const buffer = new AudioBuffer({ length: Math.round(ROUND_S * rate), sampleRate: rate });
  const samples = buffer.getChannelData(0);
  NOTES_HZ.forEach((pitch, number) => {
    const start = Math.round(number * APART_S * rate);
    for (let index = 0; index < NOTE_S * rate; index++) {
      const time = index / rate;
      const shape = Math.min(1, time / 0.005) * (1 - time / NOTE_S) ** 2;
      samples[start + index] += 0.35 * shape * Math.sin(2 * Math.PI * pitch * time);
    }
  });
  return buffer;
}

export class Chime {
  #speaker;
  #audio = Object.assign(new Audio(), { id: "chime" });
  /** @type {{context: AudioContext, source: AudioBufferSourceNode} | null} */
  #playing = null;

  /** @param {Speaker} speaker whose volume and device it uses */
  constructor(speaker) {
    this.#speaker = speaker;
    document.body.append(this.#audio);
  }

  /** @param {boolean} on */
  ring(on) {
    if (on) this.#play(true);
    else if (this.#playing?.source.loop) this.#stop();
  }

  once() {
    this.#play(false);
  }

  /**
   * The sound loops by itself, since a hidden page's timers run slow.
   * @param {boolean} loop
   */
  #play(loop) {
    if (this.#playing) {
      this.#playing.source.loop ||= loop;
      return;
    }
    const context = new AudioContext();
    const source = new AudioBufferSourceNode(context, { buffer: oneRound(context.sampleRate), loop });
    const output = context.createMediaStreamDestination();
    source.connect(output);
    source.onended = () => this.#playing?.source === source && this.#stop();
    source.start();
    this.#playing = { context, source };
    this.#audio.srcObject = output.stream;
    void this.#speaker.adopt(this.#audio).then(() => this.#sound());
  }

  /** A browser holds sound back until the user has touched the page. */
  #sound() {
    if (!this.#playing) return;
    dismiss("sound_blocked");
    void this.#playing.context.resume();
    this.#audio.play().catch((error) => {
      if (error.name !== "NotAllowedError") return;
      if (!this.#playing?.source.loop) return this.#stop();
      notify("sound_blocked", "", { action: { label: "action.play", run: () => this.#sound() } });
    });
  }

  #stop() {
    void this.#playing?.context.close();
    this.#playing = this.#audio.srcObject = null;
    dismiss("sound_blocked");
  }
}
