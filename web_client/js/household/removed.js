// The owner's sheet of removed members and deleted personas, whose data can be exported and erased.

import { linkTo, request } from "../api.js";
import { formatNumber, label, setText } from "../i18n.js";
import { field, hint, iconButton, input, refill } from "../ui/controls.js";
import { confirmed, Sheet } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";

/** @import { Schema } from "../types.js" */

export class RemovedSheet {
  #sheet = new Sheet("removed.title");
  #outcome = new FormStatus();
  #list = Object.assign(label(make("ul", "members"), "removed.title"), { tabIndex: -1 });
  #none = Object.assign(hint("removed.none"), { hidden: true });

  constructor() {
    this.#sheet.body.append(make("div", "stack household", hint("removed.about"), this.#list, this.#none));
    this.#sheet.foot.append(this.#outcome.line);
  }

  open() {
    this.#sheet.open();
    void this.#outcome.run("loading", () => this.#refresh());
  }

  async #refresh() {
    const every = await request("GET", "/api/removed");
    refill(
      this.#list,
      every.map((each) => this.#row(each)),
    );
    this.#none.hidden = every.length > 0;
  }

  /** @param {Schema["Removed"]} removed */
  #row({ kind, id, name, memories }) {
    const who = kind === "persona" && name.toLowerCase() !== id ? `${name} (${id})` : name;
    const [path, values] = [
      { kind, id },
      { who, count: formatNumber(memories) },
    ];
    const download = Object.assign(make("a", "pill", setText(make("span"), "memory.export")), {
      href: linkTo("/api/removed/{kind}/{id}/export", { path }),
      download: "",
    });
    const erase = async () => {
      const understood = field("memory.understood", input({ type: "checkbox", required: true }));
      if (!(await confirmed(`removed.${kind}`, values, [understood]))) return;
      await this.#outcome.run("memory.forgetting", async () => {
        await request("DELETE", "/api/removed/{kind}/{id}", { path }).finally(() => this.#refresh());
        this.#outcome.say("removed.erased", values);
      });
    };
    return make(
      "li",
      "",
      make("div", "", make("strong", "", who), hint(`removed.${kind}`, values)),
      label(download, "removed.export", values),
      iconButton("trash", "removed.erase", erase, values),
    );
  }
}
