// Plays the persona's voice. It goes through an <audio> element, which every browser's echo canceller can hear.

import { byId } from "../ui/dom.js";
import { dismiss, notify } from "../ui/notices.js";
import { LevelMeter } from "./level-meter.js";

/** iOS leaves an element's volume to the phone's buttons. Some of its versions read back what was set all the same. */
function isVolumeLocked() {
  const audio = Object.assign(new Audio(), { volume: 0.5 });
  return audio.volume !== 0.5 || (CSS.supports("selector(:volume-locked)") && audio.matches(":volume-locked"));
}

export class Speaker {
  level = new LevelMeter(-42, -14);
  #audio = byId("voice", HTMLAudioElement);
  canChooseOutput = "setSinkId" in this.#audio;
  #volume = 1;
  #locked = isVolumeLocked();
  /** @type {MediaStreamTrack | null} */
  #track = null;
  /**
   * For each element whose volume is locked and turned down, what its sound goes through.
   * @type {Map<HTMLAudioElement, {context: AudioContext, node: GainNode}>}
   */
  #faders = new Map();
  /** Chromium decodes a call's track only while some element plays it. */
  #silent = Object.assign(new Audio(), { muted: true, autoplay: true });

  /** @param {MediaStreamTrack | null} track */
  play(track) {
    this.#track = track;
    this.#silent.srcObject = null;
    this.#release(this.#audio);
    this.#audio.srcObject = track && new MediaStream([track]);
    this.level.watch(track);
    dismiss("sound_blocked");
    if (!track) return;
    this.#turnDown(this.#audio);
    this.#audio.play().catch((error) => {
      if (error.name !== "NotAllowedError") return;
      notify("sound_blocked", "", { action: { label: "action.play", run: () => this.play(track) } });
    });
  }

  /** @param {boolean} resting even silence costs something to play */
  async rest(resting) {
    // Merely paused, it would keep the sound card running.
    this.#audio.srcObject = resting || !this.#track ? null : new MediaStream([this.#track]);
    if (this.#audio.srcObject) await this.#audio.play().catch(() => {});
  }

  /**
   * Give another element this one's volume and device, once it has its source.
   * @param {HTMLAudioElement} audio
   */
  async adopt(audio) {
    this.#release(audio);
    this.#turnDown(audio);
    if (this.#audio.sinkId) await audio.setSinkId(this.#audio.sinkId).catch(() => {});
  }

  /** @param {number} percent */
  setVolume(percent) {
    // Squared, so that the slider's travel is closer to even in loudness.
    this.#audio.volume = this.#volume = Math.min(1, (percent / 100) ** 2);
    for (const { node } of this.#faders.values()) node.gain.value = this.#volume;
    if (this.#locked && this.#track && !this.#faders.has(this.#audio)) this.play(this.#track);
  }

  /** @param {string} deviceId empty for the system's default */
  async setOutput(deviceId) {
    if (!this.canChooseOutput || this.#audio.sinkId === deviceId) return;
    try {
      await this.#audio.setSinkId(deviceId);
    } catch {
      notify("output_failed");
      if (deviceId) await this.setOutput("");
    }
  }

  /** @param {HTMLAudioElement} audio */
  #turnDown(audio) {
    audio.volume = this.#volume;
    if (!this.#locked || this.#volume === 1) return;
    const context = new AudioContext();
    const node = new GainNode(context, { gain: this.#volume });
    this.#faders.set(audio, { context, node });
    const stream = audio.srcObject;
    if (stream instanceof MediaStream) {
      const output = context.createMediaStreamDestination();
      context.createMediaStreamSource(stream).connect(node).connect(output);
      if (audio === this.#audio) this.#silent.srcObject = stream;
      audio.srcObject = output.stream;
    } else {
      context.createMediaElementSource(audio).connect(node).connect(context.destination);
      audio.addEventListener("pause", () => this.#release(audio));
    }
    audio.addEventListener("emptied", () => audio.srcObject || this.#release(audio));
    // A phone suspends it for an alarm or a locked screen.
    context.onstatechange = () => void context.resume().catch(() => {});
    void context.resume();
  }

  /** @param {HTMLAudioElement} audio */
  #release(audio) {
    void this.#faders.get(audio)?.context.close();
    this.#faders.delete(audio);
  }
}
