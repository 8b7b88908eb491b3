// The desktop window's menu, for the tray and for a right click. The page words it, and the window shows it.

import { Failure, request } from "../api.js";
import { t } from "../i18n.js";
import { choosePersona, refreshPersonas } from "../personas/personas.js";
import { callState, chosenMode, state, watch } from "../store.js";
import { byId } from "../ui/dom.js";
import { notify } from "../ui/notices.js";
import { listVoices, useVoice } from "../voices/choice.js";

/** @import { Key } from "../i18n.js" */
/** @import { ListedVoice, Settings } from "../types.js" */
/** @import { Shell } from "./desktop.js" */

/**
 * `null` is a separator.
 * @typedef {{id: string, label: string, run?: () => unknown, checked?: boolean, enabled?: boolean, items?: Item[]} | null} Item
 */

// The full page, in another browser, changes personas and voices with no word to this one.
const POLL_MS = 30_000;
const MOST_LISTED = 25;
const SIZES = /** @type {const} */ ([
  ["companion.small", 160],
  ["companion.medium", 240],
  ["companion.large", 360],
]);

/** @type {(key: Key, more: Partial<NonNullable<Item>>) => Item} */
const item = (key, more) => ({ id: key, label: t(key), ...more });

/**
 * A submenu that works one of the page's own lists.
 * @param {Key} key
 * @param {string} id of a `<select>`
 */
function fromSelect(key, id) {
  const select = byId(id, HTMLSelectElement);
  const items = [...select.options].map(({ value, text, selected }) => ({
    id: `${id} ${value}`,
    label: text,
    checked: selected,
    run() {
      select.value = value;
      select.dispatchEvent(new Event("change", { bubbles: true }));
    },
  }));
  return item(key, { items, enabled: items.length > 1 });
}

/** @type {(items: Item[]) => Item[]} */
const flattened = (items) => items.flatMap((each) => [each, ...flattened(each?.items ?? [])]);

/**
 * @param {Shell} shell
 * @param {import("../call/call.js").Call} call
 * @param {HTMLElement} character
 */
export function setUpMenu(shell, call, character) {
  /** @type {ListedVoice[]} */
  let voices = [];
  /** @type {Partial<Settings["values"]>} */
  let settings = {};
  let sent = "";

  /** @type {(id: string, items: Item[]) => Item[]} */
  const capped = (id, items) => {
    const listed = items.filter((each, index) => index < MOST_LISTED || each?.checked);
    return listed.length < items.length
      ? [...listed, null, item("companion.more", { id, run: () => shell.open_page() })]
      : items;
  };

  /** @returns {Item[]} */
  function build() {
    const off = state.phase === "off";
    const personas = state.personas.map(({ id, name, active }) => ({
      id: `persona ${id}`,
      label: name,
      checked: active,
      run: () => choosePersona(id),
    }));
    const ownVoice = item("companion.ownVoice", { checked: !settings.voice, run: () => useVoice(null) });
    const otherVoices = voices.map(({ id, name, active }) => ({
      id: `voice ${id}`,
      label: name,
      checked: active && Boolean(settings.voice),
      run: () => useVoice(id),
    }));
    const sizes = SIZES.map(([key, size]) => item(key, { run: () => (shell.resize(size), shell.settle()) }));
    return [
      item("call.mute", { checked: state.muted, enabled: !off, run: () => call.setMuted(!state.muted) }),
      fromSelect("listening.title", "listening-mode"),
      off
        ? item("call.start", { enabled: state.health === "ready", run: () => call.start() })
        : item("call.end", { run: () => call.end() }),
      null,
      item("companion.persona", { items: capped("personas", personas) }),
      item("companion.voice", { items: capped("voices", [ownVoice, ...otherVoices]) }),
      null,
      fromSelect("sound.microphone", "microphone"),
      fromSelect("sound.output", "output"),
      item("companion.size", { items: sizes }),
      fromSelect("look.language", "locale"),
      null,
      item("companion.page", { run: () => shell.open_page() }),
      item("companion.quit", {}), // the window does this itself
    ];
  }

  function send() {
    const menu = JSON.stringify(build());
    if (menu !== sent) shell.set_menu((sent = menu));
  }

  /** A failure leaves the lists as they are. */
  async function refresh() {
    await Promise.allSettled([
      refreshPersonas(),
      listVoices().then((listed) => (voices = listed)),
      request("GET", "/api/settings").then(({ values }) => (settings = values)),
    ]);
    send();
  }

  shell.chosen.connect(async (id) => {
    try {
      await flattened(build())
        .find((each) => each?.id === id)
        ?.run?.();
    } catch (error) {
      const { code, message } = Failure.from(error);
      notify(code, message);
    }
    // The window has ticked the item already, even if the change was refused.
    sent = "";
    send();
    await refresh();
  });
  watch(() => [...callState(), chosenMode()], send);
  document.addEventListener("translated", send);
  for (const id of ["microphone", "output"]) new MutationObserver(send).observe(byId(id), { childList: true });
  character.addEventListener("pointerenter", refresh);
  setInterval(refresh, POLL_MS);
  send();
  void refresh();
}
