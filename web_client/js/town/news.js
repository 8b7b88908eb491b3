// What is being said now, what has happened, and the tale of the last days.

import { Failure, request } from "../api.js";
import { locale, region, t } from "../i18n.js";
import { hint } from "../ui/controls.js";
import { byId, make } from "../ui/dom.js";
import { clockTime, nameOf, redraw, spoken } from "./parts.js";

/** @import { Entry, Line, Town } from "./types.js" */

const NOTABLE = 0.45;

/**
 * @param {Town} town
 * @param {Line[]} lines
 */
const dialogue = (town, lines) =>
  make(
    "ol",
    "dialogue",
    ...lines.map(({ speaker, text }) =>
      make(
        "li",
        speaker === lines[0].speaker ? "" : "second",
        make("b", "", nameOf(town, speaker) + t("town.colon")),
        text,
      ),
    ),
  );

/** @param {string} time */
const dayOf = (time) =>
  new Date(`${time.slice(0, 10)}T12:00`).toLocaleDateString(region(), {
    weekday: "long",
    day: "numeric",
    month: "long",
  });

/**
 * @param {Town} town
 * @param {number} now
 */
export function showTalks(town, now) {
  const talks = town.talks.map((talk) => ({ ...talk, lines: spoken(talk, now) }));
  redraw(byId("talks"), talks, () =>
    talks.map(({ residents, place, lines }) => {
      const who = new Intl.ListFormat(region()).format(residents.map((id) => nameOf(town, id)));
      const where = town.places.find(({ id }) => id === place)?.name ?? "";
      return make("article", "live", make("h3", "", t("town.talking", { who, place: where })), dialogue(town, lines));
    }),
  );
}

/**
 * @param {Town} town
 * @param {Entry[]} entries
 */
export function showRecord(town, entries) {
  const newest = entries.toSorted((a, b) => b.id - a.id);
  redraw(byId("record"), entries, () => {
    if (!newest.length) return [hint("town.noNews")];
    return [...new Set(newest.map(({ time }) => dayOf(time)))].flatMap((day) => [
      make("h3", "day", day),
      make(
        "ol",
        "timeline",
        ...newest
          .filter(({ time }) => dayOf(time) === day)
          .map(({ time, text, lines, importance }) => {
            const body = make("div", "", make("p", "", text), ...(lines.length ? [dialogue(town, lines)] : []));
            return make("li", importance >= NOTABLE ? "notable" : "", make("time", "", clockTime(time)), body);
          }),
      ),
    ]);
  });
}

export function setUpStory() {
  const fold = byId("story", HTMLDetailsElement);
  const pages = byId("story-pages");
  fold.ontoggle = async () => {
    if (!fold.open) return;
    try {
      const { days } = await request("GET", "/api/town/story", { query: { language: locale() } });
      pages.replaceChildren(...days.flatMap(({ date, text }) => [make("h3", "day", dayOf(date)), make("p", "", text)]));
    } catch (error) {
      pages.replaceChildren(hint(Failure.from(error).code === "not_found" ? "town.noNews" : "notice.general"));
    }
  };
}
