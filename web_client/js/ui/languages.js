// The languages that can be spoken, as in tts/languages.toml. The browser knows their names.

const CODES = `af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr
  ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc
  pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo
  yue zh`.split(/\s+/);
const FIRST = ["en", "zh"];

/** Each is named in its own language, so that its speakers find it whatever the page is in. */
export function languageOptions() {
  const named = (/** @type {string} */ code) => {
    const name = code === "zh" ? "普通话" : new Intl.DisplayNames([code, "en"], { type: "language" }).of(code);
    const text = name ?? code;
    return Object.assign(new Option(text[0].toLocaleUpperCase(code) + text.slice(1), code), { lang: code });
  };
  const others = CODES.filter((code) => !FIRST.includes(code)).map(named);
  return [...FIRST.map(named), ...others.sort((one, other) => one.text.localeCompare(other.text))];
}
