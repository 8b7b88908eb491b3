// A WebSocket call for the desktop window, which is left on all day. In silence it plays nothing and seldom sends.

import { state } from "../store.js";
import { pause } from "../ui/dom.js";
import { canReadTracks, readTrack } from "./track-reader.js";
import { WebSocketTransport } from "./websocket.js";

/** @import { TransportEvents } from "./connection.js" */

const REST_AFTER_MS = 5000;
// A quiet room's 20 ms frames are read and sent this many at a time. None is dropped, but speech is noticed that late.
const FRAMES_AT_ONCE = 5;
const NAP_MS = 90;
// About -45 dBFS. Once a frame's peak passes it, frames go singly for as long as the end of a turn can take.
const STIRRING = 180;
const FRAMES_AFTER_STIR = 150;

/** Over a real network, WebRTC copes better with loss. */
export const canRest = () =>
  document.documentElement.dataset.view === "desktop" &&
  ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname) &&
  canReadTracks();

export class RestingTransport extends WebSocketTransport {
  /** @type {MediaStreamTrack | null} */
  #track = null;
  #stopReading = () => {};
  /** @type {Int16Array[]} */
  #frames = [];
  #quietFrames = 0;
  /** @type {Promise<unknown> | undefined} */
  #nap;
  #resting = false;
  #timer = 0;
  #events;

  /** @param {TransportEvents} events */
  constructor(events) {
    super(events);
    this.#events = events;
  }

  /**
   * @override
   * @param {MediaStreamTrack | null} track
   */
  setMicrophone(track) {
    if (track === this.#track) return;
    this.#stopReading();
    this.#track = track;
    this.#stopReading = track
      ? readTrack(
          track,
          (frame) => this.#send(frame),
          () => this.#nap,
        )
      : () => {};
  }

  /**
   * The server tells of a turn before it has sound for it, so the loudspeaker is awake in time. Sound that comes
   * unannounced waits until it is.
   * @override
   */
  stir() {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => (state.turn === "idle" ? this.#rest(true) : this.stir()), REST_AFTER_MS);
    if (this.#resting) void this.#rest(false);
  }

  /** @override */
  close() {
    clearTimeout(this.#timer);
    this.setMicrophone(null);
    super.close();
  }

  /** @param {boolean} resting */
  async #rest(resting) {
    this.#resting = resting;
    await this.#events.resting(resting);
    this.setPlaying(!this.#resting);
  }

  /** @param {Int16Array} frame */
  #send(frame) {
    this.#quietFrames = frame.some((sample) => Math.abs(sample) > STIRRING) ? 0 : this.#quietFrames + 1;
    this.#frames.push(frame);
    const quiet = this.#resting && this.#quietFrames > FRAMES_AFTER_STIR;
    if (quiet && this.#frames.length < FRAMES_AT_ONCE) return;
    // A hidden page's timers run slow.
    if (quiet && !document.hidden) this.#nap = pause(NAP_MS);
    const sound = new Int16Array(this.#frames.length * frame.length);
    this.#frames.splice(0).forEach((each, index) => sound.set(each, index * frame.length));
    this.sendSound(sound.buffer);
  }
}
