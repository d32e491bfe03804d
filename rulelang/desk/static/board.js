/** A board: the map with its stacks, and the boxes beside it. The page says what a click on them means. */

import { Camera } from "./camera.js";
import { all, field, hit, one } from "./dom.js";
import { byDistance, drawn, nextPlace, outlineOf, placesOf } from "./places.js";
import { rove } from "./roving.js";

/** @typedef {import("./places.js").Place} Place */

/** @type {Record<string, number[]>} */
const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number>} */
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export class Board {
  /** Gives whether it had a use for this place or piece. @type {(id: string, isPiece: boolean) => boolean} */
  onPick = () => false;
  /** Is told of what the pointer or the keys have come to. @type {(place: string, piece: string) => void} */
  onPoint = () => {};
  /** Whether dragging from here moves the map. @type {(event: Event) => boolean} */
  mayPan = () => true;
  /** @type {Map<string, Place>} */
  places = new Map();
  /** @type {Camera | null} */
  camera = null;
  /** @type {Place | undefined} */
  #cursor;
  #pointed = "";
  #opened = "";
  #lights = drawn("g", {});
  #ring = drawn("g", {});

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    element.addEventListener("click", (event) => this.#clicked(event));
    const viewport = /** @type {HTMLElement | null} */ (element.querySelector(".viewport"));
    if (!viewport) return;
    this.places = placesOf(one(".ground", element));
    this.camera = new Camera(viewport, (event) => this.mayPan(event));
    one(".lights", element).append(this.#lights, this.#ring);
    viewport.addEventListener("keydown", (event) => this.#pressed(event));
    element.addEventListener("pointerover", (event) => event.buttons || this.#over(event));
    element.addEventListener("focusin", (event) => hit(event, ".piece") && this.#over(event));
    element.addEventListener("pointerleave", () => this.#point(undefined, null));
    element.addEventListener("keydown", (event) => event.key === "Escape" && this.#close());
    element.addEventListener("change", (event) => this.#showOverlay(hit(event, ".legend input")));
    const finder = field(".go-to", element);
    finder.addEventListener("keydown", (event) => event.key === "Enter" && this.#find(finder.value));
  }

  /**
   * Call it whenever the counters have changed.
   * @param {string[]} offered The ids of the places and pieces that may be chosen.
   * @param {string[]} marked Those that have been.
   */
  refresh(offered = [], marked = []) {
    this.#open(this.#spot(this.#opened) ? this.#opened : "");
    for (const [className, ids] of Object.entries({ offered, marked })) {
      const wanted = new Set(ids.filter(Boolean));
      for (const x of all(".piece, .box", this.element)) {
        x.classList.toggle(className, wanted.has(x.dataset.id ?? x.dataset.box ?? ""));
      }
    }
    const outlines = (/** @type {string[]} */ ids, /** @type {string} */ className) =>
      [...new Set(ids)]
        .flatMap((id) => this.places.get(id) ?? [])
        .map((place) => outlineOf(place, className));
    this.#lights.replaceChildren(...outlines(offered, "offered"), ...outlines(marked, "marked"));
    const boxes = one(".boxes", this.element);
    const first = all(".offered", boxes)[0];
    if (first) boxes.scrollTop += first.getBoundingClientRect().top - boxes.getBoundingClientRect().top - 30;
    this.#pointed = "";
    this.explain("");
    rove();
  }

  /**
   * Where these places and pieces are on the map.
   * @param {string[]} ids
   */
  whereAre(ids) {
    const wanted = new Set(ids);
    const pieces = all(".spot .piece", this.element).filter((piece) => wanted.has(piece.dataset.id ?? ""));
    const places = [...ids, ...pieces.map((piece) => piece.closest(".spot")?.getAttribute("data-at") ?? "")];
    return places.flatMap((id) => this.places.get(id) ?? []);
  }

  /**
   * Frames these, or failing those, all the counters.
   * @param {string[]} ids
   */
  lookAt(ids) {
    const every = all(".spot .piece", this.element).map((piece) => piece.dataset.id ?? "");
    const found = this.whereAre(ids);
    this.camera?.frame(found.length ? found : this.whereAre(every), 1.1);
  }

  /** @param {string} text What the page has to say of the thing that is pointed at. */
  explain(text) {
    const line = this.element.querySelector(".pointed-at");
    if (line) line.textContent = [this.#pointed, text].filter(Boolean).join("\n");
  }

  /** The place under a pointer, even if a counter lies on it. @param {Event} event */
  placeOf(event) {
    const id = hit(event, ".spot")?.dataset.at;
    const index = hit(event, "[data-place]")?.dataset.place;
    return id ? this.places.get(id) : [...this.places.values()][Number(index ?? -1)];
  }

  /** @param {string} id */
  #spot(id) {
    return all(".spot", this.element).find((spot) => spot.dataset.at === id);
  }

  /** @param {string} id */
  #piecesAt(id) {
    const spot = this.#spot(id);
    return spot ? all(".piece", spot) : [];
  }

  /** @param {Event} event */
  #over(event) {
    this.#point(this.placeOf(event), hit(event, ".piece"));
  }

  /** @param {Place | undefined} place @param {HTMLElement | null} piece */
  #point(place, piece) {
    const pieces = place ? this.#piecesAt(place.id) : [];
    const names = (place ? pieces : piece ? [piece] : []).map((x) => x.title);
    const listed = names.length > 4 ? [...names.slice(-3), `${names.length - 3} more`] : names;
    const text = [place?.name, place?.facts[0], listed.join("; ")].filter(Boolean).join(" · ");
    if (text === this.#pointed) return;
    this.#pointed = text;
    this.explain("");
    this.#ring.replaceChildren(...(place ? [outlineOf(place, "cursor")] : []));
    this.onPoint(place?.id ?? "", (piece ?? pieces.at(-1))?.dataset.id ?? "");
  }

  /** @param {MouseEvent} event */
  #clicked(event) {
    const [tool, place, piece] = [hit(event, "[data-zoom]"), this.placeOf(event), hit(event, ".piece")];
    const box = hit(event, "[data-box]");
    if (tool?.dataset.zoom === "fit") this.camera?.fit();
    else if (tool) this.camera?.zoomBy(Number(tool.dataset.zoom));
    else if (hit(event, ".opened header button")) this.#close();
    else if (place) this.#choose(place);
    else if (piece) this.#choosePiece(piece, box);
    else if (box) this.onPick(box.dataset.box ?? "", false);
  }

  /** @param {HTMLElement} piece @param {HTMLElement | null} box */
  #choosePiece(piece, box) {
    if (this.onPick(piece.dataset.id ?? "", true) || piece.closest(".opened")) return;
    if (box && this.onPick(box.dataset.box ?? "", false)) return;
    this.#opened = "";
    this.#fill(piece.title, "", [piece]);
  }

  /** A place that the page has no use for opens its stack. @param {Place} place */
  #choose(place) {
    this.#cursor = place;
    const pieces = this.#piecesAt(place.id);
    if (
      this.onPick(place.id, false) ||
      (pieces.length === 1 && this.onPick(pieces[0].dataset.id ?? "", true))
    ) {
      this.#open("");
      return;
    }
    this.#open(place.id);
    const buttons = all(".opened .piece", this.element);
    (buttons.find((button) => button.matches(".offered")) ?? buttons[0])?.focus({ preventScroll: true });
  }

  /** @param {string} id */
  #open(id) {
    const place = this.places.get(id);
    const flags = this.#spot(id)?.querySelector(".flag")?.textContent;
    this.#opened = id;
    this.#fill(
      place?.name ?? "",
      [flags, ...(place?.facts ?? [])].filter(Boolean).join(" · "),
      this.#piecesAt(id),
    );
  }

  /** @param {string} name @param {string} facts @param {HTMLElement[]} pieces */
  #fill(name, facts, pieces) {
    const panel = /** @type {HTMLElement | null} */ (this.element.querySelector(".opened"));
    if (!panel) return;
    panel.hidden = !name;
    one("h2", panel).textContent = name;
    one("p", panel).textContent = facts;
    const copies = pieces.map((piece) => Object.assign(piece.cloneNode(true), { tabIndex: 0 }));
    one(":scope > div", panel).replaceChildren(...copies.reverse());
  }

  #close() {
    this.#open("");
    this.camera?.viewport.focus();
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    if (!this.camera || event.ctrlKey || event.metaKey || event.altKey) return;
    const { viewport, view } = this.camera;
    const [x, y] = view.invert([viewport.clientWidth / 2, viewport.clientHeight / 2]);
    const from = this.#cursor ?? byDistance(this.places.values(), { x, y })[0];
    if (event.key in WAYS)
      this.#goTo(this.#cursor ? nextPlace(this.places.values(), from, WAYS[event.key]) : from);
    else if (event.key in ZOOMS) this.camera.zoomBy(ZOOMS[event.key]);
    else if (event.key === "Enter" || event.key === " ") this.#choose(from);
    else return;
    event.preventDefault();
  }

  /** @param {Place} place */
  #goTo(place) {
    this.#cursor = place;
    this.camera?.bringIntoSight([place]);
    this.#point(place, null);
  }

  /** @param {string} typed */
  #find(typed) {
    const wanted = typed.trim().toLowerCase();
    const named = [...this.places.values()].map((place) => ({
      place,
      names: [place.id, place.name].map((name) => name.toLowerCase()),
    }));
    const piece = all(".spot .piece", this.element).find((x) => x.title.toLowerCase().includes(wanted));
    const place =
      (
        named.find(({ names }) => names.includes(wanted)) ??
        named.find(({ names }) => names[1].includes(wanted))
      )?.place ?? this.whereAre([piece?.dataset.id ?? ""])[0];
    if (!(wanted && place)) {
      this.#pointed = "";
      this.explain(`Nothing on the map is called “${typed}”.`);
      return;
    }
    this.camera?.frame([place]);
    this.#goTo(place);
    this.camera?.viewport.focus();
  }

  /** @param {HTMLElement | null} element */
  #showOverlay(element) {
    if (element instanceof HTMLInputElement) {
      one(`[data-overlay="${element.value}"]`, this.element).style.display = element.checked ? "" : "none";
    }
  }
}
