// The guests of a group call: their faces beside the host's, and the buttons that bring them in and let them go.

import { Avatar } from "../avatar/avatar.js";
import { label, t } from "../i18n.js";
import { faceOf, refreshPersonas } from "../personas/personas.js";
import { isLive, state, update, watch } from "../store.js";
import { button, iconButton } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { announce } from "../ui/notices.js";

/** @import { Call } from "../call/call.js" */
/** @import { Persona } from "../types.js" */
/** @import { Stage } from "./stage.js" */

export class Guests {
  #list = byId("guests");
  /** @type {Map<string, {item: HTMLElement, avatar: Avatar, name: string}>} */
  #tiles = new Map();
  /** Invited before the call was up. @type {Set<string>} */
  #awaited = new Set();
  #call;
  #stage;

  /**
   * @param {Call} call
   * @param {Stage} stage
   */
  constructor(call, stage) {
    this.#call = call;
    this.#stage = stage;
    watch(
      () => [state.phase],
      () => this.#followCall(),
    );
    watch(
      () => [state.guests],
      () => this.#listStrangers(),
    );
    watch(
      () => [state.guests, state.speaker, state.emotions, state.personas],
      () => this.#render(),
    );
  }

  /**
   * For a persona's card.
   * @param {Persona} persona
   * @param {() => void} done
   */
  buttonFor({ id, name, active, problem }, done) {
    if (active || problem) return [];
    const here = state.guests.includes(id);
    const run = () => [here ? this.#call.command("dismiss", { persona: id }) : this.#invite(id), done()];
    const made = button(here ? "group.dismiss" : "group.invite", run, {
      style: "invite",
      symbol: here ? "close" : "plus",
    });
    return [label(made, here ? "group.dismissThis" : "group.inviteThis", { name })];
  }

  #followCall() {
    const { phase } = state;
    // Each new connection says who is there, if anyone is.
    if (phase === "off" || phase === "reconnecting") update({ guests: [], speaker: "" });
    if (phase === "live") for (const persona of this.#awaited) this.#call.command("invite", { persona });
    if (phase === "off" || phase === "live") this.#awaited.clear();
  }

  /** A guest may have been made since the personas were listed. */
  #listStrangers() {
    if (state.guests.some((id) => !state.personas.some((each) => each.id === id))) refreshPersonas().catch(() => {});
  }

  /** @param {string} persona */
  #invite(persona) {
    if (isLive()) return this.#call.command("invite", { persona });
    this.#awaited.add(persona);
    void this.#call.start();
  }

  /** @param {Persona} persona */
  #addTile({ id, name }) {
    const face = Object.assign(make("div", "guest-face"), { role: "img" });
    const dismiss = iconButton("close", "group.dismissThis", () => this.#call.command("dismiss", { persona: id }), {
      name,
    });
    const item = make(
      "li",
      "guest",
      label(face, "avatar", { name }),
      make("div", "chip", make("span", "", name), dismiss),
    );
    const avatar = new Avatar(face);
    this.#list.append(item);
    avatar.keepAlive(() => item.isConnected);
    announce(t("group.joined", { name }));
    return { item, avatar, name };
  }

  #render() {
    const present = state.guests.flatMap((id) => state.personas.filter((each) => each.id === id));
    for (const [id, { item, name }] of this.#tiles) {
      if (present.some((each) => each.id === id)) continue;
      item.remove();
      this.#tiles.delete(id);
      if (isLive()) announce(t("group.left", { name }));
    }
    for (const persona of present) {
      const tile = this.#tiles.get(persona.id) ?? this.#addTile(persona);
      const emotion = state.emotions.get(persona.id) ?? "calm";
      this.#tiles.set(persona.id, tile);
      tile.avatar.setEmotion(emotion);
      // One 3D model is as much as a page without a GPU can draw.
      void tile.avatar.load({ ...faceOf(persona, emotion), vrm: null });
    }
    this.#list.hidden = !present.length;
    this.#list.parentElement?.style.setProperty("--guests", String(present.length));
    const speaking = this.#tiles.get(state.speaker);
    this.#stage.captions.speaker = present.length ? (speaking?.name ?? state.persona?.name ?? "") : "";
    this.#stage.setGuests(
      [...this.#tiles.values()].map(({ avatar }) => avatar),
      speaking?.avatar,
    );
  }
}
