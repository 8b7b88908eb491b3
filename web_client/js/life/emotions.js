export const EMOTIONS = /** @type {const} */ (["calm", "happy", "excited", "sad", "angry", "surprised", "tired", "hungry"]);
