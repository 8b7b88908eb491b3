// Drawing the island. What moves is in elements of its own, so that the picture is painted once.

import { make } from "../ui/dom.js";
import { along, between, distance, seededRandom, toward } from "./geography.js";

/** @import { Island } from "./geography.js" */
/** @import { Goods, Place, Point } from "./types.js" */
/** @typedef {Point & {art: string, size?: number}} Prop */

const KINDS = "house inn shop bakery cafe mill lighthouse harbour market square field garden woods beach meadow".split(
  " ",
);
const WILD = "tree tree tree pine pine orchard bush bush tuft tuft tuft flowers flowers sheep".split(" ");
const TRIES = 1500;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Node} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @type {(prop: Prop, part?: string, more?: string) => SVGElement} */
const use = ({ art, x, y, size = 1 }, part = "", more = "") =>
  shape("use", {
    href: `/static/art/town.svg#${art}${part}`,
    transform: `translate(${x} ${y}) scale(${size}) ${more}`,
  });

/** @param {Point[]} points */
function rounded(points) {
  const middle = (/** @type {number} */ index) => between(points[index], points[(index + 1) % points.length], 0.5);
  const start = middle(points.length - 1);
  return `M${start.x} ${start.y}${points.map(({ x, y }, index) => `Q${x} ${y} ${middle(index).x} ${middle(index).y}`).join("")}z`;
}

/** @param {Place} place */
function artOf({ kind, outdoors, uses }) {
  if (kind === "house" && uses.includes("lodging")) return "inn";
  return KINDS.includes(kind) ? kind : outdoors ? "meadow" : "house";
}

/**
 * Put an element at a point. The style sheet turns these shares of the map's width into lengths.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Island} island
 * @param {Point} point
 */
export function pin(element, { box }, { x, y }) {
  element.style.setProperty("--x", (((x - box.x) / box.width) * 100).toFixed(2));
  element.style.setProperty("--y", (((y - box.y) / box.width) * 100).toFixed(2));
  return element;
}

/**
 * What the residents have built stands by the roads.
 * @param {Island} island
 * @param {Goods[]} buildings
 * @returns {Prop[]}
 */
function built(island, buildings) {
  const verges = island.roads.flatMap((road) =>
    [0.5, 0.35, 0.65].flatMap((share) =>
      [0, 1, 2, 3].map((side) => toward(along(road, share), (side * Math.PI) / 2, 27)),
    ),
  );
  /** @type {Prop[]} */
  const props = [];
  const free = verges.filter((point) => island.isClear(point, 20) && island.inland(point) > 20);
  for (const { id, amount } of buildings) {
    const roll = seededRandom(id);
    for (let tries = 0, left = amount; left && free.length && tries < 40; tries++) {
      const point = free[Math.floor(roll() * free.length)];
      if (props.some((each) => distance(each, point) < 40)) continue;
      props.push({ ...point, art: id.replace(" ", "-") });
      left--;
    }
  }
  return props;
}

/**
 * @param {Island} island
 * @returns {Prop[]}
 */
function wild(island) {
  const { box } = island;
  const roll = seededRandom("wild");
  /** @type {Prop[]} */
  const props = [];
  for (let tries = 0; tries < TRIES; tries++) {
    const point = { x: box.x + roll() * box.width, y: box.y + roll() * box.height };
    const [art, size, inland] = [WILD[Math.floor(roll() * WILD.length)], 0.8 + roll() * 0.3, island.inland(point)];
    const room = (/** @type {number} */ least) => props.every((each) => distance(each, point) > least);
    if (inland > 48 && room(40) && island.isClear(point, 36)) props.push({ ...point, art, size });
    else if (inland < -60 && room(150)) props.push({ ...point, art: "wave", size });
  }
  return props;
}

/**
 * @param {Island} island
 * @param {Goods[]} buildings
 * @returns {{day: Element[], night: Element[]}} the layers below and above the dusk
 */
export function drawScenery(island, buildings) {
  const { box } = island;
  const places = [...island.places.values()].map((place) => ({ ...place, art: artOf(place) }));
  const of = (/** @type {string} */ art) => places.filter((place) => place.art === art);
  /** @type {(name: string, ...children: Node[]) => SVGElement} */
  const layer = (name, ...children) =>
    shape("svg", { class: name, viewBox: `${box.x} ${box.y} ${box.width} ${box.height}` }, ...children);
  /** @type {(name: string, point: Point, ...children: Node[]) => HTMLElement} */
  const moving = (name, point, ...children) => pin(make("div", `pinned ${name}`, ...children), island, point);

  const shore = island.shore(0);
  const piers = of("harbour").map((place) => {
    const edge = shore.reduce((best, point) => (distance(point, place) < distance(best, place) ? point : best));
    const angle = Math.atan2(edge.y - place.y, edge.x - place.x);
    return { ...toward(edge, angle, -35), angle, art: "pier" };
  });
  const boards = places
    .filter(({ uses }) => uses.includes("board"))
    .map(({ x, y }) => ({ x: x - 62, y: y - 30, art: "board" }));
  const made = built(island, buildings);
  const props = [
    ...places,
    ...boards,
    ...made,
    ...piers.map((pier) => ({ ...toward(toward(pier, pier.angle, 112), pier.angle + Math.PI / 2, 58), art: "boat" })),
    ...wild(island).filter(
      (each) => made.every((other) => distance(each, other) > 36) && piers.every((pier) => distance(each, pier) > 160),
    ),
  ].sort((a, b) => a.y - b.y);
  const roads = island.roads.map((road) => `M${road.map(({ x, y }) => `${x} ${y}`).join("L")}`).join("");

  const land = layer(
    "land",
    ...Object.entries({ deep: 44, shallows: 20, sand: 0, grass: -20 }).map(([name, out]) =>
      shape("path", { class: name, d: rounded(island.shore(out)) }),
    ),
    ...["verge", "road"].map((name) => shape("path", { class: name, d: roads })),
    shape("clipPath", { id: "dry" }, shape("path", { d: rounded(island.shore(-6)) })),
    shape("g", { "clip-path": "url(#dry)" }, ...of("beach").map((place) => use(place, "-sand"))),
    ...piers.map((pier) => use(pier, "", `rotate(${(pier.angle * 180) / Math.PI})`)),
    ...places.map((place) => use(place, "-ground")),
    ...props.flatMap((prop) => [use(prop), shape("g", { class: "panes" }, use(prop, "-panes"))]),
  );
  const sails = of("mill").map(({ x, y }) =>
    moving("sails", { x, y: y - 76 }, shape("svg", { viewBox: "-60 -60 120 120" }, use({ art: "sails", x: 0, y: 0 }))),
  );
  const lights = layer("lights", ...[...places, ...made].map((prop) => use(prop, "-panes")));
  return {
    day: [land, ...sails],
    night: [lights, ...of("lighthouse").map(({ x, y }) => moving("beam", { x, y: y - 106 }, make("i")))],
  };
}
