// The ways to show the persona something: the eye beside the text box, a drop and a paste.

import { Failure } from "../api.js";
import { label } from "../i18n.js";
import { isMember } from "../store.js";
import { button, fileButton, hint, icon } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { dismiss, notify } from "../ui/notices.js";
import { captureCamera, capturePicture, captureScreen, isPlainPicture } from "./capture.js";
import { sharing } from "./sharing.js";
import { sharingSign } from "./sign.js";

/** @import { Key } from "../i18n.js" */
/** @import { Capture } from "./capture.js" */

const FAILURES = /^(picture_|camera$|screen$|no_vision$)/;

/**
 * @param {() => Promise<Capture>} capture
 * @param {"screen" | "camera" | "picture_unreadable"} code for a failure
 */
async function share(capture, code) {
  dismiss(FAILURES);
  try {
    sharing.add(await capture());
  } catch (error) {
    // Closing the browser's chooser is a refusal too, and only the message tells it from the system's.
    const closed = error instanceof DOMException && error.name === "NotAllowedError" && !/system/i.test(error.message);
    if (code !== "screen" || !closed) notify(error instanceof Failure ? error.code : code);
  }
}

/** @param {Blob} file */
const showPicture = (file) => share(() => capturePicture(file), "picture_unreadable");

/**
 * Show a dropped file to the persona, if it is one plain picture and no sheet is open to take it.
 * @param {File[]} files
 */
export async function tookPicture(files) {
  if (files.length !== 1 || document.querySelector("dialog[open]") || !(await isPlainPicture(files[0]))) return false;
  await showPicture(files[0]);
  return true;
}

function menu() {
  const screen = button("vision.screen", () => share(captureScreen, "screen"));
  const camera = button("vision.camera", () => share(() => captureCamera("user"), "camera"));
  const back = button("vision.backCamera", () => share(() => captureCamera("environment"), "camera"));
  // A phone cannot share its screen, and an insecure address gives no devices at all.
  screen.hidden = !navigator.mediaDevices?.getDisplayMedia;
  camera.hidden = !navigator.mediaDevices;
  back.hidden = camera.hidden || !matchMedia("(pointer: coarse)").matches;
  const picture = fileButton("vision.picture", "image/*", ([file]) => showPicture(file));
  const card = make("div", "card", screen, camera, back, picture, hint("vision.hint"));
  const opener = label(make("summary", "round quiet", icon("eye")), "vision.title");
  const popup = Object.assign(make("details", "popup", opener, card), { id: "show" });
  card.onclick = ({ target }) => {
    if (!(target instanceof Element && target.closest("button"))) return;
    popup.open = false;
    opener.focus();
  };
  return popup;
}

/** @param {{label: Key, run: () => void}} openSettings */
export function setUpVision(openSettings) {
  byId("text").after(menu());
  byId("composer").prepend(sharingSign({ previews: true }));
  byId("text").addEventListener("paste", (event) => {
    const picture = [...(event.clipboardData?.files ?? [])].find(({ type }) => type.startsWith("image/"));
    // An office program puts a picture of the copied text beside the text.
    if (picture && !event.clipboardData?.getData("text/plain")) void showPicture(picture);
  });
  sharing.addEventListener("no-model", () =>
    notify("no_vision", "", { action: isMember() ? undefined : openSettings }),
  );
  sharing.link.open();
}
