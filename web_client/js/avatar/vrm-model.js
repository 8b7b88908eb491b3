// A VRM model on a canvas. Importing this fetches the 3D libraries, so it is imported only when a model is chosen.

import * as lib from "../../vendor/vrm.min.js";
import { Failure } from "../api.js";
import { isVisible, make, pauseFor } from "../ui/dom.js";
import { goal, pose, REST } from "./vrm-pose.js";

/** @import { Look } from "./vrm-pose.js" */

// Breathing is slow enough to look smooth at a low rate, which is what it does nearly all day.
const FRAME_MS = { lively: 33, calm: 100 };
const EASE_S = 0.15;
const SETTLED = 0.005;
const FIELD_DEGREES = 18;
const MAX_PIXELS = 1200;
// The share of the way from the hips to the head at which the picture is cut.
const WAIST = 0.3;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {string} url */
async function download(url) {
  try {
    const response = await fetch(url);
    return response.ok ? await response.arrayBuffer() : new Failure("vrm", (await response.json()).detail);
  } catch {
    return new Failure("offline");
  }
}

/** @param {ArrayBuffer} data */
async function parse(data) {
  const loader = new lib.GLTFLoader();
  loader.register((/** @type {any} */ parser) => {
    // The usual loader would `fetch` each texture's blob, which the content security policy allows only to an image.
    parser.textureLoader = new lib.TextureLoader(parser.options.manager);
    return new lib.VRMLoaderPlugin(parser);
  });
  const { vrm } = (await loader.parseAsync(data, "")).userData;
  if (!vrm) throw new Failure("vrm");
  lib.VRMUtils.removeUnnecessaryVertices(vrm.scene);
  lib.VRMUtils.combineSkeletons(vrm.scene);
  lib.VRMUtils.rotateVRM0(vrm);
  // Bounds are those of the T-pose, so a posed part could be culled while in view.
  vrm.scene.traverse((/** @type {any} */ part) => (part.frustumCulled = false));
  // A mood can last for hours, and must not keep the mouth still for all that time.
  for (const expression of vrm.expressionManager?.expressions ?? []) expression.overrideMouth = "none";
  return vrm;
}

/**
 * Head to waist, whatever the model's height and proportions.
 * @param {any} vrm
 */
function cameraFor(vrm) {
  vrm.scene.updateMatrixWorld(true);
  const [head, hips] = ["head", "hips"].map((bone) =>
    vrm.humanoid.getRawBoneNode(bone).getWorldPosition(new lib.Vector3()),
  );
  const trunk = Math.abs(head.y - hips.y);
  // Capped, so that a staff or a pair of wings does not push the face out of the picture.
  const crown = Math.min(new lib.Box3().setFromObject(vrm.scene).max.y, head.y + 3 * trunk);
  const bottom = hips.y + WAIST * trunk;
  const height = 1.1 * (Math.max(crown, head.y + 0.3 * trunk) - bottom);
  const distance = height / 2 / Math.tan((FIELD_DEGREES * Math.PI) / 360);
  const camera = new lib.PerspectiveCamera(FIELD_DEGREES, 1, distance / 10, distance * 10);
  camera.position.set(head.x, bottom + height / 2, head.z + distance);
  return camera;
}

/**
 * @param {string} url
 * @param {HTMLElement} host an avatar's, whose attributes the model follows
 */
export async function loadModel(url, host) {
  const canvas = make("canvas");
  const context = canvas.getContext("webgl2", { alpha: true, antialias: true, powerPreference: "low-power" });
  if (!context) throw new Failure("no_webgl");
  try {
    const data = await download(url);
    if (data instanceof Failure) throw data;
    return new Model(await parse(data), new lib.WebGLRenderer({ canvas, context, alpha: true }), host);
  } catch (error) {
    context.getExtension("WEBGL_lose_context")?.loseContext();
    throw error;
  }
}

export class Model {
  /** @type {HTMLCanvasElement} */
  canvas;
  vrm;
  #scene = new lib.Scene();
  #weights = { ...REST };
  #drawn = "";
  #disposed = false;
  #camera;
  #renderer;
  #host;

  /**
   * @param {any} vrm
   * @param {any} renderer
   * @param {HTMLElement} host
   */
  constructor(vrm, renderer, host) {
    this.vrm = vrm;
    this.#renderer = renderer;
    this.#host = host;
    this.canvas = renderer.domElement;
    this.canvas.addEventListener("webglcontextrestored", () => (this.#drawn = ""));
    this.#camera = cameraFor(vrm);
    const sun = new lib.DirectionalLight(0xffffff, 2.2);
    sun.position.set(0.4, 0.6, 1);
    this.#scene.add(vrm.scene, sun, new lib.AmbientLight(0xffffff, 0.9));
    this.#apply(this.#look(), 0, 0);
    // Otherwise hair and sleeves would swing down from the T-pose.
    vrm.springBoneManager?.reset();
    void this.#animate();
  }

  /** The canvas can be copied from only in the task that called this. */
  render() {
    const side = Math.min(MAX_PIXELS, Math.round((this.#host.clientWidth || 300) * devicePixelRatio));
    if (side !== this.canvas.width || side !== this.canvas.height) this.#renderer.setSize(side, side, false);
    this.#renderer.render(this.#scene, this.#camera);
  }

  dispose() {
    this.#disposed = true;
    lib.VRMUtils.deepDispose(this.vrm.scene);
    this.#renderer.dispose();
    this.#renderer.forceContextLoss();
  }

  /** @returns {Look} */
  #look() {
    const { state, emotion, asleep, blink } = this.#host.dataset;
    const mouth = Number(this.#host.style.getPropertyValue("--mouth"));
    return {
      state,
      emotion,
      mouth,
      asleep: asleep !== undefined,
      blink: blink !== undefined && !reducedMotion.matches,
    };
  }

  async #animate() {
    let [before, lively] = [performance.now(), true];
    for (;;) {
      await pauseFor(this.#host, lively ? FRAME_MS.lively : FRAME_MS.calm);
      if (this.#disposed) return;
      const now = performance.now();
      // After a long gap, one long step would fling the hair about.
      const step = Math.min(now - before, FRAME_MS.calm) / 1000;
      before = now;
      lively = isVisible(this.canvas) && this.#advance(now / 1000, step);
    }
  }

  /**
   * @param {number} seconds
   * @param {number} step in seconds
   * @returns {boolean} whether anything quick is going on
   */
  #advance(seconds, step) {
    const [look, still] = [this.#look(), reducedMotion.matches];
    let easing = false;
    for (const [name, wanted] of Object.entries(goal(look))) {
      const gap = wanted - this.#weights[name];
      const jump = still || Math.abs(gap) < SETTLED;
      this.#weights[name] = jump ? wanted : wanted - gap * Math.exp(-step / EASE_S);
      easing ||= !jump;
    }
    const scene = still ? JSON.stringify([look, this.#host.clientWidth]) : "";
    if (!still || scene !== this.#drawn) {
      this.#apply(look, still ? 0 : seconds, still ? 0 : step);
      this.render();
    }
    this.#drawn = scene;
    return easing || look.blink || look.state === "speaking";
  }

  /**
   * @param {Look} look
   * @param {number} seconds
   * @param {number} step
   */
  #apply(look, seconds, step) {
    const { expressions, bones } = pose(this.#weights, look, seconds);
    const { expressionManager, humanoid, meta } = this.vrm;
    for (const [name, weight] of Object.entries(expressions)) expressionManager?.setValue(name, weight);
    // VRM 0.x has no preset for it, and VRoid Studio gives it this name.
    expressionManager?.setValue("Surprised", this.#weights.surprised);
    // A VRM 0.x model faces the other way.
    const flip = meta.metaVersion === "0" ? -1 : 1;
    for (const [name, [x, y, z]] of Object.entries(bones))
      humanoid.getNormalizedBoneNode(name)?.rotation.set(flip * x, y, flip * z);
    this.vrm.update(step);
  }
}
