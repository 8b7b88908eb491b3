// The settings for speaking first: how often, and the hours in which it does not.

import { field, group, hint, input, select } from "../ui/controls.js";
import { make } from "../ui/dom.js";

/** @import { SettingChanges, Settings } from "../types.js" */

const USUAL_HOURS = "22:00-08:00";

export class ProactiveSettings {
  #rate = Object.assign(
    select([
      ["often", "initiative.often"],
      ["sometimes", "initiative.sometimes"],
      ["rarely", "initiative.rarely"],
      ["never", "initiative.never"],
    ]),
    { id: "initiative" },
  );
  #quiet = Object.assign(
    select([
      ["on", "quiet.on"],
      ["off", "quiet.off"],
    ]),
    { id: "quiet_hours" },
  );
  #ends = [input({ type: "time", id: "quiet-from" }), input({ type: "time", id: "quiet-until" })];
  #hours = make("div", "pair", field("quiet.from", this.#ends[0]), field("quiet.until", this.#ends[1]));
  element = group(
    "initiative.title",
    make("div", "pair", field("initiative.rate", this.#rate), field("quiet.title", this.#quiet)),
    this.#hours,
    hint("initiative.tact"),
  );

  constructor() {
    this.element.className = "served";
    this.element.disabled = true;
    this.#quiet.onchange = () => this.#chosen();
  }

  /** @param {Settings} settings */
  fill({ values, locked }) {
    const off = values.quiet_hours === "off";
    const hours = String((!off && values.quiet_hours) || USUAL_HOURS).split("-");
    this.#rate.value = String(values.initiative);
    this.#quiet.value = off ? "off" : "on";
    this.#ends.forEach((end, index) =>
      Object.assign(end, { value: hours[index], disabled: locked.includes("quiet_hours") }),
    );
    this.#chosen();
  }

  /** @returns {SettingChanges} */
  read() {
    const hours = this.#ends.map(({ value }) => value).join("-");
    return { initiative: this.#rate.value, quiet_hours: this.#hours.hidden ? "off" : hours };
  }

  #chosen() {
    this.#hours.hidden = this.#quiet.value === "off";
    for (const end of this.#ends) end.required = !this.#hours.hidden;
  }
}
