/** A game's report, with its linked rules. */

import { dialog, on, one } from "./dom.js";
import { get, show } from "./requests.js";

/**
 * @param {string} page The one that gives a rule of this game.
 * @param {() => Record<string, string>} whichGame
 */
export function linkRules(page, whichGame) {
  const open = async (/** @type {string} */ at) => {
    await show(get(page, { ...whichGame(), at }));
    for (const button of one("#rule-part").querySelectorAll("button")) button.disabled = true;
    if (!dialog("#rule-dialog").open) dialog("#rule-dialog").showModal();
  };
  on("click", "[data-rule]", (button) => open(button.dataset.rule ?? ""));
  on("click", "#rule-part a[href^='#']", (link, event) => {
    event.preventDefault();
    return open(link.getAttribute("href")?.slice(1) ?? "");
  });
}

export function scrollToTheEnd() {
  const report = one("#report");
  report.scrollTop = report.scrollHeight;
}
