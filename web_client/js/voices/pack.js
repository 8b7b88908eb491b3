// The form for a GPT-SoVITS voice that somebody has trained: an archive, a folder, or loose files.

import { Failure, request } from "../api.js";
import { setText } from "../i18n.js";
import { button, field, fileButton, hint, input } from "../ui/controls.js";
import { Sheet, submitButton } from "../ui/dialogs.js";
import { make } from "../ui/dom.js";
import { FormStatus } from "../ui/form-status.js";
import { ServerField } from "./server-field.js";
import { tar } from "./tar.js";

/** @import { Schema } from "../types.js" */

const PART = /\.(ckpt|pth|list|lab|txt|wav|mp3|m4a|aac|ogg|opus|flac|webm)$/i;

export class PackSheet {
  #sheet = new Sheet("voices.newPack", { submit: () => this.#save() });
  #name = input({ required: true, maxLength: 80 });
  #server = new ServerField();
  #chosen = Object.assign(make("p"), { role: "status" });
  #outcome = new FormStatus(({ code }) => ({ name_taken: this.#name, bad_url: this.#server.input })[code]);
  /** @type {Blob | null} */
  #archive = null;
  #suggested = "";
  #onSaved;

  /** @param {(imported: Schema["ImportedPack"]) => void} onSaved */
  constructor(onSaved) {
    this.#onSaved = onSaved;
    const folder = input({ type: "file", webkitdirectory: true });
    folder.onchange = () => {
      this.take([...(folder.files ?? [])]);
      folder.value = "";
    };
    const pickers = make(
      "div",
      "row wrap",
      fileButton("pack.archive", ".zip,.tar,.gz,.tgz,.xz", (files) => this.take(files)),
      button("pack.folder", () => folder.click(), { symbol: "upload" }),
    );
    this.#sheet.body.append(
      make("div", "stack", hint("pack.how"), pickers, this.#chosen),
      make("div", "stack", field("draft.name", this.#name), this.#server.element, hint("pack.trust")),
    );
    this.#sheet.foot.append(this.#outcome.line, make("div", "row end", submitButton("save")));
  }

  open() {
    this.#sheet.open();
    void this.#server.look();
  }

  /** @param {File[]} files */
  take(files) {
    const [first] = files;
    if (!first) return;
    const isArchive = files.length === 1 && !PART.test(first.name) && !first.webkitRelativePath;
    // A dropped folder comes as one empty file.
    if (isArchive && !first.size) return this.#outcome.fail(new Failure("no_pack"));
    this.#archive = isArchive ? first : tar(files.filter(({ name }) => PART.test(name)));
    const source =
      first.webkitRelativePath.split("/")[0] || (files.find(({ name }) => /\.ckpt$/i.test(name)) ?? first).name;
    setText(this.#chosen, "pack.chosen", { source, size: Math.ceil(this.#archive.size / 1e6) });
    if (this.#name.value === this.#suggested)
      this.#name.value = this.#suggested = source.replace(/(-e\d+|\.tar)?\.[a-z7]{2,4}$/i, "").slice(0, 80);
    this.#outcome.clear();
  }

  #save() {
    return this.#outcome.run("pack.importing", async () => {
      if (!this.#archive) throw new Failure("no_pack");
      const query = { name: this.#name.value.trim(), url: this.#server.input.value.trim() };
      const imported = await request("POST", "/api/voices/packs", { file: this.#archive, query });
      this.#server.remember();
      this.#archive = null;
      this.#name.value = this.#suggested = "";
      delete this.#chosen.dataset.text;
      this.#chosen.replaceChildren();
      this.#sheet.dialog.close();
      this.#onSaved(imported);
    });
  }
}
