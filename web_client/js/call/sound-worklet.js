// The audio thread of a call over a WebSocket. It posts the microphone's frames, and plays those that it is posted.

const { AudioWorkletProcessor, registerProcessor, sampleRate } = /** @type {any} */ (globalThis);

const UP_RATE = 16_000;
const UP_FRAME = 320;
const DOWN_RATE = 48_000;
const FULL_SCALE = 32_767;
// Held back before playing starts, against jitter. It grows each time that the sound runs dry in mid-word.
const LEAST_RESERVE = 0.06 * DOWN_RATE;
const MOST_RESERVE = 0.24 * DOWN_RATE;
const RESERVE_STEP = 0.02 * DOWN_RATE;
// Cutting the sound off at once would click.
const DECAY = 0.98;

/** @param {Int16Array} frame */
const isSilent = (frame) => frame.every((sample) => sample === 0);

class CallSound extends AudioWorkletProcessor {
  #captured = new Int16Array(UP_FRAME);
  #filled = 0;
  #phase = 0;
  #lastInput = 0;

  /** @type {Int16Array[]} */
  #frames = [];
  #waiting = 0; // samples in `#frames`
  #position = 0; // in the first of them
  #reserve = LEAST_RESERVE;
  #playing = false;
  #level = 0;

  constructor() {
    super();
    this.port.onmessage = (/** @type {MessageEvent<ArrayBuffer | null>} */ { data }) =>
      data ? this.#queue(new Int16Array(data)) : this.#drop();
  }

  /**
   * @param {Float32Array[][]} inputs
   * @param {Float32Array[][]} outputs
   */
  process([[input]], [[output]]) {
    for (let index = 0; index < output.length; index++) {
      this.#capture(input?.[index] ?? 0);
      output[index] = this.#level = this.#next() ?? this.#level * DECAY;
    }
    return true;
  }

  /** @param {number} sample */
  #capture(sample) {
    for (; this.#phase < 1; this.#phase += sampleRate / UP_RATE) {
      const between = this.#lastInput + (sample - this.#lastInput) * this.#phase;
      this.#captured[this.#filled++] = Math.max(-1, Math.min(1, between)) * FULL_SCALE;
      if (this.#filled < UP_FRAME) continue;
      this.port.postMessage(this.#captured.buffer);
      this.#filled = 0;
    }
    this.#phase -= 1;
    this.#lastInput = sample;
  }

  /** @param {Int16Array} frame */
  #queue(frame) {
    // Sound that has fallen behind catches up in the pauses.
    if (this.#waiting > 2 * this.#reserve && isSilent(frame)) return;
    this.#frames.push(frame);
    this.#waiting += frame.length;
    this.#playing ||= this.#waiting >= this.#reserve;
  }

  #drop() {
    this.#frames = [];
    this.#waiting = this.#position = 0;
    this.#playing = false;
  }

  #next() {
    if (!this.#playing) return null;
    const [frame, following] = this.#frames;
    const whole = Math.floor(this.#position);
    const after = frame[whole + 1] ?? following?.[0] ?? frame[whole];
    const sample = frame[whole] + (after - frame[whole]) * (this.#position - whole);
    this.#position += DOWN_RATE / sampleRate;
    if (this.#position >= frame.length) {
      this.#position -= frame.length;
      this.#waiting -= frame.length;
      this.#frames.shift();
      this.#playing = this.#frames.length > 0;
      if (!this.#playing && !isSilent(frame)) this.#reserve = Math.min(MOST_RESERVE, this.#reserve + RESERVE_STEP);
    }
    return sample / FULL_SCALE;
  }
}

registerProcessor("call-sound", CallSound);

export {};
