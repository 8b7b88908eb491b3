// What the page's logic needs of a browser and of a server. Importing this resets the store before each test.

import { beforeEach } from "node:test";

import { state, update } from "../../web_client/js/store.js";

const INITIAL = { ...state };

export const define = (name, value) => Object.defineProperty(globalThis, name, { value, configurable: true });

beforeEach(() => {
  const stored = new Map();
  define("localStorage", { getItem: (key) => stored.get(key) ?? null, setItem: (key, text) => stored.set(key, text) });
  define("navigator", { languages: ["en-GB"] });
  update(INITIAL);
});

/** Let promises that have nothing left to wait for run on. */
export const settle = () => new Promise((resolve) => globalThis.setImmediate(resolve));

/** Gives a list that takes each request, which waits until the test answers it. */
export function holdRequests() {
  const requests = [];
  define(
    "fetch",
    (url, options) =>
      new Promise((resolve, reject) => {
        const respond = async (response) => {
          resolve(response);
          await settle();
        };
        const answer = (body, status = 200) => respond(Response.json(body, { status }));
        requests.push({ url, ...options, respond, answer, fail: () => reject(new TypeError("Failed to fetch")) });
      }),
  );
  return requests;
}
