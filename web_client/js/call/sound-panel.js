// The listening mode, the microphone and output pickers, and the volume.

import { setText } from "../i18n.js";
import { chosenMode, listeningMode, prefer, state, watch } from "../store.js";
import { byId } from "../ui/dom.js";

/**
 * @param {HTMLSelectElement} select
 * @param {MediaDeviceInfo[]} devices
 * @param {string} wanted
 */
function fill(select, devices, wanted) {
  const options = devices.map(({ label, deviceId }) => new Option(label, deviceId));
  select.replaceChildren(setText(new Option("", ""), "sound.default"), ...options);
  select.value = devices.some(({ deviceId }) => deviceId === wanted) ? wanted : "";
}

/** @param {import("./call.js").Call} call */
function setUpMode(call) {
  const select = byId("listening-mode", HTMLSelectElement);
  const modes = /** @type {const} */ ([null, "open", "wake", "push-to-talk"]);
  select.replaceChildren(...modes.map((mode) => setText(new Option("", mode ?? ""), `listening.${mode ?? "default"}`)));
  select.onchange = () => call.setMode(modes[select.selectedIndex]);
  const render = () => {
    select.value = chosenMode() ?? "";
    byId("listening-hint").hidden = listeningMode() !== "wake";
  };
  watch(() => [chosenMode(), listeningMode()], render);
  render();
}

/**
 * @param {import("./call.js").Call} call
 * @param {import("../audio/microphone.js").Microphone} microphone
 * @param {import("../audio/speaker.js").Speaker} speaker
 */
export function setUpSoundPanel(call, microphone, speaker) {
  const input = byId("microphone", HTMLSelectElement);
  const output = byId("output", HTMLSelectElement);
  const volume = byId("volume", HTMLInputElement);

  async function list() {
    const all = (await navigator.mediaDevices?.enumerateDevices().catch(() => [])) ?? [];
    const named = all.filter(({ label, deviceId }) => label && deviceId !== "default");
    fill(
      input,
      named.filter(({ kind }) => kind === "audioinput"),
      state.preferences.microphone,
    );
    fill(
      output,
      named.filter(({ kind }) => kind === "audiooutput"),
      state.preferences.output,
    );
    byId("devices-hint").hidden = named.length > 0;
    await speaker.setOutput(output.value);
  }

  setUpMode(call);
  input.onchange = () => {
    prefer({ microphone: input.value });
    if (state.phase !== "off") void microphone.open();
  };
  output.disabled = !speaker.canChooseOutput;
  output.onchange = () => {
    prefer({ output: output.value });
    void speaker.setOutput(output.value);
  };
  volume.valueAsNumber = state.preferences.volume;
  speaker.setVolume(volume.valueAsNumber);
  volume.oninput = () => {
    prefer({ volume: volume.valueAsNumber });
    speaker.setVolume(volume.valueAsNumber);
  };

  navigator.mediaDevices?.addEventListener("devicechange", list);
  microphone.addEventListener("change", list);
  void list();
}
