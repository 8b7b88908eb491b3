// The socket to the server, which tells every page of a user what is being shared, and asks for frames.

/** @typedef {"screen" | "window" | "camera" | "picture"} Source */
/**
 * @typedef {{type: "sharing", sources: Source[]} | {type: "stop", source: Source} | {type: "frame" | "no-model"}} Told
 * @typedef {{type: "share", sources: Source[], added: boolean} | {type: "stop", source: Source}
 *   | {type: "frame", jpeg: string | null}} Said
 */

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 15_000;

export class VisionLink {
  /** @type {WebSocket | undefined} */
  #socket;
  #wait = FIRST_RETRY_MS;
  #retry = 0;
  #events;

  /** @param {{opened: () => void, told: (event: Told) => void, closed: () => void}} events */
  constructor(events) {
    this.#events = events;
  }

  /** At once, unless it is open or opening. */
  open() {
    if (this.#socket) return;
    clearTimeout(this.#retry);
    const socket = (this.#socket = new WebSocket(new URL("/api/vision", location.href.replace(/^http/, "ws"))));
    socket.onopen = this.#events.opened;
    socket.onmessage = ({ data }) => {
      this.#wait = FIRST_RETRY_MS;
      this.#events.told(JSON.parse(data));
    };
    socket.onclose = () => {
      this.#socket = undefined;
      this.#retry = window.setTimeout(() => this.open(), this.#wait);
      this.#wait = Math.min(2 * this.#wait, LAST_RETRY_MS);
      this.#events.closed();
    };
  }

  /**
   * @param {Said} message
   * @returns {boolean} false if it was dropped, since the socket is not open
   */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(message));
    return true;
  }
}
