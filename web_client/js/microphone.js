// The microphone, and why there is none when there is none.

import { Level } from "./level.js";
import { preferences } from "./preferences.js";

/** @typedef {"mic_insecure" | "mic_denied" | "mic_missing" | "mic_busy"} Problem */

const PROCESSING = { echoCancellation: true, noiseSuppression: true, autoGainControl: true, channelCount: 1 };

/**
 * @param {unknown} error from getUserMedia
 * @returns {Problem}
 */
function explain(error) {
  if (!window.isSecureContext) return "mic_insecure";
  const { name } = /** @type {Error} */ (error);
  if (["NotAllowedError", "SecurityError", "NotSupportedError"].includes(name)) return "mic_denied";
  return ["NotFoundError", "OverconstrainedError"].includes(name) ? "mic_missing" : "mic_busy";
}

/**
 * The chosen device, or the default one if that has gone.
 * @param {string} deviceId
 * @param {MediaTrackConstraints} processing
 * @returns {Promise<MediaStreamTrack>}
 */
async function capture(deviceId, processing) {
  try {
    const audio = deviceId ? { ...processing, deviceId: { exact: deviceId } } : processing;
    return (await navigator.mediaDevices.getUserMedia({ audio })).getAudioTracks()[0];
  } catch (error) {
    if (deviceId && explain(error) === "mic_missing") return capture("", processing);
    throw error;
  }
}

/** Fires `change` when its track or its problem does. */
export class Microphone extends EventTarget {
  /** @type {MediaStreamTrack | null} */
  track = null;
  /** @type {Problem | null} */
  problem = null;
  level = new Level(-60, -12);
  #attempt = 0;
  #processing;

  /** @param {MediaTrackConstraints} [processing] */
  constructor(processing = PROCESSING) {
    super();
    this.#processing = processing;
    navigator.mediaDevices?.addEventListener("devicechange", () => {
      if (this.problem === "mic_missing") void this.open();
    });
  }

  /** Never rejects: a failure is left in `problem`. */
  async open() {
    const attempt = ++this.#attempt;
    // Phones refuse a second microphone while the first is open.
    this.track?.stop();
    try {
      const track = await capture(preferences.microphone, this.#processing);
      if (attempt !== this.#attempt) return track.stop();
      track.onended = () => void this.open();
      this.#use(track, null);
    } catch (error) {
      if (attempt === this.#attempt) this.#use(null, explain(error));
    }
  }

  close() {
    this.#attempt += 1;
    this.track?.stop();
    this.#use(null, null);
  }

  /**
   * @param {MediaStreamTrack | null} track
   * @param {Problem | null} problem
   */
  #use(track, problem) {
    this.track = track;
    this.problem = problem;
    this.level.watch(track);
    this.dispatchEvent(new Event("change"));
  }
}
