// What the town page's parts share: its clock, faces, names, and redrawing only what has changed.

import { Avatar } from "../avatar/avatar.js";
import { formatNumber, locale, t } from "../i18n.js";
import { refill } from "../ui/controls.js";
import { make } from "../ui/dom.js";

/** @import { Persona, Talk, Town } from "./types.js" */

const TICK_MS = 5 * 60_000;

/** The town moves in ticks of five minutes. This runs on between them, and waits at the next one. */
export class Clock {
  #tick = NaN;
  #past = 0;
  #since = 0;
  #speed = 0;

  /** @param {Town} town */
  follow(town) {
    const [tick, speed] = [Date.parse(town.time ?? ""), town.settings.town === "on" ? town.speed : 0];
    // In real time the ticks fall on the wall clock's five minutes.
    const begun = speed === 1 ? Date.now() % TICK_MS : 0;
    this.#past = tick === this.#tick ? Math.max(this.now() - tick, speed === this.#speed ? 0 : begun) : begun;
    [this.#tick, this.#speed, this.#since] = [tick, speed, performance.now()];
  }

  /** In milliseconds, like `Date.now`. */
  now() {
    return this.#tick + Math.min(TICK_MS - 1, this.#past + (performance.now() - this.#since) * this.#speed);
  }
}

/**
 * The town's own hours and minutes, whatever the browser's zone.
 * @param {string} time
 */
export const clockTime = (time) => time.slice(11, 16);

/** @type {(talk: Talk, now: number) => Talk["lines"]} */
export const spoken = (talk, now) => talk.lines.filter((line) => Date.parse(line.time) <= now);

/** @type {(town: Town, id: string | null) => string} */
export const nameOf = (town, id) =>
  [...town.residents, ...town.places].find((each) => each.id === id)?.name ?? id ?? "";

/** @param {string} text */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} count */
export const inCredits = (count) => t(count === 1 ? "town.credit" : "town.credits", { count: formatNumber(count) });

/** @param {Persona | undefined} persona */
export function face(persona) {
  const avatar = new Avatar(make("span"));
  avatar.sign.remove();
  avatar.setState("idle");
  void avatar.load({ url: persona?.avatar ?? null, sprite: false });
  return { avatar, element: make("span", "face", avatar.host) };
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Rebuild only if `data` has changed, so that a reader keeps their place and their selection.
 * @param {HTMLElement} element
 * @param {unknown} data
 * @param {() => Node[]} build
 */
export function redraw(element, data, build) {
  const key = JSON.stringify([locale(), data]);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  refill(element, build());
}
