// The skills sheet. Each switch is saved as it is changed.

import { request } from "../api.js";
import { setText } from "../i18n.js";
import { button, field, group, hint, input, refill, select } from "../ui/controls.js";
import { Sheet } from "../ui/dialogs.js";
import { byId, make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { describe, noticeCard } from "../ui/notices.js";
import { SkillLog, skillName, skillPurpose } from "./log.js";

/** @import { Schema, SettingChanges, Settings } from "../types.js" */
/** @typedef {Schema["SkillInfo"]} Skill */

const WHILE_STARTING_MS = 1000;

export class SkillsSheet {
  #outcome = new FormStatus(({ message }) => (message.startsWith("web_search") ? this.#url : null));
  #problems = make("div", "stack");
  #all = input({ type: "checkbox" });
  #toolCalls = select([
    ["", "skills.toolCalls.auto"],
    ["on", "skills.on"],
    ["off", "skills.off"],
  ]);
  #list = make("div", "stack");
  #own = make("p", "hint");
  #engine = select([
    ["", "skills.off"],
    ["searxng", "skills.search.searxng"],
    ["ddgs", "skills.search.ddgs"],
  ]);
  #url = input({ spellcheck: false, inputMode: "url", placeholder: "http://127.0.0.1:8080" });
  #urlField = field("skills.search.url", this.#url);
  #noDdgs = hint("skills.search.missing");
  #servers = make("div", "stack");
  #rest = make(
    "fieldset",
    "skill-groups",
    group("skills.list", this.#list, this.#own, field("skills.toolCalls", this.#toolCalls)),
    group("skills.search", field("skills.search.engine", this.#engine), this.#urlField, this.#noDdgs),
    group("skills.mcp", this.#servers),
  );
  #log;
  #sheet = new Sheet("skills.title");
  /** @type {Settings | undefined} */
  #settings;
  /** Saves go in turn, since each starts from the lists that the last one left. */
  #saving = Promise.resolve();

  /** @param {() => unknown} onUndone an undo may have changed the persona or the reminders */
  constructor(onUndone) {
    this.#log = new SkillLog(this.#outcome, onUndone);
    this.#sheet.body.append(
      this.#problems,
      field("skills.all", this.#all),
      this.#rest,
      group("skills.log", this.#log.element),
    );
    this.#sheet.foot.append(this.#outcome.line);
    this.#all.onchange = () => this.#save(() => ({ skills: this.#all.checked ? "on" : "off" }));
    this.#toolCalls.onchange = () => this.#save(() => ({ llm_tools: this.#toolCalls.value || null }));
    this.#engine.onchange = this.#url.onchange = () => this.#searchChanged();
    byId("skills-entry").append(button("skills.open", () => this.open()));
  }

  async open() {
    this.#sheet.open();
    await this.#outcome.run("loading", async () => {
      this.#settings = await request("GET", "/api/settings");
      this.#showSearch();
      await Promise.all([this.#reload(), this.#log.reload()]);
    });
  }

  #searchChanged() {
    this.#urlField.hidden = this.#engine.value !== "searxng";
    const engine = this.#urlField.hidden ? this.#engine.value : this.#url.value.trim();
    if (!this.#urlField.hidden && !engine) this.#url.focus();
    this.#save(() => ({ web_search: engine || null }));
  }

  #showSearch() {
    const engine = String(this.#settings?.values.web_search ?? "");
    this.#engine.value = ["", "ddgs"].includes(engine) ? engine : "searxng";
    this.#urlField.hidden = this.#engine.value !== "searxng";
    if (!this.#urlField.hidden) this.#url.value = engine;
  }

  /** @param {() => SettingChanges} changes */
  #save(changes) {
    this.#saving = this.#saving.then(async () => {
      try {
        this.#settings = await request("PATCH", "/api/settings", { body: changes() });
        this.#outcome.say("skills.saved");
      } catch (error) {
        this.#outcome.fail(error);
      }
      await this.#reload().catch(() => {});
    });
  }

  /**
   * @param {"disabled_skills" | "allowed_tools"} setting
   * @param {string} name
   * @param {boolean} present
   */
  #listed(setting, name, present) {
    const others = [this.#settings?.values[setting] ?? []]
      .flat()
      .map(String)
      .filter((each) => each !== name);
    return { [setting]: present ? [...others, name] : others };
  }

  /** @param {...string} names */
  #locked(...names) {
    return names.some((name) => this.#settings?.locked.includes(name));
  }

  async #reload() {
    const { skills, servers, problems, folder, ddgs_installed } = await request("GET", "/api/skills");
    /** @type {Partial<Settings["values"]>} */
    const values = this.#settings?.values ?? {};
    Object.assign(this.#all, { checked: values.skills === "on", disabled: this.#locked("skills") });
    Object.assign(this.#toolCalls, { value: values.llm_tools ?? "", disabled: this.#locked("llm_tools") });
    this.#engine.disabled = this.#url.disabled = this.#locked("web_search");
    this.#rest.disabled = !this.#all.checked;
    this.#noDdgs.hidden = ddgs_installed || values.web_search !== "ddgs";
    this.#problems.replaceChildren(...problems.map((text) => noticeCard("skills", describe("skills", text))));
    this.#problems.hidden = !problems.length;
    setText(this.#own, "skills.own", { folder });
    refill(
      this.#list,
      skills.filter(({ mcp }) => !mcp).map((skill) => this.#switch(skill)),
    );
    const sections = servers.flatMap(({ name, state }) => [
      make("h3", "", name, " ", setText(make("span", "hint"), `skills.server.${state}`)),
      ...skills.filter(({ mcp }) => mcp?.server === name).map((skill) => this.#permission(skill)),
    ]);
    refill(this.#servers, sections.length ? sections : [hint("skills.mcp.none")]);
    if (servers.some(({ state }) => state === "starting")) {
      setTimeout(() => this.#sheet.dialog.open && this.#reload().catch(() => {}), WHILE_STARTING_MS);
    }
  }

  /** @param {Skill} skill */
  #switch({ name, description, enabled }) {
    const box = input({
      type: "checkbox",
      id: `skill-${name}`,
      checked: enabled,
      disabled: this.#locked("disabled_skills"),
    });
    box.dataset.focus = name;
    box.onchange = () => this.#save(() => this.#listed("disabled_skills", name, !box.checked));
    return make(
      "div",
      "field check",
      box,
      Object.assign(make("label", "", skillName(name)), { htmlFor: box.id }),
      skillPurpose(name, description),
    );
  }

  /** @param {Skill} skill */
  #permission({ name, description, enabled, mcp }) {
    const choice = select([
      ["ask", "skills.tool.ask"],
      ["allow", "skills.tool.allow"],
      ["off", "skills.off"],
    ]);
    const value = !enabled ? "off" : mcp?.allowed ? "allow" : "ask";
    Object.assign(choice, { id: `skill-${name}`, value, disabled: this.#locked("disabled_skills", "allowed_tools") });
    choice.dataset.focus = name;
    choice.onchange = () =>
      this.#save(() => ({
        ...this.#listed("disabled_skills", name, choice.value === "off"),
        ...this.#listed("allowed_tools", name, choice.value === "allow"),
      }));
    const caption = Object.assign(make("label", "", mcp?.tool ?? name), { htmlFor: choice.id });
    return make("div", "field tool", caption, choice, make("p", "hint", description));
  }
}
