// Wires the page together.

import { Failure, request } from "./api.js";
import { Microphone } from "./audio/microphone.js";
import { Speaker } from "./audio/speaker.js";
import { setUpCallButtons } from "./call/buttons.js";
import { Call } from "./call/call.js";
import { setUpSoundPanel } from "./call/sound-panel.js";
import { setUpVoiceControls } from "./call/voice-controls.js";
import { followChanges } from "./chat/changes.js";
import { Chat } from "./chat/chat.js";
import { setUpReminders } from "./chat/reminders.js";
import { desktopShell, setUpDesktop } from "./companion/desktop.js";
import { setUpPopOut } from "./companion/pop-out.js";
import { setUpHousehold } from "./household/household.js";
import { whoAmI } from "./household/me.js";
import { isKey, t } from "./i18n.js";
import { ListsSheet } from "./lists/lists-sheet.js";
import { MemorySheet } from "./memory/memory-sheet.js";
import { RecalledSheet } from "./memory/recalled.js";
import { followPersona, refreshPersonas } from "./personas/personas.js";
import { PersonaPicker } from "./personas/picker.js";
import { keepStatusFresh, refreshStatus, setStatus } from "./personas/status.js";
import { setUpAppearance } from "./settings/appearance.js";
import { setUpInspector } from "./settings/inspector.js";
import { SettingsSheet } from "./settings/settings-sheet.js";
import { offerTimeZone } from "./settings/time-zone.js";
import { SkillsSheet } from "./skills/skills-sheet.js";
import { Guests } from "./stage/guests.js";
import { showLatency } from "./stage/indicators.js";
import { setUpScene } from "./stage/scene.js";
import { Stage } from "./stage/stage.js";
import { untilReady } from "./stage/startup.js";
import { setUpVitals } from "./stage/vitals.js";
import { isMember, personaId, prefer, state, update, watch } from "./store.js";
import { setUpPopups } from "./ui/dialogs.js";
import { byId } from "./ui/dom.js";
import { ignoreSecondClicks } from "./ui/double-click.js";
import { setUpDrop } from "./ui/drop.js";
import { announce, dismiss, notify } from "./ui/notices.js";
import { setUpVision, tookPicture } from "./vision/vision.js";
import { VOICE_FAILURES } from "./voices/choice.js";
import { Player } from "./voices/player.js";
import { Recorder } from "./voices/recorder.js";
import { VoicesSheet } from "./voices/voices-sheet.js";

/** @import { CallEvent, Message, Notice, RtviMessage } from "./types.js" */

setUpAppearance();
const microphone = new Microphone();
const speaker = new Speaker();
const call = new Call(microphone, speaker);
const stage = new Stage({ user: microphone.level, persona: speaker.level });
const chat = new Chat(call, report);
const settings = new SettingsSheet(({ notices }) => {
  dismiss(/^(llm_|embeddings$|learning$)/);
  showAdvisories(notices);
});
const memory = new MemorySheet(chat);
const refreshReminders = setUpReminders(speaker, report);
const recalled = new RecalledSheet(chat);
const guests = new Guests(call, stage);
const picker = new PersonaPicker((persona, done) => guests.buttonFor(persona, done));
const voices = new VoicesSheet({ player: new Player(call, speaker), recorder: new Recorder(call) });
const openSettings = /** @type {const} */ ({ label: "action.settings", run: () => void settings.open() });
const openPersonas = /** @type {const} */ ({ label: "action.personas", run: () => picker.open() });
const openVoices = /** @type {const} */ ({ label: "action.voices", run: () => voices.open() });

/** Clear away what belonged to the persona before. */
function leavePersona() {
  chat.restart();
  for (const { sheet } of [memory, recalled]) sheet.dialog.close();
  stage.captions.clear();
  dismiss(/^(declined|persona_file|memory)$/);
  dismiss(VOICE_FAILURES);
}

/** @param {string} code */
function placeToFix(code) {
  if (isMember()) return undefined;
  if (/^(llm|asr)_/.test(code)) return openSettings;
  if (code === "persona_file") return openPersonas;
  return VOICE_FAILURES.test(code) ? openVoices : undefined;
}

/** @param {Failure} failure */
function report({ code, message }) {
  // It quotes the reason why the voice is not here.
  if (code === "no_voice") dismiss(/^voice_download/);
  if (code === "llm_fallback") showAdvisories([{ code, text: message }]);
  else notify(code, message, { action: placeToFix(code) });
}

/**
 * Notices about the set-up, in brief until they are dismissed. The settings always show them in full.
 * @param {Notice[]} notices
 */
function showAdvisories(notices) {
  for (const { code, text } of notices) {
    if (state.preferences.dismissed.split(" ").includes(code)) continue;
    const onDismiss = () => prefer({ dismissed: `${state.preferences.dismissed} ${code}` });
    notify(code, isKey(`advice.${code}`) ? "" : text, { action: openSettings, onDismiss });
  }
}

/** @param {CallEvent} event */
function onEvent(event) {
  chat.apply(event);
  switch (event.type) {
    case "state":
      return update({ turn: event.state });
    case "message":
      refreshReminders();
      return stage.captions.follow(event.message);
    case "caption":
      return stage.captions.play(event);
    case "latency":
      return showLatency(event);
    case "notice":
      return report(new Failure(event.code, event.text));
    case "group":
      return update({ guests: event.guests, speaker: event.speaker });
    case "status":
      update({ emotions: new Map(state.emotions).set(event.persona, event.status.emotion) });
      return setStatus(event.persona, event.status);
    case "persona":
      // Even if the page has switched already: the old persona's last messages can come until this does.
      leavePersona();
      return followPersona(event.persona);
    case "replaced":
      call.end();
      return notify("replaced", "", { action: { label: "action.takeBack", run: () => void call.start() } });
  }
}

/** @param {RtviMessage} message */
function onMessage({ type, id, data }) {
  if (type === "server-message") onEvent(data);
  if (type === "user-transcription") stage.captions.hear(data.text);
  if (type === "user-transcription" && data.final) chat.endSpokenTurn();
  if (type === "error-response") chat.refused(id, new Failure(data.code, data.error));
}

function onPhase() {
  const { phase } = state;
  if (phase === "asking") dismiss(/^(replaced|refused|too_many_calls|rate_limited|no_route|offline)$/);
  if (phase === "live") {
    dismiss("offline");
    announce(t("call.began"));
    refresh();
  } else stage.captions.clear();
  if (phase === "reconnecting") announce(t("status.reconnecting"));
  if (phase === "off") {
    announce(t("call.ended"));
    chat.refresh();
  }
}

function onMicrophone() {
  dismiss(/^mic_/);
  const { problem } = microphone;
  const retry = /** @type {const} */ ({ label: "retry", run: () => void microphone.open() });
  if (problem) notify(problem, "", { action: problem === "mic_insecure" ? undefined : retry });
}

/** Catch up with the server. What it cannot give yet is asked for again when it is ready and at each connection. */
function refresh() {
  chat.refresh();
  refreshPersonas().catch(() => {});
}

async function onReady() {
  refresh();
  if (!(await whoAmI()).owner) return;
  const current = await request("GET", "/api/settings");
  showAdvisories(current.notices);
  offerTimeZone(current, report, refreshReminders);
}

call.onFailure = report;
call.onMessage = onMessage;
chat.onRecalled = (/** @type {Message} */ reply) => recalled.open(personaId(), reply);
microphone.addEventListener("change", onMicrophone);
watch(() => [state.phase], onPhase);
watch(
  () => [personaId(), state.personas.length > 0],
  ([, wereListed]) => wereListed && leavePersona(),
);
watch(
  () => [state.persona],
  () => (byId("open-memory", HTMLButtonElement).disabled = !state.persona),
);
watch(() => [state.marks.messages], refreshStatus);
watch(
  () => [state.marks.persona],
  () => state.marks.persona !== personaId() && refreshPersonas().catch(() => {}),
);

ignoreSecondClicks(window);
keepStatusFresh();
setUpCallButtons(call, microphone);
setUpSoundPanel(call, microphone, speaker);
setUpPopups();
new SkillsSheet(() => [refresh(), refreshReminders()]);
new ListsSheet();
setUpVoiceControls(report);
setUpHousehold();
setUpInspector();
if (desktopShell) void setUpDesktop({ stage, call });
else {
  setUpPopOut({ stage, call }, () => chat.interrupt());
  followChanges();
}
setUpScene();
setUpVitals(chat, report);
setUpVision(openSettings);
setUpDrop({
  pack: (files) => !isMember() && voices.takePack(files),
  sound: (file) => isMember() || voices.take(file),
  cards: async (files) =>
    memory.sheet.dialog.open ? memory.take(files[0]) : (await tookPicture(files)) || isMember() || picker.take(files),
});
byId("open-personas").onclick = openPersonas.run;
byId("open-voices").onclick = openVoices.run;
byId("open-memory").onclick = () => memory.open(personaId());
window.addEventListener("pagehide", () => call.end());
document.addEventListener("visibilitychange", () => document.hidden || refresh());

refresh();
untilReady().then(() => onReady().catch(() => {}));
