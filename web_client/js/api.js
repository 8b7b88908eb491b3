// The server's HTTP routes. Each is named as in /openapi.json, against which `npm run check` checks every use.

/** @import { Answer, Arguments, ChatEvent, Health, Method, Route } from "./types.js" */
/** @typedef {{path?: Record<string, unknown>, query?: Record<string, unknown>}} UrlParts */
/** @typedef {UrlParts & {body?: unknown, file?: Blob, signal?: AbortSignal}} Options */

/** A failure to show to the user. `code` picks its heading, and `message` is the server's own sentence, if any. */
export class Failure extends Error {
  /**
   * @param {string} code
   * @param {string} [detail]
   * @param {number} [status]
   */
  constructor(code, detail = "", status = 0) {
    super(detail);
    this.code = code;
    this.status = status;
  }

  /** @param {unknown} error */
  static from(error) {
    return error instanceof Failure ? error : new Failure("general", String(error));
  }
}

/** @returns {never} */
function offline() {
  throw new Failure("offline");
}

/**
 * @param {string} route with a `{slot}` for each entry of `path`
 * @param {UrlParts} parts in `query`, a list repeats its name, and an undefined value is left out
 */
function fillIn(route, { path = {}, query = {} }) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, String(each)]),
  );
  const filled = route.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(path[name])));
  return pairs.length ? `${filled}?${new URLSearchParams(pairs)}` : filled;
}

/**
 * @param {string} method
 * @param {string} route
 * @param {string} accept
 * @param {Options} [options] `body` is sent as JSON, and `file` as it is
 */
async function send(method, route, accept, { body, file, signal, ...parts } = {}) {
  const headers = new Headers({ Accept: accept });
  if (file || body) headers.set("Content-Type", file ? "application/octet-stream" : "application/json");
  const init = /** @type {const} */ ({
    method,
    headers,
    body: file ?? JSON.stringify(body),
    cache: "no-store",
    signal,
  });
  const response = await fetch(fillIn(route, parts), init).catch(offline);
  if (response.ok) return response;
  const { code, detail } = await response.json().catch(() => ({}));
  // The server then shows how to get in.
  if (code === "unauthorized") location.reload();
  const unnamed = response.status === 413 ? "too_large" : "general";
  throw new Failure(code ?? unnamed, typeof detail === "string" ? detail : `HTTP ${response.status}`, response.status);
}

/**
 * @template {Method} M
 * @template {Route<M>} R
 * @param {M} method
 * @param {R} route
 * @param {Arguments<M, R>} options
 * @returns {Promise<Answer<M, R>>}
 */
export async function request(method, route, ...[options]) {
  const response = await send(method, route, "application/json", options);
  return /** @type {any} */ (response.status === 204 ? null : response.json().catch(offline));
}

/**
 * @template {Method} M
 * @template {Route<M>} R
 * @param {M} method
 * @param {R} route
 * @param {Arguments<M, R>} options
 */
export async function requestAudio(method, route, ...[options]) {
  return (await send(method, route, "audio/wav", options)).blob().catch(offline);
}

/**
 * Delete something, and get what brings it back, or null if nothing can.
 * @template {Route<"DELETE">} R
 * @param {R} route
 * @param {Arguments<"DELETE", R>} options
 */
export async function deleteUndoably(route, ...[options]) {
  const id = (await send("DELETE", route, "application/json", options)).headers.get("Log-Entry");
  return id ? () => request("POST", "/api/skills/log/{id}/undo", { path: { id } }) : null;
}

/**
 * The address of a download.
 * @template {Route<"GET">} R
 * @param {R} route
 * @param {Arguments<"GET", R>} options
 */
export const linkTo = (route, ...[options]) => fillIn(route, options ?? {});

/**
 * Post to a chat route, and yield its events as they come.
 * @template {Route<"POST">} R
 * @param {R} route
 * @param {Arguments<"POST", R>} options
 * @returns {AsyncGenerator<ChatEvent>}
 */
export async function* stream(route, ...[options]) {
  const response = await send("POST", route, "text/event-stream", options);
  const reader = (response.body ?? offline()).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { done, value } = await reader.read().catch(offline);
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}

/** @returns {Promise<Health>} */
export async function health() {
  try {
    return await (await fetch(linkTo("/healthz"), { cache: "no-store" })).json();
  } catch {
    return { status: "offline", progress: [] };
  }
}
