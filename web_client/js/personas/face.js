// The editor's buttons that give a persona another face from a file.

import { Failure, personaPath, request } from "../api.js";
import { field, fileButton, hint, select } from "../controls.js";
import { make } from "../dom.js";
import { EMOTIONS } from "../life/emotions.js";

const PICTURES = ".svg,.png,.jpg,.jpeg,.webp,.gif,.avif";
const MAX_BYTES = 100_000_000;

/**
 * @param {string} id
 * @param {File} file
 * @param {string} emotion empty for the whole face
 */
export async function uploadFace(id, file, emotion) {
  // A browser shows a refusal that comes in mid-upload as a lost connection.
  if (file.size > MAX_BYTES) throw new Failure("face_too_large");
  return request("PUT", `${personaPath(id)}/face${emotion && `?emotion=${emotion}`}`, file);
}

/** @param {(file: File, emotion: string) => unknown} onPick */
export function faceTools(onPick) {
  const emotion = select(EMOTIONS.map((each) => [each, `emotion.${each}`]));
  const whole = fileButton("face.choose", `${PICTURES},.vrm,.charx,.json`, ([file]) => onPick(file, ""));
  const sprite = fileButton("face.chooseSprite", PICTURES, ([file]) => onPick(file, emotion.value));
  return [make("div", "row wrap", whole), hint("face.hint"), make("div", "row wrap bottom", field("face.emotion", emotion), sprite)];
}
