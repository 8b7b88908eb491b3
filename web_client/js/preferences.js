// Choices that belong to this browser rather than to the server.

const KEY = "voice-agent";
const DEFAULTS = {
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

function stored() {
  try {
    const found = JSON.parse(localStorage.getItem(KEY) ?? "{}");
    return Object.fromEntries(
      Object.entries(DEFAULTS).flatMap(([name, usual]) => (typeof found[name] === typeof usual ? [[name, found[name]]] : [])),
    );
  } catch {
    return {};
  }
}

/** @type {Readonly<typeof DEFAULTS>} */
export const preferences = { ...DEFAULTS, ...stored() };

/** @param {Partial<typeof DEFAULTS>} changes */
export function prefer(changes) {
  Object.assign(preferences, changes);
  try {
    localStorage.setItem(KEY, JSON.stringify({ ...stored(), ...changes }));
  } catch {
    // Storage is blocked, so the choice lasts until the page closes.
  }
}
