// The character. Its art lives in a shadow root, so that its ids and classes cannot collide with the page's.

import { make, pause } from "./dom.js";
import { safeSvg } from "./safe-svg.js";

const DEFAULT_ART = "/static/art/default-avatar.svg";
const BLINK_MS = 120;
const BETWEEN_BLINKS_MS = { least: 2000, spread: 4000 };

/** @param {string} url */
async function fetchArt(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  if (response.headers.get("Content-Type")?.includes("svg")) return safeSvg(await response.text());
  const image = Object.assign(make("img"), { src: url, alt: "", part: "picture" });
  await image.decode();
  return image;
}

export class Avatar {
  #host;
  #frame = make("div", "frame");
  #url = "";

  /** @param {HTMLElement} host */
  constructor(host) {
    this.#host = host;
    this.#frame.hidden = true;
    const sheet = Object.assign(make("link"), { rel: "stylesheet", href: "/static/css/avatar.css" });
    sheet.onload = () => (this.#frame.hidden = false);
    host.attachShadow({ mode: "open" }).append(sheet, this.#frame);
  }

  /**
   * A picture that is absent or unreadable gives the default face.
   * @param {{url: string | null, sprite: boolean}} picture
   */
  async load({ url, sprite }) {
    const wanted = url ?? DEFAULT_ART;
    if (wanted === this.#url) return;
    this.#url = wanted;
    const art = await fetchArt(wanted).catch(() => fetchArt(DEFAULT_ART)).catch(() => null);
    if (wanted !== this.#url) return;
    if (!art) return void (this.#url = "");
    this.#frame.replaceChildren(art);
    // A picture with no moving parts is moved as a whole.
    this.#host.dataset.art = art.querySelector(".head, .mouth, .jaw") ? "rigged" : sprite ? "sprite" : "still";
  }

  /** @param {import("./types.js").TurnState | "resting"} state */
  setState(state) {
    this.#host.dataset.state = state;
  }

  /** @param {string} emotion */
  setEmotion(emotion) {
    this.#host.dataset.emotion = emotion;
  }

  /** @param {number} opening from 0 to 1 */
  setMouth(opening) {
    this.#host.style.setProperty("--mouth", opening.toFixed(2));
  }

  async keepBlinking() {
    for (;;) {
      await pause(BETWEEN_BLINKS_MS.least + Math.random() * BETWEEN_BLINKS_MS.spread);
      this.#host.toggleAttribute("data-blink", true);
      await pause(BLINK_MS);
      this.#host.toggleAttribute("data-blink", false);
    }
  }
}
