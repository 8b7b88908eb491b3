// Wires the page together.

import { Failure, request } from "./api.js";
import { setUpAppearance } from "./appearance.js";
import { Call } from "./call.js";
import { Chat } from "./chat.js";
import { desktopShell, setUpDesktop } from "./companion/desktop.js";
import { setUpPopOut } from "./companion/pop-out.js";
import { setUpDock } from "./dock.js";
import { byId } from "./dom.js";
import { setUpDrop } from "./drop.js";
import { Guests } from "./group/guests.js";
import { setUpHousehold } from "./household/household.js";
import { isMember, whoAmI } from "./household/me.js";
import { isKey, t } from "./i18n.js";
import { showLatency } from "./latency.js";
import { setUpCare } from "./life/care.js";
import { Life } from "./life/life.js";
import { setUpScene } from "./life/scene.js";
import { MemorySheet } from "./memory/memory-sheet.js";
import { Recalled } from "./memory/recalled.js";
import { Microphone } from "./microphone.js";
import { announce, dismiss, notify } from "./notices.js";
import { Cast } from "./personas/cast.js";
import { Picker } from "./personas/picker.js";
import { setUpPopups } from "./popups.js";
import { prefer, preferences } from "./preferences.js";
import { setUpReminders } from "./reminders/reminders.js";
import { setUpInspector } from "./inspector/inspector.js";
import { SettingsSheet } from "./settings.js";
import { SkillsSheet } from "./skills/skills-sheet.js";
import { setUpSoundPanel } from "./sound-panel.js";
import { Speaker } from "./speaker.js";
import { Stage } from "./stage.js";
import { untilReady } from "./startup.js";
import { VOICE_FAILURES } from "./voices/choice.js";
import { Player } from "./voices/player.js";
import { Recorder } from "./voices/recorder.js";
import { Studio } from "./voices/studio.js";

/** @import { Health, Message, Notice, RtviMessage, ServerEvent, Settings, TurnState } from "./types.js" */

setUpAppearance();
const microphone = new Microphone();
const speaker = new Speaker();
const call = new Call(microphone, speaker);
const stage = new Stage({ user: microphone.level, persona: speaker.level });
const chat = new Chat(call, report);
const sheet = new SettingsSheet((settings) => {
  dismiss(/^(llm_|embeddings$|learning$)/);
  showRemarks(settings.notices);
});
const openSettings = /** @type {const} */ ({ label: "action.settings", run: () => void sheet.open() });
const cast = new Cast();
const life = new Life();
const memory = new MemorySheet(chat);
const refreshReminders = setUpReminders(chat, report);
const recalled = new Recalled(chat);
const guests = new Guests({ call, cast, stage });
const picker = new Picker(cast, (persona, done) => guests.buttonFor(persona, done));
const studio = new Studio({ player: new Player(call, speaker), recorder: new Recorder(call) }, cast);
const openPersonas = /** @type {const} */ ({ label: "action.personas", run: () => picker.open() });
const openVoices = /** @type {const} */ ({ label: "action.voices", run: () => studio.open() });

/** @type {Health["status"]} */
let health = "starting";
/** @type {TurnState} */
let turn = "idle";
let phase = call.phase;

function render() {
  const state = chat.waiting && turn === "idle" ? "thinking" : turn;
  stage.render(health, call, state);
  byId("start", HTMLButtonElement).disabled = health !== "ready";
  byId("interrupt").hidden = state !== "thinking" && state !== "speaking";
}

function showFace() {
  const emotion = life.status?.emotion ?? "calm";
  const { current } = cast;
  if (current) stage.setFace((shown) => cast.art(current, shown), emotion);
}

/** Clear away what belonged to the persona before. */
function beginAfresh() {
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
  if (code === "llm_fallback") showRemarks([{ code, text: message }]);
  else notify(code, message, { action: placeToFix(code) });
}

/**
 * Standing remarks, in brief until they are dismissed. The settings always show them in full.
 * @param {Notice[]} notices
 */
function showRemarks(notices) {
  for (const { code, text } of notices) {
    if (preferences.dismissed.split(" ").includes(code)) continue;
    const onDismiss = () => prefer({ dismissed: `${preferences.dismissed} ${code}` });
    notify(code, isKey(`advice.${code}`) ? "" : text, { action: openSettings, onDismiss });
  }
}

/** @param {ServerEvent} event */
function onEvent(event) {
  chat.apply(event);
  switch (event.type) {
    case "state":
      turn = event.state;
      return render();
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
      return guests.take(event.guests, event.speaker);
    case "status":
      guests.feel(event.persona, event.status.emotion);
      return life.take(event.persona, event.status);
    case "persona":
      // Even if the page has switched already: the old persona's last messages can come until this does.
      beginAfresh();
      return cast.follow(event.persona);
    case "replaced":
      call.end();
      return notify("replaced", "", { action: { label: "action.takeBack", run: () => void call.start() } });
  }
}

function onPhase() {
  phase = call.phase;
  if (phase === "asking") dismiss(/^(replaced|refused|too_many_calls|rate_limited|no_route|offline)$/);
  if (phase === "live") {
    dismiss("offline");
    announce(t("call.began"));
    refresh();
  } else {
    turn = "idle";
    stage.captions.clear();
  }
  if (phase === "reconnecting") announce(t("status.reconnecting"));
  if (phase === "off") {
    announce(t("call.ended"));
    chat.refresh();
  }
}

/** Catch up with the server. What it cannot give yet is asked for again when it is ready and at each connection. */
function refresh() {
  chat.refresh();
  cast.refresh().catch(() => {});
}

call.onFailure = report;
call.onMessage = (/** @type {RtviMessage} */ { type, data }) => {
  if (type === "server-message") onEvent(data);
  if (type === "user-transcription") stage.captions.hear(data.text);
  if (type === "user-transcription" && data.final) chat.endSpokenTurn();
  if (type === "error-response") notify("general", data.error);
};
call.addEventListener("change", () => {
  if (call.phase !== phase) onPhase();
  render();
});
chat.addEventListener("change", () => {
  render();
  if (!chat.waiting) void life.refresh();
});
chat.onRecalled = (/** @type {Message} */ reply) => recalled.open(cast.current?.id ?? "", reply);
cast.addEventListener("switch", beginAfresh);
cast.addEventListener("change", () => {
  if (cast.current) stage.setPersona(cast.current);
  chat.history.follow(cast.current?.id ?? "");
  byId("open-memory", HTMLButtonElement).disabled = !cast.current;
  life.follow(cast.current?.id ?? "");
  showFace();
});
life.addEventListener("change", showFace);
microphone.addEventListener("change", () => {
  dismiss(/^mic_/);
  const { problem } = microphone;
  const retry = /** @type {const} */ ({ label: "retry", run: () => void microphone.open() });
  if (problem) notify(problem, "", { action: problem === "mic_insecure" ? undefined : retry });
});

setUpDock(call, microphone);
setUpSoundPanel(call, microphone, speaker);
setUpPopups();
new SkillsSheet(() => [refresh(), refreshReminders()]);
chat.onSkill = () => void cast.refresh().catch(() => {});
setUpHousehold();
setUpInspector();
if (desktopShell) void setUpDesktop({ stage, call, life, cast });
else setUpPopOut({ stage, call, life });
setUpScene(life);
setUpCare(life, chat, report);
setUpDrop({ sound: (file) => isMember() || studio.take(file), cards: (files) => (memory.sheet.dialog.open ? memory.take(files[0]) : isMember() || picker.take(files)) });
byId("open-personas").onclick = openPersonas.run;
byId("open-voices").onclick = openVoices.run;
byId("open-memory").onclick = () => memory.open(cast.current?.id ?? "");
byId("interrupt").onclick = () => {
  chat.interrupt();
  byId("history").focus({ preventScroll: true });
};
window.addEventListener("keydown", (event) => {
  const taken = event.defaultPrevented || document.querySelector("dialog[open]");
  if (event.key === "Escape" && !taken && !byId("interrupt").hidden) chat.interrupt();
});
window.addEventListener("pagehide", () => call.end());
document.addEventListener("visibilitychange", () => document.hidden || refresh());

render();
refresh();
void untilReady((status) => {
  health = status;
  render();
  if (status !== "ready") return;
  chat.composer.setReady(true);
  refresh();
  whoAmI()
    .then(({ owner }) => (owner ? request("GET", "/api/settings") : { notices: [] }))
    .then((/** @type {Pick<Settings, "notices">} */ { notices }) => showRemarks(notices))
    .catch(() => {});
});
