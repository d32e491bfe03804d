/** Asking the desk, and saying so when it refuses or has stopped. */

import { one, putParts } from "./dom.js";

/** @typedef {Record<string, string> | URLSearchParams} Values */

export class Refusal extends Error {
  /** @param {string} html The diagnostics; empty if the desk did not answer. */
  constructor(html) {
    super("The desk refused.");
    this.html = html;
  }
}

/**
 * With this tab's choice of errata and variants.
 * @param {string} page
 * @param {Values} [values]
 */
export function address(page, values = {}) {
  const query = new URLSearchParams(values);
  query.set("v", document.body.dataset.switches ?? "");
  return `${page}?${query}`;
}

/** @param {string} url @param {RequestInit} [options] */
async function send(url, options) {
  const response = await fetch(url, { ...options, headers: { "X-Parts": "1" } }).catch(() => null);
  // A desk that has been started again has another token.
  const hasStopped = !response || response.status === 403;
  one("#stopped").hidden = !hasStopped;
  if (hasStopped) throw new Refusal("");
  if (!response.ok && response.status !== 409) throw new Refusal(await response.text());
  return response;
}

/** @param {string} page @param {Values} [values] */
export function get(page, values) {
  return send(address(page, values));
}

/** @param {string} page @param {Values} [values] */
export function post(page, values = {}) {
  return send(address(page), { method: "POST", body: new URLSearchParams(values) });
}

/**
 * Shows the parts of an answer, or goes where it leads.
 * @param {Promise<Response>} request
 */
export async function show(request) {
  const response = await request;
  const next = response.headers.get("Location");
  if (next) location.assign(next);
  else putParts(await response.text());
}

/** Gives a `show` that leaves out an answer if a later one has been asked for. */
export function latestOnly() {
  let count = 0;
  /** @param {Promise<Response> | null} request With none, it only leaves out what is on its way. */
  return async (request) => {
    const own = ++count;
    try {
      const html = await (await request)?.text();
      if (own === count && html) putParts(html);
    } catch (failure) {
      if (own === count) throw failure;
    }
    return own === count;
  };
}

/** Gives a function that runs its tasks one at a time, in order. */
export function inTurn() {
  let last = Promise.resolve();
  /** @param {() => Promise<unknown>} task */
  return (task) => {
    const done = last.then(task);
    last = done.then(
      () => {},
      () => {},
    );
    return done;
  };
}

/** @param {HTMLFormElement} form */
export function valuesOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/** @param {unknown} failure @param {HTMLElement} place */
export function showRefusal(failure, place) {
  if (!(failure instanceof Refusal)) throw failure;
  place.innerHTML = failure.html;
}
