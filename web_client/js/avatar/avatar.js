// The character. Its art lives in a shadow root, so that its ids and classes cannot collide with the page's.

import { Failure } from "../api.js";
import { isVisible, make, pauseFor } from "../ui/dom.js";
import { safeSvg } from "./safe-svg.js";

/** @import { Model } from "./vrm-model.js" */
/** @typedef {{url: string | null, sprite: boolean, vrm?: string | null}} Face */

const DEFAULT_ART = "/static/art/default-avatar.svg";
const BLINK_MS = 120;
const BETWEEN_BLINKS_MS = { least: 2000, spread: 4000 };
// A breath's step times the picture's height, which keeps each step under a pixel.
const BREATH_STEP_MS_PX = 48_000;
const BREATH_STEP_MS = { least: 60, most: 300, still: 1000 };
const BREATH_MS = 4400; // as in css/avatar.css
// The desktop window is always in view, and each step redraws all of it. So while it waits, it rests between breaths.
const DESKTOP_REST_MS = 12_000;

/** @param {string} url */
async function fetchArt(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const drawing = response.headers.get("Content-Type")?.includes("svg") && safeSvg(await response.text());
  if (drawing) return drawing;
  const image = Object.assign(make("img"), { src: url, alt: "", part: "picture", draggable: false });
  await image.decode();
  return image;
}

/**
 * Fires `draw` when it has new art, and `model` when it is given another model or none.
 * Its host's data attributes hold its state, for the style sheets and for a model.
 */
export class Avatar extends EventTarget {
  /** @type {SVGSVGElement | HTMLImageElement | HTMLCanvasElement | null} */
  art = null;
  /** @type {Model | null} */
  model = null;
  /** @type {(failure: Failure) => void} */
  onFailure = () => {};
  host;
  /** Shows whether it is listening. */
  sign = make("span", "sign");
  #frame = make("div", "frame");
  /** @type {SVGSVGElement | HTMLImageElement | null} */
  #picture = null;
  #sprite = false;
  #url = "";
  /** @type {string | null} */
  #vrm = null;

  /** @param {HTMLElement} host */
  constructor(host) {
    super();
    this.host = host;
    this.#frame.hidden = true;
    const sheet = Object.assign(make("link"), {
      rel: "stylesheet",
      href: new URL("/static/css/avatar.css", location.href).href,
    });
    sheet.onload = () => (this.#frame.hidden = false);
    host.attachShadow({ mode: "open" }).append(sheet, this.#frame, this.sign);
  }

  /**
   * The picture stands in for a model that is loading or has failed, and the default face for an unreadable picture.
   * @param {Face} face
   */
  async load({ url, sprite, vrm = null }) {
    await Promise.all([this.#loadPicture(url ?? DEFAULT_ART, sprite), this.#loadModel(vrm)]);
  }

  /** @param {import("../types.js").TurnState | "resting"} state */
  setState(state) {
    this.host.dataset.state = state;
    this.#showSleep();
  }

  /** @param {string} listening `open`, `dozing`, `muted`, `held` or `off` */
  setListening(listening) {
    this.host.dataset.listening = listening;
    this.#showSleep();
  }

  /** @param {string} emotion */
  setEmotion(emotion) {
    this.host.dataset.emotion = emotion;
  }

  /** @param {number} opening from 0 to 1 */
  setMouth(opening) {
    const value = opening.toFixed(2);
    if (value !== this.host.style.getPropertyValue("--mouth")) this.host.style.setProperty("--mouth", value);
  }

  get asleep() {
    return this.host.hasAttribute("data-asleep");
  }

  /** @param {() => boolean} [wanted] */
  keepAlive(wanted = () => true) {
    void this.#keepBlinking(wanted);
    void this.#keepBreathing(wanted);
  }

  /**
   * Left to the browser, the breath would redraw the window sixty times a second, all day.
   * @param {() => boolean} wanted
   */
  async #keepBreathing(wanted) {
    while (wanted()) {
      const breath = isVisible(this.host) && this.art?.getAnimations().at(0);
      const { least, most, still } = BREATH_STEP_MS;
      const step = breath ? Math.max(least, Math.min(most, BREATH_STEP_MS_PX / this.host.clientHeight)) : still;
      const time = breath ? Number(breath.currentTime) + step : 0;
      if (breath) breath.currentTime = time;
      const breathedOut = breath && time % BREATH_MS < step;
      await pauseFor(this.host, breathedOut && this.#waitsOnDesktop ? DESKTOP_REST_MS : step);
    }
  }

  get #waitsOnDesktop() {
    const waiting = ["idle", "resting"].includes(this.host.dataset.state ?? "");
    return waiting && document.documentElement.dataset.view === "desktop";
  }

  /** @param {() => boolean} wanted */
  async #keepBlinking(wanted) {
    while (wanted()) {
      await pauseFor(this.host, BETWEEN_BLINKS_MS.least + Math.random() * BETWEEN_BLINKS_MS.spread);
      if (this.asleep) continue;
      this.host.toggleAttribute("data-blink", true);
      await pauseFor(this.host, BLINK_MS);
      this.host.toggleAttribute("data-blink", false);
    }
  }

  /** It opens its eyes to say something, such as a reminder, though it still waits for its name. */
  #showSleep() {
    const { listening, state } = this.host.dataset;
    this.host.toggleAttribute("data-asleep", listening === "dozing" && state !== "speaking" && state !== "thinking");
  }

  /**
   * @param {string} url
   * @param {boolean} sprite
   */
  async #loadPicture(url, sprite) {
    if (url === this.#url) return;
    this.#url = url;
    const picture = await fetchArt(url)
      .catch(() => fetchArt(DEFAULT_ART))
      .catch(() => null);
    if (url !== this.#url) return;
    if (!picture) return void (this.#url = "");
    [this.#picture, this.#sprite] = [picture, sprite];
    this.#draw();
  }

  /** @param {string | null} url */
  async #loadModel(url) {
    if (url === this.#vrm) return;
    this.#vrm = url;
    this.#use(null);
    this.dispatchEvent(new Event("model"));
    if (!url) return;
    try {
      const { loadModel } = await import("./vrm-model.js");
      const model = await loadModel(url, this.host);
      if (url !== this.#vrm) return model.dispose();
      this.#use(model);
    } catch (error) {
      if (url !== this.#vrm) return;
      const failure = error instanceof Failure ? error : new Failure("vrm", String(error));
      // So that the next `load` tries again.
      if (failure.code === "offline") this.#vrm = null;
      else this.onFailure(failure);
    }
  }

  /** @param {Model | null} model */
  #use(model) {
    this.model?.dispose();
    this.model = model;
    this.#draw();
  }

  #draw() {
    const art = this.model?.canvas ?? this.#picture;
    if (!art || art === this.art) return;
    this.#frame.replaceChildren((this.art = art));
    // A picture with no moving parts is moved as a whole.
    const picture = art.querySelector(".head, .mouth, .jaw") ? "rigged" : this.#sprite ? "sprite" : "still";
    this.host.dataset.art = this.model ? "model" : picture;
    this.dispatchEvent(new Event("draw"));
  }
}
