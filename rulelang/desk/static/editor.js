/**
 * The text editor. It saves as you type, and only over the text that it last saw in the file. Until a save
 * has been confirmed, the browser keeps the text too.
 */

import { colours } from "./colours.js";
import { afterAPause, field, hit, one, putParts } from "./dom.js";
import { forget, keep, kept } from "./kept.js";
import { get, inTurn, post, Refusal } from "./requests.js";
import * as cm from "./vendor/editor.js";

/** @typedef {{ text: string, stamp: string }} Text */
/** @typedef {{ line: number, column: number, end: number, severity: "error" | "warning", message: string }} Mark */

const [SAVE_AFTER, TRY_AGAIN_AFTER] = [350, 2000];

export class Editor {
  name = "";
  /** The file as it was last read or written. @type {Text} */
  #seen = { text: "", stamp: "" };
  /** The file as it is now, if someone else has changed it under unsaved typing. @type {Text | null} */
  #theirs = null;
  #queued = inTurn();
  #saveSoon = afterAPause(SAVE_AFTER, () => this.save());
  #tryAgain = afterAPause(TRY_AGAIN_AFTER, () => this.save());
  #isChecking = false;
  #checksWanted = 0;

  /** @param {{ reserved: string[], others: string[] }} keywords @param {() => unknown} onSaved */
  constructor(keywords, onSaved) {
    this.onSaved = onSaved;
    this.extensions = [
      cm.minimalSetup,
      cm.lineNumbers(),
      cm.lintGutter(),
      cm.indentUnit.of("  "),
      cm.keymap.of([...cm.searchKeymap, { key: "Mod-s", run: () => Boolean(this.save()) }]),
      cm.EditorView.lineWrapping,
      cm.EditorView.contentAttributes.of({ "aria-label": "Text editor", tabindex: "0" }),
      cm.EditorView.updateListener.of((update) => update.docChanged && this.#typed()),
      colours(keywords),
    ];
    this.view = new cm.EditorView({ parent: one("#editor") });
    one("#conflict").addEventListener("click", (event) =>
      this.#settle(hit(event, "button")?.getAttribute("value")),
    );
  }

  get text() {
    return this.view.state.doc.toString();
  }

  get isUnsaved() {
    return this.text !== this.#seen.text;
  }

  /** @param {string} name */
  async open(name) {
    await this.save();
    await this.#queued(async () => {
      const found = await this.#read(name);
      const draft = /** @type {Text | null} */ (kept(`text ${name}`));
      const isOutOfDate = draft && draft.stamp !== found.stamp && draft.text !== found.text;
      [this.name, this.#seen] = [name, isOutOfDate ? { text: found.text, stamp: draft.stamp } : found];
      field("#files").value = name;
      this.view.setState(cm.EditorState.create({ doc: (draft ?? found).text, extensions: this.extensions }));
      this.#showConflict(isOutOfDate ? found : null);
    });
    await this.save();
    this.check();
  }

  /** @param {string} name @returns {Promise<Text>} */
  async #read(name) {
    return (await get("file", { name })).json();
  }

  #typed() {
    if (this.isUnsaved) {
      this.#keepDraft();
      this.#saveSoon();
    } else forget(`text ${this.name}`);
    this.#say(this.isUnsaved ? "Saving…" : "✓ Saved");
  }

  #keepDraft() {
    const isKept = keep(`text ${this.name}`, { text: this.text, stamp: this.#seen.stamp });
    window.onbeforeunload = isKept ? null : (event) => this.isUnsaved && event.preventDefault();
  }

  /** @param {string} words */
  #say(words, hasFailed = false) {
    Object.assign(one("#saving"), { textContent: words, className: hasFailed ? "failed" : "" });
  }

  save() {
    return this.#queued(async () => {
      if (this.#theirs) return this.#say("Not saved", true);
      if (this.isUnsaved && !(await this.#write())) return;
      if (this.isUnsaved) this.#keepDraft();
      else forget(`text ${this.name}`);
      this.#say(this.isUnsaved ? "Saving…" : this.#seen.stamp ? "✓ Saved" : "Not yet written");
    });
  }

  /** Gives whether it was written. */
  async #write() {
    const text = this.text;
    try {
      const response = await post("file", { name: this.name, text, stamp: this.#seen.stamp });
      const answer = await response.json();
      if (!response.ok && answer.text !== text) {
        this.#showConflict(answer);
        return false;
      }
      this.#seen = { text, stamp: answer.stamp };
    } catch (failure) {
      if (!(failure instanceof Refusal)) throw failure;
      const why = new DOMParser().parseFromString(failure.html, "text/html").querySelector("li")
        ?.childNodes[1];
      this.#say(`Not saved, but kept in this browser.${why?.textContent ?? ""}`, true);
      this.#tryAgain();
      return false;
    }
    this.onSaved();
    return true;
  }

  /** Takes up whatever has been written to the file from elsewhere. */
  catchUp() {
    return this.#queued(async () => {
      const found = await this.#read(this.name);
      if (found.stamp === this.#seen.stamp) return;
      if (this.isUnsaved && found.text !== this.text) this.#showConflict(found);
      else this.#take(found);
    });
  }

  /** As one edit, which can be undone. @param {Text} found */
  #take(found) {
    const [old, { text }] = [this.text, found];
    let from = 0;
    while (from < old.length && old[from] === text[from]) from++;
    this.#seen = found;
    this.#showConflict(null);
    this.view.dispatch({
      changes: { from, to: old.length, insert: text.slice(from) },
      effects: cm.EditorView.scrollIntoView(text.startsWith(old) ? text.length : from),
      annotations: cm.isolateHistory.of("full"),
    });
    this.#typed();
  }

  /** @param {Text | null} theirs */
  #showConflict(theirs) {
    this.#theirs = theirs;
    one("#conflict").hidden = !theirs;
    one("#conflict pre").textContent = theirs?.text ?? "";
    if (theirs) this.#say("Not saved", true);
  }

  /** @param {string | null | undefined} whose */
  #settle(whose) {
    if (!(this.#theirs && whose)) return;
    if (whose === "theirs") this.#take(this.#theirs);
    else {
      this.#seen = this.#theirs;
      this.#showConflict(null);
      this.save();
    }
    this.view.focus();
  }

  /** One check runs at a time. Any that are asked for meanwhile become one more. */
  async check() {
    this.#checksWanted++;
    if (this.#isChecking) return;
    this.#isChecking = true;
    try {
      for (let done = 0; done < this.#checksWanted; ) {
        done = this.#checksWanted;
        const answer = await (await get("check", { name: this.name })).json();
        putParts(answer.html);
        if (answer.stamp === this.#seen.stamp && !this.isUnsaved) this.#underline(answer.marks);
      }
    } finally {
      this.#isChecking = false;
    }
  }

  /** @param {Mark[]} marks */
  #underline(marks) {
    const { doc } = this.view.state;
    const placed = marks.map(({ line, column, end, severity, message }) => {
      const { from, to, text } = doc.line(Math.min(line, doc.lines));
      // The server counts characters, and the editor their halves.
      const at = (/** @type {number} */ count) => from + [...text].slice(0, count - 1).join("").length;
      return { from: at(column), to: end ? at(end) : to, severity, message };
    });
    this.view.dispatch(cm.setDiagnostics(this.view.state, placed));
  }

  /** @param {number} line Any line past the last is the last. */
  goTo(line) {
    const { doc } = this.view.state;
    this.view.dispatch({
      selection: { anchor: doc.line(Math.min(line, doc.lines)).from },
      scrollIntoView: true,
    });
    this.view.focus();
  }
}
