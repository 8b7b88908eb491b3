// The microphone, and why there is none when there is none.

import { state } from "../store.js";
import { LevelMeter } from "./level-meter.js";

/** @typedef {"mic_insecure" | "mic_denied" | "mic_missing" | "mic_busy"} MicProblem */

const PROCESSING = { echoCancellation: true, noiseSuppression: true, autoGainControl: true, channelCount: 1 };
// A device can take a few seconds to come back after a suspend, and no event says when it has.
const RETRY_MS = 1000;
const RETRIES = 10;

/**
 * @param {unknown} error from getUserMedia
 * @returns {MicProblem}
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
  /** @type {MicProblem | null} */
  problem = null;
  level = new LevelMeter(-60, -12);
  #attempt = 0;
  #retry = 0;
  #processing;

  /** @param {MediaTrackConstraints} [processing] */
  constructor(processing = PROCESSING) {
    super();
    this.#processing = processing;
    navigator.mediaDevices?.addEventListener("devicechange", () => void this.#followDevices());
  }

  /**
   * Never rejects: a failure is left in `problem`.
   * @param {number} [retries] for a device that is missing or busy
   */
  async open(retries = 0) {
    const attempt = ++this.#attempt;
    clearTimeout(this.#retry);
    // Phones refuse a second microphone while the first is open.
    this.track?.stop();
    try {
      const track = await capture(state.preferences.microphone, this.#processing);
      if (attempt !== this.#attempt) return track.stop();
      track.onended = () => this.renew();
      this.#use(track, null);
    } catch (error) {
      if (attempt !== this.#attempt) return;
      // A quiet retry that fails in the same way is no news.
      if (!retries || explain(error) !== this.problem) this.#use(null, explain(error));
      if (retries && this.#mayReturn) this.#retry = setTimeout(() => void this.open(retries - 1), RETRY_MS);
    }
  }

  /** Take the device afresh, if it is in use or expected back. */
  renew() {
    if (this.track || this.#mayReturn) void this.open(RETRIES);
  }

  close() {
    this.#attempt += 1;
    clearTimeout(this.#retry);
    this.track?.stop();
    this.#use(null, null);
  }

  get #mayReturn() {
    return this.problem === "mic_missing" || this.problem === "mic_busy";
  }

  /** Move to the chosen device when it is plugged in again, or to the system's new default. */
  async #followDevices() {
    const { track } = this;
    if (!track) return this.renew();
    const inputs = (await navigator.mediaDevices.enumerateDevices().catch(() => [])).filter(
      ({ kind }) => kind === "audioinput",
    );
    const wanted = inputs.find(({ deviceId }) => deviceId === state.preferences.microphone) ?? inputs[0];
    if (track === this.track && wanted?.groupId !== track.getSettings().groupId) this.renew();
  }

  /**
   * @param {MediaStreamTrack | null} track
   * @param {MicProblem | null} problem
   */
  #use(track, problem) {
    this.track = track;
    this.problem = problem;
    this.level.watch(track);
    this.dispatchEvent(new Event("change"));
  }
}
