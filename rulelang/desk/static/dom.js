/** Finding elements, and putting the server's parts in their places. */

import { Idiomorph } from "./vendor/morph.js";

/**
 * The one element that a page is sure to have.
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export function one(selector, within = document) {
  const found = within.querySelector(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return /** @type {HTMLElement} */ (found);
}

/** @param {string} selector @param {ParentNode} [within] */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** @param {string} selector @param {ParentNode} [within] */
export function field(selector, within = document) {
  return /** @type {HTMLInputElement} */ (one(selector, within));
}

/** @param {string} selector */
export function form(selector) {
  return /** @type {HTMLFormElement} */ (one(selector));
}

/** @param {string} selector */
export function dialog(selector) {
  return /** @type {HTMLDialogElement} */ (one(selector));
}

/** @param {Event} event @param {string} selector */
export function hit(event, selector) {
  const target = event.target instanceof Element ? event.target : null;
  return /** @type {HTMLElement | null} */ (target?.closest(selector) ?? null);
}

/**
 * Listens on the document, so that it serves for elements that come later.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = hit(event, selector);
    if (element) handle(element, event);
  });
}

/**
 * Each part replaces the element with its id. Most are merged into it, which keeps the focus.
 * @param {string} html As the server's templates have escaped it.
 */
export function putParts(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const part of all("[data-part]", template.content)) {
    const old = document.getElementById(part.id);
    if (part.dataset.part === "replace") old?.replaceWith(part);
    else if (old) Idiomorph.morph(old, part, { callbacks: { beforeAttributeUpdated: leavesOpen } });
  }
}

/** @param {string} attribute */
function leavesOpen(attribute) {
  return attribute !== "open";
}

/**
 * Runs once the calls have stopped for so many milliseconds.
 * @param {number} delay
 * @param {() => unknown} run
 */
export function afterAPause(delay, run) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = window.setTimeout(run, delay);
  };
}
