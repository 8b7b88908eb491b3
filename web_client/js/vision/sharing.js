// What this page is sharing, and what the user's other pages are. A frame leaves only when the server asks for one.

import { frameOf } from "./capture.js";
import { VisionLink } from "./link.js";

/** @import { Capture } from "./capture.js" */
/** @import { Source, Told } from "./link.js" */

class Sharing extends EventTarget {
  /** @type {Capture[]} a stream, a picture or both; a frame is of the last */
  captures = [];
  /** @type {Source[]} in any page of the user's, as the server last said */
  #anywhere = [];
  #added = false;
  link = new VisionLink({
    opened: () => this.captures.length && this.#report(),
    told: (event) => this.#told(event),
    closed: () => this.#told({ type: "sharing", sources: [] }),
  });

  /** This page's own are there even while the server is away, since the camera is still on. */
  get sources() {
    return [...new Set([...this.#anywhere, ...this.captures.map(({ source }) => source)])];
  }

  /** @param {Capture} capture in place of any other of its kind */
  add(capture) {
    this.#release((each) => !each.track === !capture.track);
    // The browser has its own way to stop sharing.
    capture.track?.addEventListener("ended", () => this.#end((each) => each === capture));
    this.captures.push(capture);
    this.#added = true;
    this.#report();
  }

  /** @param {Source} source in whichever page */
  stop(source) {
    this.#end((each) => each.source === source);
    this.link.send({ type: "stop", source });
  }

  /** @param {(capture: Capture) => boolean} which */
  #end(which) {
    if (!this.captures.some(which)) return;
    this.#release(which);
    this.#report();
  }

  /** @param {(capture: Capture) => boolean} which */
  #release(which) {
    for (const { track } of this.captures.filter(which)) track?.stop();
    this.captures = this.captures.filter((each) => !which(each));
  }

  #report() {
    this.link.open();
    const sources = this.captures.map(({ source }) => source);
    if (this.link.send({ type: "share", sources, added: this.#added })) this.#added = false;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Told} event */
  #told(event) {
    if (event.type === "sharing") {
      this.#anywhere = event.sources;
      this.dispatchEvent(new Event("change"));
    } else if (event.type === "stop") {
      this.#end((each) => each.source === event.source);
    } else if (event.type === "frame") {
      const capture = this.captures.at(-1);
      this.link.send({ type: "frame", jpeg: capture ? frameOf(capture) : null });
      this.dispatchEvent(new Event("looked"));
    } else this.dispatchEvent(new Event(event.type));
  }
}

export const sharing = new Sharing();
