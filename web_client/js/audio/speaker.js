// Plays the persona's voice. It goes through an <audio> element, which every browser's echo canceller can hear.

import { byId } from "../ui/dom.js";
import { dismiss, notify } from "../ui/notices.js";
import { LevelMeter } from "./level-meter.js";

export class Speaker {
  level = new LevelMeter(-42, -14);
  #audio = byId("voice", HTMLAudioElement);
  canChooseOutput = "setSinkId" in this.#audio;

  /** @param {MediaStreamTrack | null} track */
  play(track) {
    this.#audio.srcObject = track && new MediaStream([track]);
    this.level.watch(track);
    dismiss("sound_blocked");
    if (!track) return;
    this.#audio.play().catch((error) => {
      if (error.name !== "NotAllowedError") return;
      notify("sound_blocked", "", { action: { label: "action.play", run: () => this.play(track) } });
    });
  }

  /**
   * Give another element this one's volume and device.
   * @param {HTMLAudioElement} audio
   */
  async adopt(audio) {
    audio.volume = this.#audio.volume;
    if (this.#audio.sinkId) await audio.setSinkId(this.#audio.sinkId).catch(() => {});
  }

  /** @param {number} percent */
  setVolume(percent) {
    // Squared, so that the slider's travel is closer to even in loudness.
    this.#audio.volume = Math.min(1, (percent / 100) ** 2);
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
}
