// The household's part of the settings: the members for the owner, and signing out for a member.

import { Failure, linkTo, request } from "../api.js";
import { setText } from "../i18n.js";
import { isMember, watch } from "../store.js";
import { button, group, hint } from "../ui/controls.js";
import { confirmed } from "../ui/dialogs.js";
import { byId, make } from "../ui/dom.js";
import { notify } from "../ui/notices.js";
import { whoAmI } from "./me.js";
import { MembersSheet } from "./members.js";
import { RemovedSheet } from "./removed.js";

async function signOut() {
  if (!(await confirmed("household.signOut"))) return;
  try {
    await request("POST", "/api/sign-out");
    location.reload();
  } catch (error) {
    byId("settings", HTMLDialogElement).close();
    notify(Failure.from(error).code);
  }
}

export function setUpHousehold() {
  const members = new MembersSheet();
  const removed = new RemovedSheet();
  const section = Object.assign(group("household.title"), { id: "household", hidden: true });
  byId("settings-form").querySelector(".sheet-body")?.append(section);

  /** @param {import("../types.js").Me} me */
  function fill({ owner, user, local_certificate }) {
    if (!section.hidden) return;
    const actions = owner
      ? [button("household.manage", () => members.open()), button("removed.title", () => removed.open())]
      : [button("household.signOut", signOut)];
    section.append(
      owner ? hint("household.hint") : hint("household.you", { member: user }),
      make("div", "row wrap", ...actions),
    );
    if (local_certificate && location.protocol === "https:") {
      const download = Object.assign(setText(make("a", "link"), "household.certificate"), {
        href: linkTo("/api/certificate"),
      });
      section.append(make("div", "", download, hint("household.certificate.hint")));
    }
    section.hidden = false;
  }

  // The style sheets hide what a member cannot use.
  watch(
    () => [isMember()],
    () => document.body.classList.toggle("member", isMember()),
  );
  const ask = () => whoAmI().then(fill, () => {});
  byId("open-settings").addEventListener("click", ask);
  void ask();
}
