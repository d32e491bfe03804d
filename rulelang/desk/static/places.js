/** The places of a map, as the living rules' drawing has them. */

import { all, one } from "./dom.js";

/** @typedef {{ id: string, x: number, y: number, name: string, facts: string[], element: Element }} Place */

/** @param {HTMLElement} ground @returns {Map<string, Place>} */
export function placesOf(ground) {
  const ids = JSON.parse(ground.dataset.ids ?? "[]");
  return new Map(
    all("[data-place]", ground).map((element, index) => {
      const [x, y] = (element.getAttribute("transform")?.match(/-?[\d.]+/g) ?? []).map(Number);
      const [name, ...facts] = (one("title", element).textContent ?? "").split("\n");
      return [ids[index], { id: ids[index], x, y, name, facts, element }];
    }),
  );
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
export function drawn(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @param {Place} place @param {string} className */
export function outlineOf(place, className) {
  const shape = /** @type {SVGElement} */ (one("use, rect, polygon", place.element).cloneNode());
  shape.removeAttribute("fill");
  shape.setAttribute("class", className);
  shape.setAttribute("transform", `translate(${place.x} ${place.y}) scale(0.92)`);
  return shape;
}

/**
 * Nearest first.
 * @param {Iterable<Place>} places
 * @param {{ x: number, y: number }} point
 */
export function byDistance(places, point) {
  const gap = (/** @type {Place} */ place) => Math.hypot(place.x - point.x, place.y - point.y);
  return [...places].sort((a, b) => gap(a) - gap(b));
}

/**
 * Where an arrow key leads. A step to the side counts for more than one ahead.
 * @param {Iterable<Place>} places
 * @param {Place} from
 * @param {number[]} way
 */
export function nextPlace(places, from, [dx, dy]) {
  const ahead = (/** @type {Place} */ place) => (place.x - from.x) * dx + (place.y - from.y) * dy;
  const aside = (/** @type {Place} */ place) => Math.abs((place.x - from.x) * dy - (place.y - from.y) * dx);
  const cost = (/** @type {Place} */ place) => Math.round(ahead(place) + 1.5 * aside(place));
  return [...places].filter((place) => ahead(place) > 1).sort((a, b) => cost(a) - cost(b))[0] ?? from;
}
