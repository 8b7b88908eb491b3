// The server's HTTP routes.

/** @import { Health, ServerEvent } from "./types.js" */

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
 * @param {string} method
 * @param {string} path
 * @param {unknown} body
 * @param {string} accept
 * @param {AbortSignal} [signal]
 */
async function send(method, path, body, accept, signal) {
  const headers = new Headers({ Accept: accept });
  const isFile = body instanceof Blob;
  if (body) headers.set("Content-Type", isFile ? "application/octet-stream" : "application/json");
  const response = await fetch(path, {
    method,
    headers,
    body: isFile ? body : JSON.stringify(body),
    cache: "no-store",
    signal,
  }).catch(offline);
  if (response.ok) return response;
  const { code, detail } = await response.json().catch(() => ({}));
  // The server then shows how to get in.
  if (code === "unauthorized") location.reload();
  const unnamed = response.status === 413 ? "too_large" : "general";
  throw new Failure(code ?? unnamed, typeof detail === "string" ? detail : `HTTP ${response.status}`, response.status);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body] sent as JSON, unless it is a file
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function request(method, path, body, signal) {
  const response = await send(method, path, body, "application/json", signal);
  return response.status === 204 ? null : response.json().catch(offline);
}

/** @type {(...given: Parameters<typeof request>) => Promise<Blob>} */
export const sound = async (method, path, body, signal) =>
  (await send(method, path, body, "audio/wav", signal)).blob().catch(offline);

/** @param {string} id */
export const personaPath = (id) => `/api/personas/${encodeURIComponent(id)}`;

/**
 * Post to a chat route, and yield its events as they come.
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<ServerEvent>}
 */
export async function* stream(path, body, signal) {
  const response = await send("POST", path, body, "text/event-stream", signal);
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
    return await (await fetch("/healthz", { cache: "no-store" })).json();
  } catch {
    return { status: "offline" };
  }
}
