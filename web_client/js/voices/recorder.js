// Records the microphone as it is. A model would imitate the marks that noise suppression leaves on a voice.

import { Failure } from "../api.js";
import { Microphone } from "../audio/microphone.js";

const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 };
const LOSSLESS = "audio/webm;codecs=pcm";
const LOSSY_BITS_PER_SECOND = 256_000;
const LONGEST_S = 30;
const TICK_MS = 50;

export class Recorder {
  #microphone = new Microphone(RAW);
  #call;

  /** @param {import("../call/call.js").Call} call */
  constructor(call) {
    this.#call = call;
  }

  /**
   * Record until `signal`, the time limit or the loss of the device.
   * @param {AbortSignal} signal
   * @param {(seconds: number, level: number) => void} onTick
   * @returns {Promise<Blob | null>} null if it was stopped before it began
   */
  async record(signal, onTick) {
    if (!window.MediaRecorder) throw new Failure("no_recorder");
    const release = this.#call.lendMicrophone();
    let ticker = 0;
    try {
      await this.#microphone.open();
      const { track, problem, level } = this.#microphone;
      if (signal.aborted) return null;
      if (!track) throw new Failure(problem ?? "mic_busy");
      const options = MediaRecorder.isTypeSupported(LOSSLESS)
        ? { mimeType: LOSSLESS }
        : { audioBitsPerSecond: LOSSY_BITS_PER_SECOND };
      const recorder = new MediaRecorder(new MediaStream([track]), options);
      signal.onabort = () => recorder.stop();
      recorder.start();
      const began = performance.now();
      ticker = setInterval(() => {
        const seconds = (performance.now() - began) / 1000;
        onTick(seconds, level.read());
        if (seconds >= LONGEST_S) recorder.stop();
      }, TICK_MS);
      return await new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
    } finally {
      clearInterval(ticker);
      this.#microphone.close();
      release();
    }
  }
}
