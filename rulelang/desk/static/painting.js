/** Painting the map. Strokes gather in the browser until they are written as one erratum. */

import { Board } from "./board.js";
import { all, field, form, on, one } from "./dom.js";
import { forget, keep, kept, refill } from "./kept.js";
import { byDistance, drawn, outlineOf, placesOf } from "./places.js";
import { get, post, show, valuesOf } from "./requests.js";

/** @typedef {import("./places.js").Place} Place */

// From the middle of a hexside, in the map's units. A hex is 35 across.
const NEAR_A_SIDE = 8;

export class Painter {
  /** Each is a field and its places with `|` between, and a value. @type {[string, string][]} */
  #strokes = [];
  /** The first of two places that are being joined. @type {Place | undefined} */
  #first;
  #layer = drawn("g", {});
  #hasPaintedASide = false;

  /** @param {(write: () => Promise<void>) => Promise<void>} writing Goes round whatever changes the file. */
  constructor(writing) {
    const board = new Board(one("#map"));
    const viewport = one(".viewport");
    this.board = board;
    this.form = form("#painting");
    this.isOfHexes = Boolean(viewport.querySelector(".hex"));
    one(".lights").prepend(this.#layer);
    board.mayPan = () => !this.#brush;
    board.onPick = (id) => this.#picked(id);
    viewport.addEventListener("pointerdown", () => {
      this.#hasPaintedASide = false;
    });
    for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
      viewport.addEventListener(type, (event) => event.buttons === 1 && this.#dragged(event));
    }
    viewport.addEventListener("keydown", () => (this.#hasPaintedASide = false), { capture: true });
    on("change", "#painting [name=field]", () => this.#takeUpPalette());
    on("input", "#painting", () => this.#show());
    on("click", "[data-undo]", () => this.#change(this.#strokes.slice(0, -1)));
    on("click", "[data-clear]", () => this.#change([]));
    on("submit", "#painting", async (_, event) => {
      event.preventDefault();
      await writing(async () => {
        await show(post("painting", valuesOf(this.form)));
        this.form.reset();
        this.#change([]);
      });
    });
    const draft = kept(this.#name);
    refill(this.form, draft?.typed ?? "");
    this.#change(draft?.strokes ?? []);
  }

  /** Call it when the server has sent the map again. */
  redraw() {
    this.board.places = placesOf(one(".ground"));
    one("#place").replaceChildren();
    this.#show();
  }

  get #name() {
    return `painting ${one(".masthead h1").textContent}`;
  }

  get #brush() {
    return field("[name=brush]:checked", this.form).value;
  }

  get #isBetween() {
    return Boolean(this.form.querySelector("[data-between] :checked"));
  }

  #takeUpPalette() {
    field(`[data-field="${field("[name=field]", this.form).value}"] input`, this.form).checked = true;
    this.#show();
  }

  /** @param {string} id */
  #picked(id) {
    const place = this.board.places.get(id);
    if (place?.element.matches(".region")) return true;
    if (!this.#brush) show(get("place", { id }));
    else if (place && !this.#isBetween) this.#paint([place]);
    else if (place && !this.#hasPaintedASide) {
      const first = this.#first;
      this.#first = first ? undefined : place;
      if (first && first !== place) this.#paint([first, place]);
      else this.#show();
    }
    return true;
  }

  /** @param {PointerEvent} event */
  #dragged(event) {
    const point = this.board.camera?.pointOf(event);
    const place = this.board.placeOf(event);
    if (!(this.#brush && point && place) || place.element.matches(".region")) return;
    if (!this.#isBetween) return this.#paint([place]);
    const [a, b] = this.isOfHexes ? byDistance(this.board.places.values(), point) : [];
    if (b && Math.hypot((a.x + b.x) / 2 - point.x, (a.y + b.y) / 2 - point.y) < NEAR_A_SIDE) {
      this.#hasPaintedASide = true;
      this.#first = undefined;
      this.#paint([a, b]);
    }
  }

  /** @param {Place[]} places */
  #paint(places) {
    const [name, value] = this.#brush.split("|");
    const key = [name, ...places.map((place) => place.id).sort()].join("|");
    if (new Map(this.#strokes).get(key) !== value) this.#change([...this.#strokes, [key, value]]);
    else this.#show();
  }

  /** @param {[string, string][]} strokes */
  #change(strokes) {
    this.#strokes = strokes;
    this.#show();
  }

  #show() {
    const strokes = new Map(this.#strokes);
    const shown = /** @type {HTMLInputElement | null} */ (this.form.querySelector("[name=field]"))?.value;
    for (const palette of all("[data-field]", this.form)) palette.hidden = palette.dataset.field !== shown;
    one(".viewport").classList.toggle("painting", Boolean(this.#brush));
    one(".strokes").hidden = !strokes.size;
    one(".strokes output").textContent = `${strokes.size} painted.`;
    field("[name=strokes]", this.form).value = JSON.stringify(Object.fromEntries(strokes));
    const first = this.#first ? [outlineOf(this.#first, "marked")] : [];
    this.#layer.replaceChildren(
      ...[...strokes].flatMap(([key, value]) => this.#drawing(key, value)),
      ...first,
    );
    if (strokes.size) keep(this.#name, { strokes: this.#strokes, typed: String(valuesOf(this.form)) });
    else forget(this.#name);
  }

  /** @param {string} key @param {string} value */
  #drawing(key, value) {
    const [name, ...ids] = key.split("|");
    const [a, b] = ids.flatMap((id) => this.board.places.get(id) ?? []);
    const brush = all("[name=brush]", this.form).find((x) => x.getAttribute("value") === `${name}|${value}`);
    if (!(a && brush)) return [];
    if (b) {
      const [x, y, dx, dy] = [(a.x + b.x) / 2, (a.y + b.y) / 2, (a.y - b.y) / 4, (b.x - a.x) / 4];
      const isASide = Boolean(brush.closest("[data-hexsides]"));
      const ends = isASide
        ? { x1: x - dx, y1: y - dy, x2: x + dx, y2: y + dy }
        : { x1: a.x, y1: a.y, x2: b.x, y2: b.y };
      return [drawn("line", { ...ends, class: value === "true" ? "" : "erased" })];
    }
    const [shape, label] = [outlineOf(a, "painted"), drawn("text", { x: a.x, y: a.y + 3 })];
    shape.style.fill = brush.dataset.colour ?? "";
    label.textContent = (brush.dataset.name ?? "").slice(0, 9);
    return [shape, label];
  }
}
