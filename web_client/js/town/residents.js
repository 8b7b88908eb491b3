// One resident at a time: its last steps of thought, its plan, its friends and what it owns.

import { setText, t } from "../i18n.js";
import { hint } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { whereabouts } from "./map.js";
import { capitalize, clockTime, face, inCredits, nameOf, redraw } from "./parts.js";

/** @import { Key } from "../i18n.js" */
/** @import { Persona, Resident, Step, Town } from "./types.js" */

const STEPS_SHOWN = 3;

/** @type {(key: Key, ...children: Node[]) => HTMLElement} */
const section = (key, ...children) => make("section", "", setText(make("h3"), key), ...children);

/**
 * @param {Town} town
 * @param {Step} step
 */
function thought(town, { time, perceived, recalled, decided, action, target, by }) {
  /** @type {[Key, string[]][]} */
  const rows = [
    ["town.perceived", perceived],
    ["town.recalled", recalled],
    ["town.decided", [decided]],
    ["town.acted", [t(`town.action.${action}`) + (target ? ` · ${nameOf(town, target)}` : "")]],
  ];
  const steps = rows.flatMap(([key, texts]) => [
    setText(make("dt"), key),
    make("dd", "", ...(texts.length ? texts.map((text) => make("p", "", capitalize(text))) : [hint("town.nothing")])),
  ]);
  return make("li", "", make("p", "hint", `${clockTime(time)} · ${t(`town.by.${by}`)}`), make("dl", "", ...steps));
}

/**
 * @param {Town} town
 * @param {Resident} resident
 */
function details(town, resident) {
  const now = Date.parse(town.time ?? "");
  const [latest, ...earlier] = resident.steps
    .slice(-STEPS_SHOWN)
    .reverse()
    .map((step) => thought(town, step));
  const plan = resident.plan.map(({ start, end, doing, place, why }) => {
    const item = make(
      "li",
      Date.parse(end) <= now ? "past" : "",
      make("time", "", clockTime(start)),
      make(
        "div",
        "",
        make("p", "", capitalize(doing)),
        make("p", "hint", [capitalize(nameOf(town, place)), why].filter(Boolean).join(" · ")),
      ),
    );
    if (Date.parse(start) <= now && now < Date.parse(end)) item.ariaCurrent = "time";
    return item;
  });
  const friends = resident.relationships.map(({ id, fondness, text }) => {
    const meter = Object.assign(make("progress"), { max: 2, value: fondness + 1, ariaHidden: "true" });
    return make("li", "", make("b", "", nameOf(town, id)), meter, make("span", "hint", capitalize(text)));
  });
  const owned = [
    inCredits(resident.credits),
    ...resident.goods.map(({ name, amount }) => `${capitalize(name)} × ${amount}`),
  ];
  return [
    make("p", "doing", capitalize(whereabouts(town, resident))),
    make("ul", "tags", ...owned.map((text) => make("li", "", text))),
    ...(latest ? [section("town.mind", make("ol", "thoughts", latest))] : []),
    ...(friends.length ? [section("town.friends", make("ul", "friends", ...friends))] : []),
    ...(plan.length ? [section("town.plan", make("ol", "timeline", ...plan))] : []),
    ...(earlier.length ? [section("town.earlier", make("ol", "thoughts", ...earlier))] : []),
  ];
}

/**
 * @param {Town} town
 * @param {Persona[]} personas
 * @param {string | null} chosen
 * @param {(id: string) => void} choose
 */
export function showResidents(town, personas, chosen, choose) {
  const cast = byId("cast");
  const resident = town.residents.find(({ id }) => id === chosen) ?? town.residents.at(0);
  redraw(
    cast,
    town.residents.map(({ id, name }) => [id, name]),
    () =>
      town.residents.map(({ id, name }) => {
        const { element } = face(personas.find((persona) => persona.id === id));
        return Object.assign(make("button", "quiet", element, make("span", "", name)), {
          value: id,
          onclick: () => choose(id),
        });
      }),
  );
  for (const button of cast.querySelectorAll("button")) button.ariaPressed = String(button.value === resident?.id);
  redraw(byId("resident"), [resident, town.time], () => (resident ? details(town, resident) : [hint("town.nobody")]));
}
