// Vision's part of the settings.

import { serverFields } from "../settings/server-fields.js";
import { fold, hint } from "../ui/controls.js";
import { make } from "../ui/dom.js";

export const VISION_SETTINGS = ["vision_model", "vision_url", "vision_api_key"];

export function visionSettings() {
  const { element, fill, read } = serverFields("vision");
  const group = make("fieldset", "served", fold("vision.settings", element, hint("vision.privacy")));
  return { element: Object.assign(group, { disabled: true }), fill, read };
}
