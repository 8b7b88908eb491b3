// Getting hold of a screen, a camera or a picture, and making a frame of it.

import { Failure } from "../api.js";
import { make } from "../ui/dom.js";

/** @import { Source } from "./link.js" */
/**
 * @typedef {object} Capture
 * @property {Source} source
 * @property {HTMLVideoElement | HTMLCanvasElement} view what a frame is drawn from, and what the user sees of it
 * @property {MediaStreamTrack} [track]
 */

// Text on a full screen is still legible at this size.
const LONGEST_SIDE_PX = 1600;
// The server's limit.
const MOST_CHARACTERS = 960_000;
const MOST_PICTURE_BYTES = 50_000_000;
const PICTURE = /\.(a?png|jpe?g|jfif|webp|gif|avif|bmp|hei[cf])$/i;
// A PNG's chunk with a card in it, or the name that a CHARX behind a JPEG holds.
const CARD_MARK = /tEXt(chara|ccv3)\0|card\.json/i;

/**
 * @param {CanvasImageSource} image
 * @param {number} width
 * @param {number} height
 * @param {number} longest
 */
function scaled(image, width, height, longest) {
  const scale = Math.min(1, longest / Math.max(width, height));
  const canvas = make("canvas");
  [canvas.width, canvas.height] = [width, height].map((side) => Math.max(1, Math.round(side * scale)));
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  // A JPEG would have black where a picture is transparent, and so lose black writing.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/**
 * A JPEG in base64, or null if there is nothing to see yet. A hidden page's `toBlob` would take a second or more.
 * @param {Capture} capture
 */
export function frameOf({ view }) {
  const [width, height] = "videoWidth" in view ? [view.videoWidth, view.videoHeight] : [view.width, view.height];
  if (!width || !height) return null;
  for (let longest = LONGEST_SIDE_PX; ; longest *= 0.75) {
    const jpeg = scaled(view, width, height, longest).toDataURL("image/jpeg", 0.85).split(",")[1];
    if (jpeg.length <= MOST_CHARACTERS) return jpeg;
  }
}

/**
 * @param {Source} source
 * @param {MediaStream} stream
 * @returns {Capture}
 */
function playing(source, stream) {
  const view = Object.assign(make("video"), { srcObject: stream, muted: true, playsInline: true });
  // A video pauses when it is moved in the page, and a paused one would give an old frame.
  view.onpause = () => void (stream.active && view.play().catch(() => {}));
  view.play().catch(() => {});
  return { source, view, track: stream.getVideoTracks()[0] };
}

/** The browser lets the user choose a screen, a window or a tab. */
export async function captureScreen() {
  const stream = await navigator.mediaDevices.getDisplayMedia({ video: { frameRate: 5 }, audio: false });
  const surface = stream.getVideoTracks()[0].getSettings().displaySurface;
  return playing(surface === "window" || surface === "browser" ? "window" : "screen", stream);
}

/** @param {"user" | "environment"} facingMode */
export async function captureCamera(facingMode) {
  return playing("camera", await navigator.mediaDevices.getUserMedia({ video: { facingMode, width: 1280 } }));
}

/**
 * Only its pixels are kept, so a photo's place and time stay in the browser.
 * @param {Blob} file
 * @returns {Promise<Capture>}
 */
export async function capturePicture(file) {
  if (file.size > MOST_PICTURE_BYTES) throw new Failure("picture_too_large");
  const bitmap = await createImageBitmap(file).catch(() => Promise.reject(new Failure("picture_unreadable")));
  const view = scaled(bitmap, bitmap.width, bitmap.height, LONGEST_SIDE_PX);
  bitmap.close();
  return { source: "picture", view };
}

/**
 * Whether it is a picture with no character card in it.
 * @param {File} file
 */
export async function isPlainPicture(file) {
  if (!file.type.startsWith("image/") && !PICTURE.test(file.name)) return false;
  // A larger file is left to the import, which takes cards of twice that size.
  return file.size <= MOST_PICTURE_BYTES && !CARD_MARK.test(new TextDecoder("latin1").decode(await file.arrayBuffer()));
}
