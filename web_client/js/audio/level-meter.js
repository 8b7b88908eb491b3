// How loud a track is at this moment.

/** @type {AudioContext | undefined} */
let context;
let watched = 0;
let wanted = true;

// A running context keeps the sound card awake.
const runIfNeeded = () => void (watched && wanted ? context?.resume() : context?.suspend());

/** @param {boolean} read whether any level is being read; while none is, they cost nothing */
export function wantLevels(read) {
  wanted = read;
  runIfNeeded();
}

export class LevelMeter {
  /** @type {{source: MediaStreamAudioSourceNode, analyser: AnalyserNode} | null} */
  #nodes = null;
  #samples = new Float32Array(1024);
  #floor;
  #ceiling;

  /**
   * @param {number} floor the dBFS that reads as 0
   * @param {number} ceiling the dBFS that reads as 1
   */
  constructor(floor, ceiling) {
    this.#floor = floor;
    this.#ceiling = ceiling;
  }

  /** @param {MediaStreamTrack | null} track */
  watch(track) {
    if (this.#nodes) watched -= 1;
    this.#nodes?.source.disconnect();
    this.#nodes = null;
    if (track) {
      context ??= new AudioContext();
      const source = context.createMediaStreamSource(new MediaStream([track]));
      const analyser = new AnalyserNode(context, { fftSize: this.#samples.length });
      source.connect(analyser);
      this.#nodes = { source, analyser };
      watched += 1;
    }
    runIfNeeded();
  }

  /** From 0 to 1. */
  read() {
    if (!this.#nodes) return 0;
    this.#nodes.analyser.getFloatTimeDomainData(this.#samples);
    const power = this.#samples.reduce((sum, sample) => sum + sample * sample, 0) / this.#samples.length;
    return Math.min(1, Math.max(0, (10 * Math.log10(power) - this.#floor) / (this.#ceiling - this.#floor)));
  }
}
