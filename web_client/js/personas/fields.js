// The editor's controls, one kind for each shape of value in a persona's file.

import { isKey, label, setText, t } from "../i18n.js";
import { button, field, hint, iconButton, input, linesOf, textArea } from "../ui/controls.js";
import { make } from "../ui/dom.js";

/** @import { Key } from "../i18n.js" */
/** @import { Input } from "../ui/controls.js" */
/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => any} read
 * @property {(path: string[]) => HTMLElement | null | undefined} find the input that a failure's path leads to
 */
/** @typedef {(key: Key, value: any) => Control} Kind */
/** @typedef {Record<string, [Key, Kind]>} Schema */

/**
 * @param {Key} key
 * @param {Input} control
 * @param {() => unknown} read
 * @returns {Control}
 */
const single = (key, control, read) => ({ element: field(key, control), read, find: () => control });

/** @type {Kind} */
export function line(key, value) {
  const control = input({ value: value ?? "", dir: "auto" });
  return single(key, control, () => control.value);
}

/** @type {Kind} */
export function text(key, value) {
  const control = textArea({ value: value ?? "" });
  return single(key, control, () => control.value);
}

/** @type {Kind} */
export function lines(key, value = []) {
  const control = textArea({ value: value.join("\n") });
  control.dataset.placeholder = "field.perLine";
  control.placeholder = t("field.perLine");
  return single(key, control, () => linesOf(control.value));
}

/** @type {Kind} */
export function flag(key, value) {
  const control = input({ type: "checkbox", checked: Boolean(value) });
  return single(key, control, () => control.checked);
}

/** @type {Kind} */
export function number(key, value) {
  const control = input({ type: "number", value: String(value ?? "") });
  return single(key, control, () => (control.value ? control.valueAsNumber : null));
}

/**
 * A value that is not among the options is added to them, so that it is not lost.
 * @param {() => HTMLOptionElement[]} options
 * @returns {Kind}
 */
export const oneOf = (options) => (key, value) => {
  const control = make("select", "", ...options());
  if (value && ![...control.options].some((option) => option.value === value)) control.append(new Option(value, value));
  control.value = value ?? control.options[0].value;
  return single(key, control, () => control.value || null);
};

/**
 * Controls for some of an object's fields.
 * @param {Schema} schema
 * @param {Record<string, any>} values
 */
export function record(schema, values) {
  const controls = Object.entries(schema).map(([name, [key, kind]]) => {
    const control = kind(key, values[name]);
    return { name, control, first: JSON.stringify(control.read()) };
  });
  return {
    elements: controls.map(({ control }) => control.element),
    /** Only what was edited, since a control may not give back exactly what it was given. */
    changes() {
      const edited = controls.filter(({ control, first }) => JSON.stringify(control.read()) !== first);
      return Object.fromEntries(edited.map(({ name, control }) => [name, control.read()]));
    },
    /** @param {string[]} path */
    find: ([name, ...rest]) => controls.find((each) => each.name === name)?.control.find(rest),
  };
}

/**
 * A list that rows can be added to and removed from.
 * @param {Key} key
 * @param {any[]} values
 * @param {(value: any) => Control} makeRow given undefined for a new row
 * @returns {Control & {rows: Control[]}}
 */
function list(key, values, makeRow) {
  /** @type {Control[]} */
  const rows = [];
  const items = make("div", "rows");
  /** @param {unknown} [value] */
  const append = (value) => {
    const row = makeRow(value);
    const remove = iconButton("close", "field.remove", () => {
      rows.splice(rows.indexOf(row), 1);
      remove.parentElement?.remove();
      add.focus();
    });
    rows.push(row);
    items.append(make("div", "", row.element, remove));
    return row;
  };
  const add = label(
    button("field.add", () => append().find([])?.focus(), { style: "link", symbol: "plus" }),
    "field.addTo",
    { list: t(key) },
  );
  values.forEach((value) => append(value));
  const hintKey = `${key}.hint`;
  return {
    rows,
    element: make(
      "fieldset",
      "list",
      setText(make("legend"), key),
      ...(isKey(hintKey) ? [hint(hintKey)] : []),
      items,
      add,
    ),
    read: () => rows.map((row) => row.read()),
    find: ([index, ...rest]) => rows[Number(index)]?.find(rest) ?? add,
  };
}

/**
 * Texts that may each run over several lines.
 * @type {Kind}
 */
export const paragraphs = (key, values) =>
  list(key, values, (value = "") => {
    const control = label(textArea({ value }), key);
    return { element: make("div", "field", control), read: () => control.value, find: () => control };
  });

/**
 * A table of names and values.
 * @param {[Key, Kind]} name
 * @param {[Key, Kind]} value
 * @returns {Kind}
 */
export const pairs = (name, value) => (key, table) => {
  const { element, rows } = list(key, Object.entries(table), (pair = []) => {
    const [left, right] = [name, value].map(([label, kind], index) => kind(label, pair[index]));
    return {
      element: make("div", "pair uneven", left.element, right.element),
      read: () => [left.read(), right.read()],
      find: ([side]) => (side ? right : left).find([]),
    };
  });
  return {
    element,
    read: () => Object.fromEntries(rows.map((row) => row.read()).filter((pair) => pair.some(Boolean))),
    find: ([named = ""]) => rows.find((row) => row.read()[0].trim() === named)?.find(named ? ["value"] : []),
  };
};

/**
 * A list of objects. Each is folded, and gets its controls when first opened, because a lorebook can have thousands.
 * Fields that the schema leaves out are kept.
 * @param {Schema} schema
 * @param {Record<string, unknown>} blank a new entry
 * @returns {Kind}
 */
export const entries = (schema, blank) => (key, values) =>
  list(key, values, (value = blank) => {
    const summary = make("summary");
    const element = make("details", "fold entry", summary);
    /** @type {ReturnType<typeof record> | undefined} */
    let form;
    const read = () => ({ ...value, ...form?.changes() });
    const build = () => {
      if (!form) element.append(make("div", "stack", ...(form = record(schema, value)).elements));
      return form;
    };
    const entitle = () => {
      const { name, keys, content } = read();
      summary.replaceChildren(
        make("span", "", name || keys?.join(", ") || content?.slice(0, 80) || t("field.unnamed")),
      );
    };
    entitle();
    element.oninput = entitle;
    element.ontoggle = build;
    return {
      element,
      read,
      find(path) {
        element.open = true;
        return build().find(path) ?? build().find(Object.keys(schema));
      },
    };
  });
