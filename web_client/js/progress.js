// Progress bars for models that are being downloaded or converted.

import { make } from "./dom.js";
import { word } from "./i18n.js";

/** @param {number} bytes */
export function formatSize(bytes) {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.round(bytes / 1e6)} MB`;
}

/** @param {import("./types.js").Progress} job */
function amount({ stage, done, total }) {
  if (stage === "convert") return total ? `${Math.round((100 * done) / total)}%` : "";
  return total ? `${formatSize(done)} / ${formatSize(total)}` : formatSize(done);
}

/**
 * @param {HTMLElement} container
 * @param {import("./types.js").Progress[]} [jobs]
 */
export function showProgress(container, jobs = []) {
  while (container.children.length > jobs.length) container.lastElementChild?.remove();
  jobs.forEach((job, index) => {
    // Rows are reused, so that a bar glides and a screen reader keeps its place.
    const row = container.children[index] ?? container.appendChild(make("label", "", make("span"), make("span", "hint"), make("progress")));
    const [name, figure, bar] = /** @type {HTMLElement[]} */ ([...row.children]);
    word(name, `startup.${job.stage}`, { model: job.name });
    figure.textContent = amount(job);
    if (job.total) bar.setAttribute("value", String(job.done / job.total));
    else bar.removeAttribute("value");
  });
}
