// The microphone's sound for a WebSocket, read from its track. That needs no audio context, which is costly to keep
// running. Only Chromium can do it.

const RATE = 16_000;
const FRAME = 320;
// The low-pass filter spans this many of the 16 kHz samples, and passes this share of their band.
const FILTER_SPAN = 16;
const PASSED = 0.875;
// In pieces of 10 ms, for when the page is busy.
const MOST_WAITING = 500;

/** @param {number} step how many of the microphone's samples make one that is sent */
function lowPass(step) {
  const taps = new Float32Array(2 * Math.ceil((FILTER_SPAN * step) / 2) + 1);
  const half = (taps.length - 1) / 2;
  for (let at = -half; at <= half; at++) {
    const angle = Math.PI * at * Math.min(1, PASSED / step) || Number.EPSILON;
    taps[at + half] = (Math.sin(angle) / angle) * (0.54 + 0.46 * Math.cos((Math.PI * at) / half));
  }
  const sum = taps.reduce((total, tap) => total + tap);
  return taps.map((tap) => tap / sum);
}

/**
 * @param {number} rate of the samples that it is given
 * @param {(frame: Int16Array<ArrayBuffer>) => void} onFrame takes 20 ms at 16 kHz
 * @returns {(samples: Float32Array) => void}
 */
export function downsampler(rate, onFrame) {
  const step = rate / RATE;
  const taps = lowPass(step);
  let [held, position, frame, filled] = [new Float32Array(0), 0, new Int16Array(FRAME), 0];
  /** @param {number} start */
  function filtered(start) {
    let sum = 0;
    for (let at = 0; at < taps.length; at++) sum += taps[at] * held[start + at];
    return sum;
  }
  return (samples) => {
    const rest = held.subarray(Math.floor(position));
    position %= 1;
    held = new Float32Array(rest.length + samples.length);
    held.set(rest);
    held.set(samples, rest.length);
    for (; position + taps.length + 1 < held.length; position += step) {
      const [whole, part] = [Math.floor(position), position % 1];
      const sample = filtered(whole) * (1 - part) + (part && filtered(whole + 1) * part);
      frame[filled++] = Math.max(-1, Math.min(1, sample)) * 32_767;
      if (filled < FRAME) continue;
      onFrame(frame);
      [frame, filled] = [new Int16Array(FRAME), 0];
    }
  };
}

export const canReadTracks = () => "MediaStreamTrackProcessor" in window;

/**
 * @param {MediaStreamTrack} track
 * @param {(frame: Int16Array<ArrayBuffer>) => void} onFrame
 * @param {() => Promise<unknown> | undefined} patience awaited between pieces, which pile up meanwhile
 * @returns {() => void} stops it
 */
export function readTrack(track, onFrame, patience) {
  const { MediaStreamTrackProcessor } = /** @type {any} */ (window);
  /** @type {ReadableStreamDefaultReader<AudioData>} */
  const reader = new MediaStreamTrackProcessor({ track, maxBufferSize: MOST_WAITING }).readable.getReader();
  void (async () => {
    let [rate, take] = [RATE, downsampler(RATE, onFrame)];
    for (let piece; (piece = (await reader.read()).value); piece.close()) {
      if (piece.sampleRate !== rate) take = downsampler((rate = piece.sampleRate), onFrame);
      const samples = new Float32Array(piece.numberOfFrames);
      piece.copyTo(samples, { planeIndex: 0, format: "f32-planar" });
      take(samples);
      await patience();
    }
  })();
  return () => void reader.cancel();
}
