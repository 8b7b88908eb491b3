// The town page. It asks the server for changes only while it can be seen.

import { Failure, request } from "../api.js";
import { locale, region, t, translatePage } from "../i18n.js";
import { state } from "../store.js";
import { byId, make, pause } from "../ui/dom.js";
import { ignoreSecondClicks } from "../ui/double-click.js";
import { describe, noticeCard, serverText } from "../ui/notices.js";
import { EconomyPanel } from "./economy.js";
import { TownMap } from "./map.js";
import { setUpStory, showRecord, showTalks } from "./news.js";
import { capitalize, Clock, clockTime, redraw } from "./parts.js";
import { showResidents } from "./residents.js";
import { TownSettings } from "./settings.js";

/** @import { Entry, Persona, Town } from "./types.js" */

const POLL_MS = { fast: 500, real: 3000 };
const FRAME_MS = 250; // the style sheet glides between frames
const RECORD = { limit: 60, least: 0.25 };

/** @type {Town | null} */
let town = null;
/** @type {Persona[]} */
let personas = [];
/** @type {Entry[]} */
let entries = [];
/** @type {string | null} */
let chosen = null;
let owner = false;
let loading = Promise.resolve();

document.documentElement.dataset.theme = state.preferences.theme;
translatePage();
const clock = new Clock();
const map = new TownMap((id) => {
  chosen = id;
  openTab(byId("tab-residents"), true);
});
const economy = new EconomyPanel(refresh);
const townSettings = new TownSettings(refresh);
const tabs = [...byId("tabs").querySelectorAll("button")];
const isOpen = (/** @type {string} */ name) => byId(`tab-${name}`).ariaSelected === "true";

/**
 * @param {HTMLElement} tab
 * @param {boolean} [focus]
 */
function openTab(tab, focus = false) {
  for (const each of tabs) {
    Object.assign(each, { ariaSelected: String(each === tab), tabIndex: each === tab ? 0 : -1 });
    byId(each.getAttribute("aria-controls") ?? "").hidden = each !== tab;
  }
  if (focus) tab.focus();
  show();
  void refresh();
}

function show() {
  if (!town) return;
  const { name, time, weather, settings } = town;
  document.title = byId("town-name").textContent = name;
  const weekday = time && new Date(`${time.slice(0, 10)}T12:00`).toLocaleDateString(region(), { weekday: "long" });
  byId("town-now").textContent = time ? `${weekday} ${clockTime(time)} · ${capitalize(weather?.text ?? "")}` : "";
  byId("town-off").hidden = settings.town === "on";
  byId("switch-on").hidden = !owner || townSettings.isLocked("town");
  map.show(town, personas);
  map.mark(isOpen("residents") ? (chosen ?? town.residents.at(0)?.id ?? null) : null);
  showRecord(town, entries);
  showResidents(town, personas, chosen, (id) => {
    chosen = id;
    show();
  });
  economy.show(town, personas);
  townSettings.show(town);
  frame();
}

function frame() {
  if (!town || document.hidden) return;
  map.move(town, clock.now());
  showTalks(town, clock.now());
}

async function load() {
  if (!town) {
    ({ owner } = await request("GET", "/api/me"));
    if (owner) await townSettings.load();
    byId("tab-switches").hidden = !owner;
  }
  const changed = await request("GET", "/api/town", { query: { language: locale(), since: town?.revision } });
  if (changed) {
    if (changed.residents.some(({ id }) => !personas.some((persona) => persona.id === id)) || !town)
      personas = await request("GET", "/api/personas");
    ({ entries } = await request("GET", "/api/town/record", { query: { language: locale(), ...RECORD } }));
    clock.follow((town = changed));
  }
  if (isOpen("errands")) await economy.load();
}

/** One at a time, so that an older answer never replaces a newer one. */
function refresh() {
  loading = loading.then(async () => {
    const failure = await load().then(() => null, Failure.from);
    const problem = town?.problem;
    redraw(byId("notices"), [failure?.code, failure?.message, problem], () => {
      if (failure) return [noticeCard(failure.code, describe(failure.code, failure.message))];
      return problem
        ? [
            noticeCard(
              "town",
              make("div", "", make("strong", "", t("town.problem")), make("p", "hint", serverText(problem))),
            ),
          ]
        : [];
    });
    show();
  });
  return loading;
}

for (const tab of tabs) tab.onclick = () => openTab(tab);
byId("tabs").onkeydown = (event) => {
  const shown = tabs.filter((tab) => !tab.hidden);
  const index = shown.findIndex((tab) => tab === event.target);
  const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % shown.length, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  openTab(shown.at(next) ?? shown[0], true);
};
byId("switch-on").onclick = () => townSettings.change("town", "on");
// The conversation is usually in the tab that opened this one, with its call still going.
byId("back").onclick = () => {
  if (history.length === 1 && document.referrer.startsWith(location.origin)) window.close();
};
ignoreSecondClicks(window);
setUpStory();
setInterval(frame, FRAME_MS);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

const isFast = () => town?.settings.town === "on" && town.speed > 1;
for (;;) {
  if (!document.hidden || !town) await refresh();
  await pause(isFast() ? POLL_MS.fast : POLL_MS.real);
}
