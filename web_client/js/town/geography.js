// Where things are on the map, in its own units. Any set of places becomes an island. No DOM.

/** @import { Place, Point, Town } from "./types.js" */

// The town file's 100 by 100, seen from a little above.
const SCALE = { x: 10.5, y: 9 };
const COASTAL = ["harbour", "beach", "lighthouse"];
const LAND_AROUND = { inland: 135, coastal: 64, road: 45 };
const RAYS = 72;
const SEA = 55;
const BEND = 0.09; // of a road's length
const ROAD_STEPS = 12;

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** @type {(a: Point, b: Point, share: number) => Point} */
export const between = (a, b, share) => ({ x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share });

/** @type {(from: Point, angle: number, length: number) => Point} */
export const toward = (from, angle, length) => ({
  x: from.x + Math.cos(angle) * length,
  y: from.y + Math.sin(angle) * length,
});

/**
 * Numbers from 0 to 1, the same for the same text, so that the scenery stays where it is.
 * @param {string} text
 */
export function seededRandom(text) {
  let state = [...text].reduce((sum, each) => (sum * 31 + (each.codePointAt(0) ?? 0)) % 2147483646, 7) + 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/**
 * @param {Point[]} points
 * @param {number} share of their whole length
 */
export function along(points, share) {
  const legs = points.slice(1).map((point, index) => distance(points[index], point));
  let left = share * legs.reduce((sum, leg) => sum + leg, 0);
  for (const [index, leg] of legs.entries()) {
    if (left < leg) return between(points[index], points[index + 1], left / leg);
    left -= leg;
  }
  return points[points.length - 1];
}

export class Island {
  /** @param {Pick<Town, "places" | "roads">} town */
  constructor({ places, roads }) {
    /** @type {Map<string, Place>} */
    this.places = new Map(places.map((place) => [place.id, { ...place, x: place.x * SCALE.x, y: place.y * SCALE.y }]));
    this.roads = roads.map((ends) => this.way(ends));
    const all = [...this.places.values()];
    this.centre = {
      x: all.reduce((sum, { x }) => sum + x, 0) / all.length,
      y: all.reduce((sum, { y }) => sum + y, 0) / all.length,
    };
    this.radii = this.#survey(all);
    const shore = this.shore(0);
    const xs = shore.map(({ x }) => x);
    // Room for what stands tall, and for a pier.
    const ys = [...shore.map(({ y }) => y), ...all.map(({ y }) => y - 100), ...all.map(({ y }) => y + 110)];
    const [x, y] = [Math.min(...xs) - SEA, Math.min(...ys) - SEA];
    this.box = { x, y, width: Math.max(...xs) + SEA - x, height: Math.max(...ys) + SEA - y };
  }

  /**
   * The points of a walk through these places. A road bends the same way from either end.
   * @param {string[]} ids
   * @returns {Point[]}
   */
  way(ids) {
    const stops = ids.flatMap((id) => this.places.get(id) ?? []);
    const legs = stops.slice(1).flatMap((to, index) => {
      const from = stops[index];
      const side = (seededRandom([from.id, to.id].sort().join())() < 0.5 ? -1 : 1) * (from.id < to.id ? 1 : -1);
      const across = Math.atan2(to.y - from.y, to.x - from.x) + (side * Math.PI) / 2;
      return Array.from({ length: ROAD_STEPS }, (_, step) => {
        const share = (step + 1) / ROAD_STEPS;
        return toward(between(from, to, share), across, Math.sin(share * Math.PI) * BEND * distance(from, to));
      });
    });
    return [...stops.slice(0, 1), ...legs];
  }

  /** @param {number} out how far beyond the water's edge */
  shore(out) {
    return this.radii.map((radius, ray) => toward(this.centre, (ray / RAYS) * 2 * Math.PI, radius + out));
  }

  /**
   * How far a point is from the water, and below zero at sea.
   * @param {Point} point
   */
  inland(point) {
    const turn = Math.atan2(point.y - this.centre.y, point.x - this.centre.x) / (2 * Math.PI);
    return this.radii[Math.round((turn + 1) * RAYS) % RAYS] - distance(point, this.centre);
  }

  /**
   * Whether something could stand here without hiding a place or a road.
   * @param {Point} point
   */
  isClear(point, fromRoad = 30) {
    const hides = (/** @type {Place} */ { x, y }) =>
      Math.abs(point.x - x) < 95 && point.y > y - 120 && point.y < y + 88;
    return (
      ![...this.places.values()].some(hides) &&
      this.roads.every((road) => road.every((each) => distance(each, point) > fromRoad))
    );
  }

  /**
   * How far the land reaches in each direction from the centre.
   * @param {Place[]} places
   */
  #survey(places) {
    const discs = [
      ...places.map(({ x, y, kind }) =>
        COASTAL.includes(kind) ? { x, y, size: LAND_AROUND.coastal } : { x, y: y - 20, size: LAND_AROUND.inland },
      ),
      ...this.roads.flat().map(({ x, y }) => ({ x, y, size: LAND_AROUND.road })),
    ];
    const reach = Array.from({ length: RAYS }, (_, ray) => {
      const { x: cos, y: sin } = toward({ x: 0, y: 0 }, (ray / RAYS) * 2 * Math.PI, 1);
      return discs.reduce((most, { x, y, size }) => {
        const [dx, dy] = [x - this.centre.x, y - this.centre.y];
        const aside = dx * sin - dy * cos;
        return Math.abs(aside) < size ? Math.max(most, dx * cos + dy * sin + Math.sqrt(size ** 2 - aside ** 2)) : most;
      }, LAND_AROUND.inland);
    });
    // Each pass fills the narrow inlets a little, and takes no land away.
    let radii = reach;
    for (let pass = 0; pass < 6; pass++)
      radii = radii.map((own, ray, all) =>
        Math.max(reach[ray], (all[(ray + 1) % RAYS] + own + all[(ray + RAYS - 1) % RAYS]) / 3),
      );
    return radii;
  }
}
