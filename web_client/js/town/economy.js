// The user's purse and bag, the bounty board and the market's prices.

import { request } from "../api.js";
import { label, locale, setText, t } from "../i18n.js";
import { button, hint } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { capitalize, inCredits, nameOf, redraw } from "./parts.js";

/** @import { Bounty, Good, MarketGood, Persona, Purse, Town } from "./types.js" */

const MOST_POSTED = 5;
const CLOSED_SHOWN = 4;

/** @param {Good} thing */
const named = ({ name }) => capitalize(name[locale()]);
/** @param {Bounty} bounty */
const isOpen = ({ state }) => state === "open" || state === "claimed";
// `randomUUID` is missing from a page that is served over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export class EconomyPanel {
  /** @type {Purse} */
  #purse = { credits: 0, checked_in: false, bag: [] };
  /** @type {Bounty[]} */
  #board = [];
  /** @type {MarketGood[]} */
  #wares = [];
  #own = new FormStatus();
  #posting = new FormStatus();
  #good = byId("bounty-good", HTMLSelectElement);
  #amount = byId("bounty-amount", HTMLInputElement);
  #reward = byId("bounty-reward", HTMLInputElement);
  /** It stays the same until the form is edited or posted, so a second try after a lost answer posts nothing twice. */
  #key = newKey();
  /** The user has set the reward, so no suggestion replaces it. */
  #typed = false;
  #refresh;

  /** @param {() => Promise<void>} refresh loads and shows the whole page again */
  constructor(refresh) {
    this.#refresh = refresh;
    const form = byId("bounty-form", HTMLFormElement);
    byId("purse").append(this.#own.line);
    byId("bounty-foot").prepend(this.#posting.line);
    byId("check-in").onclick = () =>
      this.#do(this.#own, async () => {
        const { paid } = await request("POST", "/api/purse/check-in");
        this.#own.say(paid ? "town.paid" : "town.checkedIn", { count: paid });
      });
    form.oninput = ({ target }) => {
      this.#key = newKey();
      if (target === this.#reward) this.#typed = this.#reward.value !== "";
      else this.#suggest();
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      void this.#do(this.#posting, () => this.#post());
    };
  }

  async load() {
    const [purse, board, market] = await Promise.all([
      request("GET", "/api/purse"),
      request("GET", "/api/bounties"),
      request("GET", "/api/market"),
    ]);
    [this.#purse, this.#board, this.#wares] = [purse, board, market.goods];
  }

  /**
   * @param {Town} town
   * @param {Persona[]} personas
   */
  show(town, personas) {
    const { credits, checked_in, bag } = this.#purse;
    const eaters = personas
      .filter(({ vitals }) => vitals)
      .sort((a, b) => Number(b.active) - Number(a.active))
      .map(({ id, name }) => ({ id, name: town.residents.find((each) => each.id === id)?.name ?? name }));
    byId("credits").textContent = inCredits(credits);
    setText(byId("check-in"), checked_in ? "town.checkedIn" : "town.checkIn").ariaDisabled = String(checked_in);
    redraw(byId("bag"), [bag, eaters], () => [
      bag.length ? make("ul", "tags", ...bag.map((thing) => this.#item(thing, eaters))) : hint("town.emptyBag"),
    ]);

    const live = this.#board.filter(isOpen);
    const notes = [...live, ...this.#board.filter((each) => !isOpen(each)).slice(0, CLOSED_SHOWN)];
    redraw(byId("bounties"), notes, () => [
      ...(live.length ? [] : [make("li", "none", hint("town.noBounties"))]),
      ...notes.map((each) => this.#note(town, each)),
    ]);
    redraw(byId("prices"), this.#wares, () =>
      this.#wares.map((ware) =>
        make("li", "", t("town.price", { good: named(ware), price: ware.price, stock: ware.stock })),
      ),
    );
    const picked = this.#good.value;
    redraw(this.#good, this.#wares.map(named), () =>
      this.#wares.map((ware) => new Option(named(ware), ware.good, false, ware.good === picked)),
    );
    if (!picked) this.#suggest();
  }

  /**
   * @param {Good & {amount: number}} thing
   * @param {{id: string, name: string}[]} eaters
   */
  #item(thing, eaters) {
    const feeding = thing.food ? eaters.map((eater) => this.#feedButton(thing, eater)) : [];
    return make("li", "", `${named(thing)} × ${thing.amount}`, ...feeding);
  }

  /**
   * @param {Good} thing
   * @param {{id: string, name: string}} eater
   */
  #feedButton(thing, eater) {
    const values = { who: eater.name, good: thing.name[locale()] };
    const feed = () =>
      this.#do(this.#own, async () => {
        await request("POST", "/api/personas/{id}/meals", { path: { id: eater.id }, body: { good: thing.good } });
        this.#own.say("town.fed", values);
      });
    const give = button("town.feed", feed, { style: "link", values });
    give.dataset.focus = `${thing.good} ${eater.id}`;
    return give;
  }

  /**
   * @param {Town} town
   * @param {Bounty} bounty
   */
  #note(town, bounty) {
    const ware = this.#wares.find(({ good }) => good === bounty.good);
    const goods = `${ware ? named(ware) : bounty.good} × ${bounty.amount}`;
    const poster = bounty.poster
      ? t("town.wantedBy", { who: nameOf(town, bounty.poster) })
      : t(bounty.mine ? "town.yours" : "town.visitor");
    const state = t(`town.bounty.${bounty.state}`, {
      who: nameOf(town, bounty.holder),
      hours: Math.ceil(bounty.seconds_left / 3600),
    });
    const note = make(
      "li",
      isOpen(bounty) ? "" : "closed",
      make("b", "", goods),
      make("p", "reward", inCredits(bounty.reward)),
      make("p", "hint", poster),
      make("p", "hint", state),
    );
    if (bounty.mine && isOpen(bounty)) {
      const cancel = () =>
        this.#do(this.#posting, async () => {
          await request("DELETE", "/api/bounties/{bounty_id}", { path: { bounty_id: bounty.id } });
          this.#posting.say("town.cancelled", { count: bounty.reward });
          this.#good.focus();
        });
      const made = note.appendChild(
        label(button("town.takeDown", cancel, { style: "link" }), "town.takeDownThis", { goods }),
      );
      made.dataset.focus = String(bounty.id);
    }
    return note;
  }

  /** A reward that a resident gains by, even if it has to buy the goods. */
  #suggest() {
    const price = this.#wares.find(({ good }) => good === this.#good.value)?.price;
    if (price && !this.#typed && this.#amount.validity.valid)
      this.#reward.valueAsNumber = (price + 1) * this.#amount.valueAsNumber + 2;
  }

  async #post() {
    const [amount, reward] = [this.#amount.valueAsNumber, this.#reward.valueAsNumber];
    if (reward > this.#purse.credits) return this.#posting.say("town.tooDear", { count: this.#purse.credits }, "bad");
    if (this.#board.filter((each) => each.mine && isOpen(each)).length >= MOST_POSTED)
      return this.#posting.say("town.tooMany", { count: MOST_POSTED }, "bad");
    await request("POST", "/api/bounties", { body: { good: this.#good.value, amount, reward, key: this.#key } });
    this.#key = newKey();
    this.#typed = false;
    this.#posting.say("town.posted");
  }

  /**
   * @param {FormStatus} outcome
   * @param {() => Promise<void>} task
   */
  async #do(outcome, task) {
    await outcome.run("town.wait", task);
    await this.#refresh();
  }
}
