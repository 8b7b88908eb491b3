import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { isKey, locale, region, t } from "../../web_client/js/i18n.js";
import en from "../../web_client/js/locales/en.js";
import zh from "../../web_client/js/locales/zh.js";
import { prefer, update } from "../../web_client/js/store.js";
import { define } from "./support.js";

const CLIENT = new URL("../../web_client/", import.meta.url);
const read = (path) => readFileSync(new URL(path, CLIENT), "utf8");
const found = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1] ?? match[2]);

test("English and Chinese have the same keys", () => {
  assert.deepEqual(Object.keys(zh).sort(), Object.keys(en).sort());
});

test("each wording has the same slots in both languages, apart from the persona's name, which is always given", () => {
  const slots = (text) => [...new Set(found(text, /\{(?!name\})(\w+)\}/g))].sort().join();
  assert.deepEqual(
    Object.keys(en).filter((key) => slots(en[key]) !== slots(zh[key])),
    [],
  );
});

test("no key is worded in two files", () => {
  for (const language of ["en", "zh"]) {
    const parts = readdirSync(new URL("js/locales/en", CLIENT)).map((name) => `${language}/${name}`);
    const source = [`${language}.js`, ...parts].map((path) => read(`js/locales/${path}`)).join("");
    assert.deepEqual(found(source, /^ {2}(?:"([^"]+)"|(\w+)):/gm).sort(), Object.keys(en).sort());
  }
});

test("each key that the HTML names has a wording", () => {
  const keys = found(read("index.html") + read("town.html"), /data-(?:text|label|placeholder)="([^"]+)"/g);
  assert.ok(keys.length > 50);
  assert.deepEqual(
    keys.filter((key) => !isKey(key)),
    [],
  );
});

test("the language is the one chosen, or else the first of the browser's that the page speaks", () => {
  define("navigator", { languages: ["fr-FR", "zh-TW", "en-GB"] });
  assert.deepEqual([locale(), region()], ["zh", "zh-TW"]);
  prefer({ locale: "en" });
  assert.deepEqual([locale(), region()], ["en", "en-GB"]);
  prefer({ locale: "" });
  define("navigator", { languages: ["fr-FR"] });
  assert.deepEqual([locale(), region()], ["en", "en"]);
});

test("a slot takes the persona's name as it is written", () => {
  update({ persona: { name: "$& {name}" } });
  assert.equal(t("avatar"), "Picture of $& {name}");
});

test("Chinese sets a Latin name off with spaces, and a Chinese name not", () => {
  prefer({ locale: "zh" });
  assert.match(t("status.idle", { name: "Wren" }), /Wren \p{sc=Han}/u);
  assert.doesNotMatch(t("status.idle", { name: "团子" }), / /);
});
