// What a VRM model's face and bones should be doing. Angles are in radians, about VRM 1.0's axes.

/** @typedef {{state?: string, emotion?: string, asleep: boolean, blink: boolean, mouth: number}} Look */
/** @typedef {Record<string, number>} Weights */

const BREATH_S = 4.4;
const NOD_S = 2.6;
/** @type {Record<string, Weights>} */
const EMOTIONS = {
  happy: { happy: 0.7 },
  excited: { happy: 0.4, surprised: 0.6 },
  sad: { sad: 0.9, pitch: 0.12 },
  angry: { angry: 0.9, pitch: 0.07 },
  surprised: { surprised: 1, pitch: -0.07 },
  tired: { relaxed: 0.3, lids: 0.45, pitch: 0.14 },
  hungry: { sad: 0.4 },
};
/** @type {Record<string, Weights>} */
const STATES = { listening: { roll: 0.11 }, thinking: { roll: -0.07, yaw: 0.14, pitch: -0.08 } };
const ASLEEP = { lids: 1, pitch: 0.22, roll: 0.08 };
const EXPRESSIONS = ["happy", "sad", "angry", "surprised", "relaxed"];
export const REST = Object.fromEntries([...EXPRESSIONS, "lids", "pitch", "yaw", "roll"].map((name) => [name, 0]));

/**
 * The weights to ease towards.
 * @param {Look} look
 * @returns {Weights}
 */
export function goal({ state = "", emotion = "", asleep }) {
  const weights = { ...REST };
  for (const part of asleep ? [ASLEEP] : [EMOTIONS[emotion], STATES[state]]) {
    for (const [name, value] of Object.entries(part ?? {})) weights[name] += value;
  }
  // An expression often opens the mouth itself, and speech reads as speech only if it shuts between syllables.
  if (state === "speaking") for (const name of EXPRESSIONS) weights[name] *= 0.5;
  return weights;
}

/**
 * @param {Weights} weights
 * @param {Look} look
 * @param {number} seconds the clock of breath and nod; at 0 they are at rest
 */
export function pose(weights, { state, blink, mouth }, seconds) {
  const breath = Math.sin((2 * Math.PI * seconds) / BREATH_S);
  const nod = state === "speaking" ? 0.03 * Math.sin((2 * Math.PI * seconds) / NOD_S) : 0;
  const arm = 1.25 - 0.015 * breath;
  const { pitch, yaw, roll, lids, happy } = weights;
  return {
    // A smile narrows the eyes already, and a whole blink on top of it would push the lids through the face.
    expressions: {
      ...Object.fromEntries(EXPRESSIONS.map((name) => [name, weights[name]])),
      aa: mouth,
      blink: Math.max(lids, blink ? 1 - happy : 0),
    },
    bones: {
      spine: [-0.018 * breath, 0, 0],
      head: [pitch + 0.012 * breath + nod / 2, yaw, roll + nod],
      leftUpperArm: [0, 0, -arm],
      rightUpperArm: [0, 0, arm],
      leftLowerArm: [0, -0.2, 0],
      rightLowerArm: [0, 0.2, 0],
    },
  };
}
