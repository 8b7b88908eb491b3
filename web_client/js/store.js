// The state that the page's parts share. They read `state`, change it with `update`, and follow it with `watch`.
// What concerns one view alone, such as the text in a search box, stays with that view.

/** @import { MicProblem } from "./audio/microphone.js" */
/** @import { Unsent } from "./chat/outbox.js" */
/** @import { Health, Me, Message, Persona, Status, TurnState } from "./types.js" */
/** @typedef {"off" | "asking" | "connecting" | "live" | "reconnecting"} Phase */
/** @typedef {"open" | "push-to-talk" | "wake"} Mode */

/**
 * @typedef {object} State
 * @property {Readonly<typeof DEFAULT_PREFERENCES>} preferences choices that this browser keeps; see `prefer`
 * @property {Health["status"]} health
 * @property {Me | null} me who is at this page, once the server has said
 * @property {Persona[]} personas empty until they have been listed
 * @property {Persona | null} persona the one in use
 * @property {Status | null} status its scene, mood and vitals
 * @property {Message[]} messages its conversation, as far back as that has been loaded
 * @property {boolean} hasEarlier whether the server has earlier messages
 * @property {Unsent[]} unsent typed, and not yet stored by the server
 * @property {{persona: string, messages: string, actions: string}} marks each changes when that does at the server
 * @property {boolean} waiting whether the reply to a typed message is on its way over HTTP
 * @property {Phase} phase of the call
 * @property {TurnState} turn
 * @property {boolean} muted by the user
 * @property {boolean} held whether push-to-talk's button is down
 * @property {boolean} micOpen whether the call has a microphone that no preview or recording has silenced
 * @property {MicProblem | null} micProblem
 * @property {Mode} serverMode the listening mode that the server last reported
 * @property {boolean} awake false while the server waits for the name: in wake mode, or in a quiet spell
 * @property {string[]} guests the ids of the other personas in a group call
 * @property {string} speaker the id of the host or guest who has the floor
 * @property {ReadonlyMap<string, string>} emotions the last that the call reported, by persona id
 */

const STORAGE_KEY = "voice-agent";
const DEFAULT_PREFERENCES = {
  theme: "",
  locale: "",
  microphone: "",
  output: "",
  volume: 100,
  listening: "",
  pushToTalk: false,
  dismissed: "",
  cleared: "[]",
  speechServer: "http://127.0.0.1:9880",
};

function storedPreferences() {
  try {
    const found = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");
    const valid = Object.entries(DEFAULT_PREFERENCES).filter(([name, usual]) => typeof found[name] === typeof usual);
    return Object.fromEntries(valid.map(([name]) => [name, found[name]]));
  } catch {
    return {};
  }
}

/** @type {Readonly<State>} */
export const state = {
  preferences: { ...DEFAULT_PREFERENCES, ...storedPreferences() },
  health: "starting",
  me: null,
  personas: [],
  persona: null,
  status: null,
  messages: [],
  hasEarlier: false,
  unsent: [],
  marks: { persona: "", messages: "", actions: "" },
  waiting: false,
  phase: "off",
  turn: "idle",
  muted: false,
  held: false,
  micOpen: false,
  micProblem: null,
  serverMode: "open",
  awake: true,
  guests: [],
  speaker: "",
  emotions: new Map(),
};

// With an event target, a listener that throws is reported and does not stop the others.
const updates = new EventTarget();

/** @param {Partial<State>} changes with a new list or object for one that changes, since `watch` compares identities */
export function update(changes) {
  Object.assign(state, changes);
  updates.dispatchEvent(new Event("update"));
}

/**
 * Call `listener` after each update that changes any of the values that `select` gives.
 * @template {unknown[]} Values
 * @param {() => [...Values]} select
 * @param {(before: Values) => unknown} listener
 */
export function watch(select, listener) {
  let seen = select();
  updates.addEventListener("update", () => {
    const before = seen;
    seen = select();
    if (seen.some((value, index) => value !== before[index])) listener(before);
  });
}

/** @param {Partial<typeof DEFAULT_PREFERENCES>} changes */
export function prefer(changes) {
  try {
    // Read again, since another tab may have stored other choices meanwhile.
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...storedPreferences(), ...changes }));
  } catch {
    // Storage is blocked, so the choice lasts until the page closes.
  }
  update({ preferences: { ...state.preferences, ...changes } });
}

// What follows from the state.

export const isMember = () => state.me?.owner === false;

/** Empty while none is in use. */
export const personaId = () => state.persona?.id ?? "";

export const isLive = () => state.phase === "live";

/** Whether the microphone's sound can go out. */
export const isAudible = () => state.micOpen && !state.muted;

/** The turn as it is shown, which takes in a typed message. */
export const activity = () => (state.waiting && state.turn === "idle" ? "thinking" : state.turn);

export const isReplying = () => activity() === "thinking" || activity() === "speaking";

/** The mode chosen in this browser, if any. Push-to-talk is kept apart, so that leaving it restores the mode before. */
export function chosenMode() {
  if (state.preferences.pushToTalk) return "push-to-talk";
  return /** @type {const} */ (["open", "wake"]).find((mode) => mode === state.preferences.listening) ?? null;
}

export const listeningMode = () => chosenMode() ?? state.serverMode;

export const isPushToTalk = () => listeningMode() === "push-to-talk";

/** What would become of words spoken now. `held` is push-to-talk with the button up. */
export function listeningState() {
  if (!isLive()) return "off";
  if (state.muted) return "muted";
  if (!isAudible()) return "off";
  if (isPushToTalk()) return state.held ? "open" : "held";
  return state.awake ? "open" : "dozing";
}

/** All that the call's controls show, for `watch`. */
export const callState = () => [
  state.health,
  state.phase,
  state.muted,
  state.held,
  state.micOpen,
  state.micProblem,
  listeningMode(),
  listeningState(),
];
