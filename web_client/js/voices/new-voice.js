// The forms for a new voice. Closing one keeps what is in it, until it is saved.

import { Failure, request, requestAudio } from "../api.js";
import { t } from "../i18n.js";
import { button, field, fold, group, hint, input, linesOf, select, textArea } from "../ui/controls.js";
import { Sheet, submitButton } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus, isFilledIn } from "../ui/form-status.js";
import { withProgress } from "../ui/progress.js";
import { byLanguage, isKokoros, languageName, titleOf, traitsOf } from "./catalogue.js";
import { ClipMaker } from "./clip-maker.js";
import { ServerField } from "./server-field.js";

/** @import { Key } from "../i18n.js" */
/** @import { Schema, Voice } from "../types.js" */
/** @import { AudioTools } from "./clip-maker.js" */
/**
 * @typedef {object} VoiceForm
 * @property {Key} title
 * @property {Node[]} content
 * @property {Record<string, HTMLElement>} controls by the names that the server's failures give them
 * @property {<T>(send: (draft: Schema["NewGptSovits" | "NewKokoro" | "NewOpenAi"]) => Promise<T>) => Promise<T>} withDraft
 * @property {() => void} saved clears the form for the next voice
 * @property {boolean} [previewsUnnamed] it is found by ear, and named afterwards
 */

/** @type {Record<string, string>} */
const FIELD_AT_FAULT = {
  name_taken: "name",
  bad_url: "url",
  server_unreachable: "url",
  wrong_server: "url",
  transcript_missing: "transcript",
  language_unsupported: "language",
  reference_missing: "path_map",
  bad_mapping: "path_map",
  weights_failed: "gpt_weights",
  weights_needed: "gpt_weights",
  key_refused: "api_key",
};
const LANGUAGES = /** @type {const} */ (["en", "zh", "ja", "ko", "yue"]);

const nameInput = () => input({ required: true, maxLength: 80 });
const speedInput = () => input({ type: "number", min: "0.5", max: "2", step: "any", placeholder: "1.0" });
/** @param {Partial<HTMLInputElement>} [properties] */
const codeInput = (properties) => input({ spellcheck: false, autocapitalize: "off", ...properties });
/** @param {{value: string}} control */
const given = ({ value }) => value.trim() || null;

/** @param {string} text lines of `here = there` */
function pathMap(text) {
  const pairs = linesOf(text).map((line) => line.split(/\s*=\s*/).map((side) => side.replace(/^(["'])(.*)\1$/, "$2")));
  if (pairs.some((pair) => pair.length !== 2 || pair.includes(""))) throw new Failure("bad_mapping");
  return Object.fromEntries(pairs);
}

/**
 * @param {ClipMaker} maker
 * @param {ServerField} server
 * @returns {VoiceForm}
 */
function gptSovits(maker, server) {
  const controls = {
    name: nameInput(),
    url: server.input,
    transcript: maker.transcript,
    language: select([
      ["", "automatic"],
      ...LANGUAGES.map((code) => /** @type {[string, Key]} */ ([code, `language.${code}`])),
    ]),
    servers: textArea({ spellcheck: false }),
    server_path: codeInput(),
    path_map: textArea({ spellcheck: false }),
    gpt_weights: codeInput(),
    sovits_weights: codeInput(),
    speed: speedInput(),
  };
  const { name, url, language, servers, server_path, path_map, gpt_weights, sovits_weights, speed } = controls;
  const more = /** @type {const} */ ([
    "language",
    "servers",
    "server_path",
    "path_map",
    "gpt_weights",
    "sovits_weights",
    "speed",
  ]);
  server_path.oninput = () => maker.askForTranscript();
  return {
    title: "voices.new",
    controls,
    content: [
      group("draft.clip", maker.element),
      group("draft.details", field("draft.name", name), server.element),
      fold("draft.more", ...more.map((each) => field(`draft.${each}`, controls[each]))),
    ],
    withDraft: (send) =>
      maker.use((clip) => {
        if (!clip && !given(server_path)) throw new Failure("no_clip");
        const urls = [url.value.trim(), ...linesOf(servers.value)];
        return send({
          engine: "gpt-sovits",
          name: name.value.trim(),
          url: urls.length > 1 ? urls : urls[0],
          clip: clip?.clip,
          transcript: maker.transcript.value.trim(),
          language: given(language),
          server_path: given(server_path),
          path_map: pathMap(path_map.value),
          gpt_weights: given(gpt_weights),
          sovits_weights: given(sovits_weights),
          speed: speed.valueAsNumber || null,
        });
      }),
    saved() {
      server.remember();
      for (const control of [name, language, server_path, gpt_weights, sovits_weights, speed]) control.value = "";
      maker.reset();
    },
  };
}

/** @returns {VoiceForm & {offer: (voices: Voice[], language: string) => void}} */
function blend() {
  const controls = {
    name: nameInput(),
    first: make("select"),
    second: make("select"),
    share: input({ type: "range", min: "5", max: "95", step: "5", value: "50" }),
    speed: speedInput(),
  };
  const { name, first, second, share, speed } = controls;
  const mix = make("p", "hint");
  function showMix() {
    const [one, other] = [first, second].map((each) => each.selectedOptions[0]?.dataset.title);
    mix.textContent = `${one} ${100 - share.valueAsNumber}% · ${other} ${share.value}%`;
    share.setAttribute("aria-valuetext", mix.textContent);
  }
  first.oninput = second.oninput = share.oninput = showMix;
  /** @param {Voice} voice */
  function option(voice) {
    const made = new Option([titleOf(voice), ...traitsOf(voice)].join(" · "), voice.id);
    made.dataset.title = titleOf(voice);
    return made;
  }
  return {
    title: "voices.newBlend",
    controls,
    content: [
      make(
        "div",
        "stack",
        hint("blend.how"),
        field("blend.first", first),
        field("blend.second", second),
        make("div", "", field("blend.share", share), mix),
        field("draft.name", name),
        field("draft.speed", speed),
      ),
    ],
    offer(voices, language) {
      const groups = byLanguage(voices.filter(isKokoros), language);
      for (const [place, control] of [first, second].entries()) {
        const chosen = control.value;
        control.replaceChildren(
          ...groups.map(([code, some]) =>
            Object.assign(make("optgroup", "", ...some.map(option)), { label: languageName(code) }),
          ),
        );
        control.value = chosen || control.options[place]?.value;
      }
      showMix();
    },
    withDraft: (send) =>
      send({
        engine: "kokoro",
        name: name.value.trim() || t("voices.newBlend"),
        blend: { [first.value]: 100 - share.valueAsNumber, [second.value]: share.valueAsNumber },
        speed: speed.valueAsNumber || null,
      }),
    saved() {
      name.value = speed.value = "";
    },
    previewsUnnamed: true,
  };
}

/** @returns {VoiceForm} */
function openAi() {
  const controls = {
    name: nameInput(),
    url: codeInput({ required: true, inputMode: "url", placeholder: "http://127.0.0.1:8880/v1" }),
    model: codeInput({ required: true, placeholder: "kokoro" }),
    voice: codeInput({ required: true, placeholder: "af_heart" }),
    languages: codeInput({ required: true, value: "en" }),
    api_key: input({ type: "password", autocomplete: "new-password" }),
    speed: speedInput(),
  };
  const { name, url, model, voice, languages, api_key, speed } = controls;
  return {
    title: "voices.newOpenAi",
    controls,
    content: [
      make(
        "div",
        "stack",
        hint("openai.hint"),
        field("draft.name", name),
        field("llm.url", url),
        make("div", "pair", field("llm.model", model), field("openai.voice", voice)),
        field("openai.languages", languages),
        field("openai.key", api_key),
        field("draft.speed", speed),
      ),
    ],
    withDraft: (send) =>
      send({
        engine: "openai",
        name: name.value.trim(),
        url: url.value.trim(),
        model: model.value.trim(),
        voice: voice.value.trim(),
        languages: languages.value.split(/[\s,，、]+/).filter(Boolean),
        api_key: given(api_key),
        speed: speed.valueAsNumber || null,
      }),
    saved() {
      for (const control of [name, voice, api_key, speed]) control.value = "";
    },
  };
}

/**
 * @param {VoiceForm} form
 * @param {AudioTools} audio
 * @param {(voice: Voice) => void} onSaved
 */
function draftSheet({ title, content, controls, withDraft, saved, previewsUnnamed }, { player }, onSaved) {
  const outcome = new FormStatus(({ code, message }) => {
    // These sentences start with the field's path, whose last part is its name.
    const named = ["invalid", "bad_voice"].includes(code) ? message.split(" ")[0].match(/\w+/g)?.reverse() : null;
    const control = [FIELD_AT_FAULT[code], ...(named ?? [])]
      .map((name) => controls[name])
      .find((each) => each instanceof Element);
    return control?.closest("[hidden]") ? null : control;
  });
  const save = () =>
    outcome.run("saving", async () => {
      const voice = await withDraft((draft) => request("POST", "/api/voices", { body: draft }));
      saved();
      sheet.dialog.close();
      onSaved(voice);
    });
  const progress = make("div", "progress");
  const sheet = new Sheet(title, { submit: save });
  /** @param {AbortSignal} signal */
  const speak = (signal) =>
    withDraft((draft) => {
      const speech = requestAudio("POST", "/api/voices/preview", { body: { draft }, signal });
      return draft.engine === "kokoro" ? withProgress(progress, speech) : speech;
    });
  /** @type {HTMLButtonElement} */
  const preview = button(
    "voices.preview",
    () => (previewsUnnamed || isFilledIn(sheet.form)) && player.toggle(preview, outcome, speak),
    {
      symbol: "play",
    },
  );
  sheet.body.append(...content);
  sheet.foot.append(progress, outcome.line, make("div", "row end", preview, submitButton("save")));
  return sheet;
}

/**
 * @param {AudioTools} audio
 * @param {(voice: Voice) => void} onSaved
 */
export function newVoiceSheets(audio, onSaved) {
  const maker = new ClipMaker(audio);
  window.addEventListener("beforeunload", (event) => maker.clip && event.preventDefault());
  const server = new ServerField();
  const blending = blend();
  const [cloned, blended, served] = [gptSovits(maker, server), blending, openAi()].map((form) =>
    draftSheet(form, audio, onSaved),
  );
  return {
    maker,
    openCloned() {
      cloned.open();
      void server.look();
    },
    openBlended: () => blended.open(),
    openServed: () => served.open(),
    offerToBlend: blending.offer,
  };
}
