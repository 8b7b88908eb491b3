// The owner's sheet of members: adding one, their link, and taking it back.

import { request } from "../api.js";
import { label, region, setText, t } from "../i18n.js";
import { button, field, hint, iconButton, input, refill } from "../ui/controls.js";
import { confirmed, Sheet, submitButton } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { whoAmI } from "./me.js";

/** @import { Schema } from "../types.js" */

export class MembersSheet {
  #sheet = new Sheet("household.title", { submit: () => this.#add() });
  #name = input({ required: true, maxLength: 40 });
  #outcome = new FormStatus(({ code }) => (["invalid", "name_taken"].includes(code) ? this.#name : null));
  #closed = Object.assign(setText(make("p", "notice remark"), "household.closed"), { hidden: true });
  #invitation = Object.assign(make("div", "report invitation"), { hidden: true, tabIndex: -1 });
  #list = make("ul", "members");
  #none = Object.assign(hint("household.none"), { hidden: true });

  constructor() {
    const adding = make("div", "row", field("household.name", this.#name), submitButton("household.add"));
    this.#sheet.body.append(
      make(
        "div",
        "stack household",
        hint("household.about"),
        this.#closed,
        adding,
        this.#invitation,
        this.#list,
        this.#none,
      ),
    );
    this.#sheet.foot.append(this.#outcome.line);
    this.#sheet.dialog.addEventListener("close", () => this.#show(null));
  }

  open() {
    this.#sheet.open();
    void this.#outcome.run("loading", async () => {
      this.#closed.hidden = (await whoAmI()).open_to_household;
      await this.#refresh();
    });
  }

  #add() {
    return this.#change(async () => {
      const name = this.#name.value;
      const fold = (/** @type {string} */ text) => text.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");
      const former = (await request("GET", "/api/removed")).find(
        (each) => each.can_return && fold(each.name) === fold(name),
      );
      const same = input({ type: "checkbox" });
      if (former && !(await confirmed("household.again", { member: former.name }, [field("household.same", same)])))
        return null;
      const invitation = await request("POST", "/api/members", { body: { name, returning: same.checked } });
      this.#name.value = "";
      return invitation;
    });
  }

  /** @param {() => Promise<Schema["Invitation"] | null>} ask */
  #change(ask) {
    return this.#outcome.run("saving", async () => {
      this.#show(await ask());
      await this.#refresh();
    });
  }

  async #refresh() {
    const members = await request("GET", "/api/members");
    refill(
      this.#list,
      members.map((member) => this.#row(member)),
    );
    this.#none.hidden = members.length > 0;
  }

  /** @param {Schema["MemberInfo"]} member */
  #row({ name, issued }) {
    const values = { member: name };
    const date = new Date(issued).toLocaleDateString(region(), { dateStyle: "medium" });
    const renew = async () =>
      (await confirmed("household.renew", values)) &&
      this.#change(() => request("POST", "/api/members/{name}/renew", { path: { name } }));
    const revoke = async () =>
      (await confirmed("household.revoke", values)) &&
      this.#change(() => request("DELETE", "/api/members/{name}", { path: { name } }));
    const who = make("div", "", make("strong", "", name), hint("household.issued", { date }));
    return make(
      "li",
      "",
      who,
      iconButton("again", "household.renew", renew, values),
      iconButton("trash", "household.revoke", revoke, values),
    );
  }

  /** @param {Schema["Invitation"] | null} invitation */
  #show(invitation) {
    this.#invitation.hidden = !invitation;
    if (!invitation) return this.#invitation.replaceChildren();
    const values = { member: invitation.name };
    const picture = Object.assign(make("img"), { src: invitation.qr, alt: t("household.qr", values) });
    const link = label(input({ readOnly: true, value: invitation.link }), "household.link", values);
    link.onfocus = () => link.select();
    const copy = async () => {
      link.focus();
      // Where the clipboard is refused, the link is left selected.
      await navigator.clipboard?.writeText(invitation.link).then(
        () => this.#outcome.say("household.copied"),
        () => {},
      );
    };
    const row = make("div", "row", make("div", "field", link), button("household.copy", copy));
    this.#invitation.replaceChildren(
      setText(make("strong"), "household.link", values),
      picture,
      row,
      hint("household.once", values),
    );
    this.#invitation.focus();
  }
}
