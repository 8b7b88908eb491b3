// Progress bars for models that are being downloaded or converted.

import { health } from "../api.js";
import { setText } from "../i18n.js";
import { make, pause } from "./dom.js";

const POLL_MS = 500;

/** @param {number} bytes */
export function formatSize(bytes) {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.round(bytes / 1e6)} MB`;
}

/** @param {import("../types.js").Progress} job */
function amount({ stage, done, total }) {
  if (stage === "convert") return total ? `${Math.round((100 * done) / total)}%` : "";
  return total ? `${formatSize(done)} / ${formatSize(total)}` : formatSize(done);
}

/**
 * @param {HTMLElement} container
 * @param {import("../types.js").Progress[]} [jobs]
 */
export function showProgress(container, jobs = []) {
  while (container.children.length > jobs.length) container.lastElementChild?.remove();
  jobs.forEach((job, index) => {
    // Rows are reused, so that a bar glides and a screen reader keeps its place.
    const row =
      container.children[index] ??
      container.appendChild(make("label", "", make("span"), make("span", "hint"), make("progress")));
    const [name, figure, bar] = /** @type {HTMLElement[]} */ ([...row.children]);
    setText(name, `startup.${job.stage}`, { model: job.name });
    figure.textContent = amount(job);
    if (job.total) bar.setAttribute("value", String(job.done / job.total));
    else bar.removeAttribute("value");
  });
}

/**
 * Show the server's downloads until a request that may cause some has ended.
 * @template T
 * @param {HTMLElement} container
 * @param {Promise<T>} request
 */
export function withProgress(container, request) {
  let waiting = true;
  void (async () => {
    while (waiting) {
      const { progress } = await health();
      if (waiting) showProgress(container, progress);
      await pause(POLL_MS);
    }
  })();
  return request.finally(() => {
    waiting = false;
    showProgress(container);
  });
}
