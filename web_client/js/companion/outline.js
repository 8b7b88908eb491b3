// The rectangles that the desktop window draws in and takes clicks in. Everywhere else, clicks reach what is behind it.

import { make } from "../ui/dom.js";

/** @import { Avatar } from "../avatar/avatar.js" */
/** @typedef {[x: number, y: number, width: number, height: number]} Box */

const CELLS = 56;
// The outline clips the drawing too, so it leaves room for a tilted head, a breath and a hop.
const TILTS_DEGREES = [-8, -4, 0, 4, 8];
const SPARE_CELLS = 2;
const FAINTEST = 8; // of 255
/** @type {Box[]} */
const WHOLE = [[0, 0, 1, 1]];

/**
 * With every part that can come and go.
 * @param {SVGSVGElement} svg
 */
async function rasterized(svg) {
  const copy = /** @type {SVGSVGElement} */ (svg.cloneNode(true));
  for (const part of copy.querySelectorAll("[display]")) part.removeAttribute("display");
  for (const side of ["width", "height"]) copy.setAttribute(side, String(CELLS));
  const image = Object.assign(make("img"), {
    src: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`,
  });
  await image.decode();
  return image;
}

/**
 * Where the art lies in the avatar's square, as fractions of it. The style sheets place it likewise.
 * @param {Avatar} avatar
 * @returns {Promise<(context: CanvasRenderingContext2D) => void>}
 */
async function painter({ art, model, host }) {
  if (art instanceof SVGSVGElement) {
    const image = await rasterized(art);
    return (context) => context.drawImage(image, 0, 0, 1, 1);
  }
  if (art instanceof HTMLImageElement && host.dataset.art === "sprite") {
    const longer = Math.max(art.naturalWidth, art.naturalHeight) / 0.86;
    const [width, height] = [art.naturalWidth / longer, art.naturalHeight / longer];
    return (context) => context.drawImage(art, (1 - width) / 2, 0.987 - height, width, height);
  }
  model?.render();
  return (context) =>
    model ? context.drawImage(model.canvas, 0, 0, 1, 1) : context.fill(new Path2D("M.02 .5a.48 .48 0 1 0 0-.001"));
}

/**
 * The character's shape, row by row, as fractions of its square.
 * @param {Avatar} avatar
 * @returns {Promise<Box[]>}
 */
export async function silhouette(avatar) {
  const paint = avatar.art && (await painter(avatar).catch(() => null));
  const context = Object.assign(make("canvas"), { width: CELLS, height: CELLS }).getContext("2d", {
    willReadFrequently: true,
  });
  if (!paint || !context) return WHOLE;
  for (const degrees of TILTS_DEGREES) {
    context.setTransform(new DOMMatrix().scale(CELLS).translate(0.5, 0.7).rotate(degrees).translate(-0.5, -0.7));
    paint(context);
  }
  const { data } = context.getImageData(0, 0, CELLS, CELLS);
  /** @type {Box[]} */
  const boxes = [];
  for (let y = 0; y < CELLS; y++) {
    const row = Array.from({ length: CELLS }, (_, x) => (data[4 * (y * CELLS + x) + 3] > FAINTEST ? "#" : " ")).join(
      "",
    );
    for (const { index, 0: run } of row.matchAll(/#+/g)) {
      const cells = [index - SPARE_CELLS, y - SPARE_CELLS, run.length + 2 * SPARE_CELLS, 1 + 2 * SPARE_CELLS];
      boxes.push(/** @type {Box} */ (cells.map((count) => count / CELLS)));
    }
  }
  // Art that is blank could otherwise be neither found nor given a right click.
  return boxes.length ? boxes : WHOLE;
}

/**
 * In the window's pixels. An element that is not shown gives none.
 * @param {Element} element
 * @param {Box[]} shape as fractions of the element
 * @param {number} margin in pixels
 * @returns {Box[]}
 */
export function place(element, shape = WHOLE, margin = 0) {
  const { left, top, width, height } = element.getBoundingClientRect();
  if (!width || !height) return [];
  return shape.map(([x, y, across, down]) => {
    const box = [
      left + x * width - margin,
      top + y * height - margin,
      across * width + 2 * margin,
      down * height + 2 * margin,
    ];
    return /** @type {Box} */ (box.map(Math.round));
  });
}
