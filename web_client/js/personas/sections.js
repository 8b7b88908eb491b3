// Which of a persona's fields the editor shows, and in what order.

import { setText } from "../i18n.js";
import { hint } from "../ui/controls.js";
import { make } from "../ui/dom.js";
import { languageOptions } from "../ui/languages.js";
import { entries, flag, line, lines, number, oneOf, pairs, paragraphs, text } from "./fields.js";
import { EMOTIONS } from "./status.js";

/** @import { Key } from "../i18n.js" */
/** @import { Voice } from "../types.js" */
/** @import { Kind, Schema } from "./fields.js" */
/** @typedef {Key extends infer K ? (K extends `field.${infer Name}` ? Name : never) : never} FieldName */

/**
 * @param {Partial<Record<FieldName, Kind>>} kinds
 * @returns {Schema}
 */
const schema = (kinds) =>
  Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [name, [/** @type {Key} */ (`field.${name}`), kind]]));

const LORE = entries(schema({ name: line, keys: lines, content: text, constant: flag, enabled: flag }), {
  content: "",
  enabled: true,
});
const GOODS = entries(
  {
    ...schema({ name: line, aliases: lines, price: number, stock: number, food: flag }),
    description: ["field.about", text],
  },
  { name: "", price: 0, stock: 0 },
);
const language = oneOf(languageOptions);
const emotion = oneOf(() => EMOTIONS.map((each) => setText(new Option("", each), `emotion.${each}`)));

/**
 * @param {Voice[]} voices
 * @returns {[Key, Schema][]}
 */
export function sections(voices) {
  /** @param {Key} unset */
  const voiceOr = (unset) =>
    oneOf(() => [setText(new Option("", ""), unset), ...voices.map(({ id, name }) => new Option(name, id))]);
  const [voice, narrator] = [voiceOr("automatic"), voiceOr("field.ownVoice")];
  return [
    [
      "section.basics",
      schema({ name: line, description: text, aliases: lines, language, voice, fallback_voice: voice, vitals: flag }),
    ],
    [
      "section.character",
      schema({
        backstory: text,
        temperament: text,
        speaking_style: text,
        values: lines,
        expertise: lines,
        catchphrases: lines,
        taboos: lines,
        attitudes: pairs(["field.whom", line], ["field.attitude", text]),
      }),
    ],
    ["section.story", schema({ story: flag, narrator_voice: narrator })],
    ["section.lines", schema({ greetings: paragraphs, examples: paragraphs })],
    ["section.lore", schema({ lore: LORE, lore_scan_depth: number, lore_budget: number, lore_recursive: flag })],
    ["section.goods", schema({ goods: GOODS })],
    [
      "section.pictures",
      schema({ avatar: line, sprites: pairs(["emotions.which", emotion], ["field.file", line]), vrm: line }),
    ],
    [
      "section.prompt",
      schema({
        nickname: line,
        scenario: text,
        instructions: text,
        character_note: text,
        final_instructions: text,
        notes: text,
      }),
    ],
  ];
}

/**
 * Scenes are read-only here: their states, moves and hours refer to each other, and are easier to change as text.
 * @param {{states: Record<string, {label: string, note: string, next: string[]}>, schedule: Record<string, string | string[]>[]} | null} scenes
 */
export function describeScenes(scenes) {
  if (!scenes) return [hint("editor.noScenes")];
  /** @param {string} state */
  const named = (state) => scenes.states[state]?.label || state;
  const states = Object.entries(scenes.states).map(([state, { note, next }]) => {
    const hours = scenes.schedule
      .filter((each) => each.state === state)
      .map(({ days, start, end }) => `${[days].flat().join(", ")} ${start}–${end}`);
    const facts = [note, ...hours].filter(Boolean).map((fact) => make("p", "hint", fact));
    return make(
      "div",
      "",
      make("strong", "", named(state)),
      next.length ? ` → ${next.map(named).join(", ")}` : "",
      ...facts,
    );
  });
  return [...states, hint("editor.scenesInFile")];
}
