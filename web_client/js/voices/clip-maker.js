// A reference clip: recorded or picked, trimmed and transcribed by the server, then checked by the user.

import { Failure, request, requestAudio } from "../api.js";
import { setText } from "../i18n.js";
import { button, field, fileButton, hint, icon, textArea } from "../ui/controls.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { serverText } from "../ui/notices.js";

/** @typedef {import("../types.js").Schema["PreparedClip"]} Clip */
/** @typedef {{player: import("./player.js").Player, recorder: import("./recorder.js").Recorder}} AudioTools */

const ACCEPT = "audio/*,.wav,.mp3,.m4a,.ogg,.flac,.webm";

/** @param {Blob} source */
const prepare = (source) =>
  request("POST", "/api/voices/clips", {
    file: source,
    query: { filename: source instanceof File ? source.name : undefined },
  });

export class ClipMaker {
  transcript = textArea({ maxLength: 500, rows: 3 });
  /** @type {Clip | null} */
  clip = null;
  /** @type {Blob | null} */
  #source = null;
  /** @type {AbortController | null} */
  #recording = null;
  #uploads = 0;
  /** @type {Promise<unknown>} */
  #work = Promise.resolve();
  #audio;
  #outcome = new FormStatus();
  #record = button("clip.record", () => this.#toggleRecording(), { style: "primary", symbol: "mic" });
  #pick = fileButton("clip.pick", ACCEPT, ([file]) => this.take(file));
  #timer = Object.assign(make("span", "timer"), { role: "timer" });
  #meter = make("div", "meter", make("i"));
  #live = make("div", "row", this.#meter, this.#timer);
  #listen = button("clip.listen", () => this.#play(), { symbol: "play" });
  #length = make("span", "hint");
  #download = setText(make("a", "link"), "clip.download");
  #notes = make("div", "hint");
  #made = make("div", "stack", make("div", "row", this.#listen, this.#length, this.#download), this.#notes);
  #transcriptField = field("clip.transcript", this.transcript);
  element = make(
    "div",
    "stack",
    hint("clip.how"),
    setText(make("blockquote", "script"), "clip.script"),
    make("div", "row wrap", this.#record, this.#pick, this.#live),
    this.#outcome.line,
    this.#made,
    this.#transcriptField,
  );

  /** @param {AudioTools} audio */
  constructor(audio) {
    this.#audio = audio;
    this.reset();
    document.addEventListener(
      "close",
      ({ target }) => target instanceof Node && target.contains(this.element) && this.#recording?.abort(),
      true,
    );
  }

  reset() {
    this.#uploads += 1;
    this.clip = this.#source = null;
    this.transcript.value = "";
    this.#live.hidden = this.#made.hidden = this.#transcriptField.hidden = true;
    this.#outcome.clear();
    this.#showRecordButton();
  }

  /** For a clip that only the speech server has. */
  askForTranscript() {
    this.#transcriptField.hidden = false;
  }

  /**
   * A failure leaves the clip that was there before.
   * @param {Blob} source
   */
  take(source) {
    return (this.#work = this.#upload(source));
  }

  /**
   * Make a request that names the clip, once any recording is finished. The server keeps only its last few clips, and
   * none across a restart, so one that it has lost is sent again.
   * @template T
   * @param {(clip: Clip | null) => Promise<T>} send
   */
  async use(send) {
    this.#recording?.abort();
    await this.#work;
    try {
      return await send(this.clip);
    } catch (error) {
      if (Failure.from(error).code !== "not_found" || !this.#source) throw error;
      return send((this.clip = await prepare(this.#source)));
    }
  }

  /** @param {Blob} source */
  async #upload(source) {
    const upload = ++this.#uploads;
    this.#outcome.say("clip.preparing", {}, "");
    try {
      const clip = await prepare(source);
      if (upload === this.#uploads) this.#show(clip, source);
    } catch (error) {
      if (upload !== this.#uploads) return;
      this.#outcome.fail(error);
      const { status } = Failure.from(error);
      if (!status || status >= 500)
        this.#outcome.line.append(button("retry", () => this.take(source), { style: "link" }));
    }
  }

  /**
   * @param {Clip} clip
   * @param {Blob} source
   */
  #show(clip, source) {
    this.clip = clip;
    this.#source = source;
    this.transcript.value = clip.transcript;
    this.transcript.dispatchEvent(new Event("input"));
    setText(this.#length, "latency.total", { seconds: clip.seconds.toFixed(1) });
    Object.assign(this.#download, { href: clip.url, download: clip.clip });
    this.#notes.replaceChildren(...clip.notes.map((note) => make("p", "", serverText(note))));
    this.#notes.hidden = !clip.notes.length;
    this.#made.hidden = this.#transcriptField.hidden = false;
    this.#outcome.say("clip.ready");
    this.#showRecordButton();
  }

  #play() {
    void this.#audio.player.toggle(this.#listen, this.#outcome, (signal) =>
      this.use((clip) => requestAudio("GET", "/api/voices/clips/{id}", { path: { id: clip?.clip ?? "" }, signal })),
    );
  }

  #toggleRecording() {
    if (this.#recording) this.#recording.abort();
    else this.#work = this.#recordClip();
  }

  async #recordClip() {
    const { signal } = (this.#recording = new AbortController());
    this.#audio.player.stop();
    this.#outcome.say("status.asking", {}, "");
    this.#showRecordButton();
    const recording = await this.#audio.recorder
      .record(signal, (seconds, level) => this.#tick(seconds, level))
      .finally(() => this.#outcome.clear())
      .catch((error) => this.#outcome.fail(error));
    this.#recording = null;
    this.#live.hidden = true;
    this.#showRecordButton();
    if (recording) await this.#upload(recording);
  }

  /**
   * @param {number} seconds
   * @param {number} level
   */
  #tick(seconds, level) {
    // Not announced, since a screen reader's voice would be on the recording.
    if (this.#live.hidden) this.#outcome.clear();
    this.#live.hidden = false;
    this.#meter.style.setProperty("--level", level.toFixed(2));
    setText(this.#timer, "latency.total", { seconds: seconds.toFixed(1) });
  }

  #showRecordButton() {
    const recording = this.#recording !== null;
    const key = recording ? "clip.stop" : this.clip ? "clip.again" : "clip.record";
    this.#record.replaceChildren(icon(recording ? "stop" : "mic"), setText(make("span"), key));
    this.#record.className = recording ? "danger" : this.clip ? "" : "primary";
    this.#pick.hidden = recording;
  }
}
