// The map: its sky, its places, and the residents on it.

import { t } from "../i18n.js";
import { byId, make } from "../ui/dom.js";
import { along, Island } from "./geography.js";
import { capitalize, face, redraw, spoken } from "./parts.js";
import { drawScenery, pin } from "./scenery.js";

/** @import { Persona, Point, Resident, Town } from "./types.js" */

const APART = 74; // map units, between residents at one place
const ROOM_ABOVE = 300; // that a bubble needs
const EVENT_LASTS_MS = 60 * 60_000;

/** @param {number} hour */
const lightAt = (hour) => (hour < 5.5 || hour >= 20.5 ? "night" : hour < 7 ? "dawn" : hour >= 18.5 ? "dusk" : "day");

export class TownMap {
  #scene = byId("scene");
  /** @type {Island | null} */
  #island = null;
  /** @type {Map<string, ReturnType<typeof face> & {token: HTMLElement, button: HTMLElement}>} */
  #tokens = new Map();
  #choose;

  /** @param {(id: string) => void} choose called with a resident that is pressed */
  constructor(choose) {
    this.#choose = choose;
  }

  /**
   * @param {Town} town
   * @param {Persona[]} personas
   */
  show(town, personas) {
    const { places, roads, buildings, time } = town;
    redraw(byId("land"), [places, roads, buildings], () => {
      const island = (this.#island = new Island(town));
      const { day, night } = drawScenery(island, buildings);
      this.#scene.style.setProperty("--ratio", String(island.box.width / island.box.height));
      this.#scene.style.setProperty("--units", String(island.box.width));
      byId("lights").replaceChildren(...night);
      byId("signs").replaceChildren(
        ...[...island.places.values()].map((place) =>
          pin(make("span", "pinned", capitalize(place.name.replace(/^the /, ""))), island, place),
        ),
      );
      return day;
    });
    this.#scene.dataset.sky = town.weather?.sky ?? "sunny";
    this.#scene.dataset.light = time ? lightAt(Number(time.slice(11, 13)) + Number(time.slice(14, 16)) / 60) : "day";
    this.#scene.dataset.running = String(town.settings.town === "on");

    for (const [id, { token }] of this.#tokens) {
      if (town.residents.some((resident) => resident.id === id)) continue;
      token.remove();
      this.#tokens.delete(id);
    }
    for (const resident of town.residents) {
      const { avatar, token, button } = this.#tokens.get(resident.id) ?? this.#add(resident.id, personas);
      const summary = `${resident.name}${t("town.colon")}${whereabouts(town, resident)}`;
      Object.assign(button, { title: summary, ariaLabel: summary });
      token.classList.toggle("walking", Boolean(resident.walk));
      token.classList.toggle("asleep", resident.asleep);
      avatar.setListening(resident.asleep ? "dozing" : "off");
    }
  }

  /**
   * @param {Town} town
   * @param {number} now
   */
  move(town, now) {
    const island = this.#island;
    if (!island) return;
    const points = new Map(town.residents.map((resident) => [resident.id, position(island, town, resident, now)]));
    for (const [id, point] of points) {
      const token = this.#tokens.get(id)?.token;
      if (token && !pin(token, island, point).isConnected) byId("folk").append(token);
    }
    const lines = town.talks.map((talk) => spoken(talk, now).at(-1) ?? { speaker: talk.residents[0], text: "…" });
    const events = town.events.filter(({ time }) => now - Date.parse(time) < EVENT_LASTS_MS);
    redraw(
      byId("bubbles"),
      [lines, events, island.box, town.talks.map(({ residents }) => residents.map((id) => points.get(id)))],
      () => [
        ...events.flatMap(({ place, text }) => {
          const point = island.places.get(place);
          return point
            ? pin(Object.assign(make("span", "pinned happening", "!"), { title: text }), island, {
                x: point.x - 48,
                y: point.y - 70,
              })
            : [];
        }),
        ...lines.flatMap(({ speaker, text }) => {
          const point = points.get(speaker);
          return point
            ? pin(
                make(
                  "div",
                  point.y - island.box.y < ROOM_ABOVE ? "pinned bubble below" : "pinned bubble",
                  make("p", "", text),
                ),
                island,
                point,
              )
            : [];
        }),
      ],
    );
  }

  /** @param {string | null} chosen */
  mark(chosen) {
    for (const [id, { token }] of this.#tokens) token.classList.toggle("chosen", id === chosen);
  }

  /**
   * @param {string} id
   * @param {Persona[]} personas
   */
  #add(id, personas) {
    const made = face(personas.find((persona) => persona.id === id));
    const button = Object.assign(make("button", "", made.element), { onclick: () => this.#choose(id) });
    const entry = { ...made, button, token: make("div", "pinned token", button) };
    this.#tokens.set(id, entry);
    return entry;
  }
}

/**
 * @param {Town} town
 * @param {Resident} resident
 */
export function whereabouts(town, { walk, doing, place }) {
  const where = town.places.find(({ id }) => id === (walk?.path.at(-1) ?? place))?.name ?? "";
  return walk ? t("town.walking", { place: where }) : t("town.doingAt", { doing, place: where });
}

/**
 * Those at one place stand in a row, and one alone stands aside so as not to hide it.
 * @param {Island} island
 * @param {Town} town
 * @param {Resident} resident
 * @param {number} now
 * @returns {Point}
 */
function position(island, town, resident, now) {
  const { walk, place } = resident;
  const way = walk ? island.way(walk.path) : [];
  if (walk && way.length) {
    const [start, end] = [Date.parse(walk.start), Date.parse(walk.end)];
    return along(way, Math.max(0, (now - start) / (end - start || 1)));
  }
  const here = town.residents.filter((other) => other.place === place && !other.walk);
  const { x, y } = island.places.get(place) ?? island.centre;
  return { x: x + (here.length > 1 ? here.indexOf(resident) - (here.length - 1) / 2 : 0.75) * APART, y: y + 4 };
}
