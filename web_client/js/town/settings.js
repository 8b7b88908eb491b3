// The town's settings, which apply as they are changed. Only the owner has them.

import { request } from "../api.js";
import { setText } from "../i18n.js";
import { field, hint, input } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";

/** @import { Key } from "../i18n.js" */
/** @import { Town } from "./types.js" */

/** @type {{key: Key, setting: "town" | "town_clock" | "town_model" | "town_sharing", on: string[], off: string}[]} */
const SWITCHES = [
  { key: "town.switch.on", setting: "town", on: ["on"], off: "off" },
  { key: "town.switch.fast", setting: "town_clock", on: ["fast"], off: "real" },
  { key: "town.switch.model", setting: "town_model", on: ["local", "any"], off: "off" },
  { key: "town.switch.paid", setting: "town_model", on: ["any"], off: "local" },
  { key: "town.switch.sharing", setting: "town_sharing", on: ["on"], off: "off" },
];

export class TownSettings {
  #outcome = new FormStatus();
  #usage = make("p", "hint");
  #rows;
  #refresh;
  /** @type {string[]} */
  #locked = [];

  /** @param {() => Promise<void>} refresh loads and shows the whole page again */
  constructor(refresh) {
    this.#refresh = refresh;
    this.#rows = SWITCHES.map((each) => {
      const box = input({ type: "checkbox" });
      box.onchange = () => this.change(each.setting, box.checked ? each.on[0] : each.off);
      const locked = hint("town.locked");
      const row = field(each.key, box);
      row.append(locked);
      return { ...each, box, locked, row };
    });
    byId("switches").append(...this.#rows.map(({ row }) => row), this.#usage, this.#outcome.line);
  }

  async load() {
    this.#locked = (await request("GET", "/api/settings")).locked;
  }

  /** @param {string} setting */
  isLocked(setting) {
    return this.#locked.includes(setting);
  }

  /** @param {Town} town */
  show({ settings, model }) {
    setText(this.#usage, `town.model.${model.state}`, {
      count: model.calls_this_hour,
      most: settings.town_calls_per_hour,
    });
    if (this.#outcome.busy) return;
    for (const { key, setting, on, box, locked, row } of this.#rows) {
      box.checked = on.includes(settings[setting]);
      box.disabled = this.isLocked(setting);
      locked.hidden = !box.disabled;
      row.hidden = key === "town.switch.paid" && (settings.town_model === "off" || !(model.may_cost || box.checked));
    }
  }

  /**
   * @param {string} setting
   * @param {string} value
   */
  async change(setting, value) {
    await this.#outcome.run("town.wait", () => request("PATCH", "/api/settings", { body: { [setting]: value } }));
    await this.#refresh();
  }
}
