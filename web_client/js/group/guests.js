// The guests of a group call: their faces beside the host's, and the buttons that bring them in and let them go.

import { Avatar } from "../avatar.js";
import { button, iconButton } from "../controls.js";
import { byId, make } from "../dom.js";
import { label, t } from "../i18n.js";
import { announce } from "../notices.js";

/** @import { Call } from "../call.js" */
/** @import { Cast } from "../personas/cast.js" */
/** @import { Stage } from "../stage.js" */
/** @import { Persona } from "../types.js" */

export class Guests {
  #list = byId("guests");
  /** @type {string[]} */
  #ids = [];
  #speaker = "";
  /** @type {Map<string, {item: HTMLElement, avatar: Avatar, name: string}>} */
  #seats = new Map();
  /** @type {Map<string, string>} */
  #emotions = new Map();
  /** Invited before the call was up. @type {Set<string>} */
  #awaited = new Set();
  #call;
  #cast;
  #stage;

  /** @param {{call: Call, cast: Cast, stage: Stage}} parts */
  constructor({ call, cast, stage }) {
    this.#call = call;
    this.#cast = cast;
    this.#stage = stage;
    let { phase } = call;
    call.addEventListener("change", () => {
      if (phase === call.phase) return;
      phase = call.phase;
      // Each new connection says who is there, if anyone is.
      if (phase === "off" || phase === "reconnecting") this.take([], "");
      if (phase === "live") for (const persona of this.#awaited) call.command("invite", { persona });
      if (phase === "off" || phase === "live") this.#awaited.clear();
    });
    cast.addEventListener("change", () => this.#render());
  }

  /**
   * @param {string[]} ids
   * @param {string} speaker the id of the host or guest who has the floor
   */
  take(ids, speaker) {
    [this.#ids, this.#speaker] = [ids, speaker];
    if (ids.some((id) => !this.#cast.personas.some((each) => each.id === id))) this.#cast.refresh().catch(() => {});
    this.#render();
  }

  /**
   * @param {string} id
   * @param {string} emotion
   */
  feel(id, emotion) {
    this.#emotions.set(id, emotion);
    if (this.#seats.has(id)) this.#render();
  }

  /**
   * For a persona's card.
   * @param {Persona} persona
   * @param {() => void} done
   */
  buttonFor({ id, name, active, problem }, done) {
    if (active || problem) return [];
    const here = this.#ids.includes(id);
    const run = () => [here ? this.#call.command("dismiss", { persona: id }) : this.#invite(id), done()];
    const made = button(here ? "group.dismiss" : "group.invite", run, { style: "invite", symbol: here ? "close" : "plus" });
    return [label(made, here ? "group.dismissThis" : "group.inviteThis", { name })];
  }

  /** @param {string} persona */
  #invite(persona) {
    if (this.#call.live) return this.#call.command("invite", { persona });
    this.#awaited.add(persona);
    void this.#call.start();
  }

  /** @param {Persona} persona */
  #seat({ id, name }) {
    const face = Object.assign(make("div", "guest-face"), { role: "img" });
    const dismiss = iconButton("close", "group.dismissThis", () => this.#call.command("dismiss", { persona: id }), { name });
    const item = make("li", "guest", label(face, "avatar", { name }), make("div", "chip", make("span", "", name), dismiss));
    const avatar = new Avatar(face);
    this.#list.append(item);
    avatar.keepAlive(() => item.isConnected);
    announce(t("group.joined", { name }));
    return { item, avatar, name };
  }

  #render() {
    const present = this.#ids.flatMap((id) => this.#cast.personas.filter((each) => each.id === id));
    for (const [id, { item, name }] of this.#seats) {
      if (present.some((each) => each.id === id)) continue;
      item.remove();
      this.#seats.delete(id);
      if (this.#call.live) announce(t("group.left", { name }));
    }
    for (const persona of present) {
      const seat = this.#seats.get(persona.id) ?? this.#seat(persona);
      const emotion = this.#emotions.get(persona.id) ?? "calm";
      this.#seats.set(persona.id, seat);
      seat.avatar.setEmotion(emotion);
      // One 3D model is as much as a page without a GPU can draw.
      void seat.avatar.load({ ...this.#cast.art(persona, emotion), vrm: null });
    }
    this.#list.hidden = !present.length;
    this.#list.parentElement?.style.setProperty("--guests", String(present.length));
    const speaking = this.#seats.get(this.#speaker);
    this.#stage.captions.speaker = present.length ? (speaking?.name ?? this.#cast.current?.name ?? "") : "";
    this.#stage.setGuests([...this.#seats.values()].map(({ avatar }) => avatar), speaking?.avatar);
  }
}
