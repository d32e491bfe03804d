/** Follows long work: its progress, its parts as they come, and its Cancel button. */

import { one, putParts } from "./dom.js";
import { get, post } from "./requests.js";

const MILLISECONDS_BETWEEN_LOOKS = 250;
/** @type {Record<string, string>} */
const ENDINGS = {
  done: "✓ Finished.",
  cancelled: "Cancelled. What was found so far is below.",
  failed: "It has stopped.",
};

/**
 * Gives the state that it ends in.
 * @param {HTMLElement} bar
 * @param {() => void} [onParts]
 * @returns {Promise<string>}
 */
export async function followJob(bar, onParts) {
  const id = bar.dataset.job ?? "";
  const [words, progress, cancel] = ["span", "progress", "button"].map((part) => one(part, bar));
  cancel.addEventListener("click", () => post("cancel", { id }));
  for (let seen = 0; ; ) {
    const news = await (await get("job", { id, seen: String(seen) })).json();
    seen = news.seen;
    if (news.html) {
      putParts(news.html);
      onParts?.();
    }
    bar.dataset.state = news.state;
    if (news.state !== "running") {
      progress.hidden = cancel.hidden = true;
      words.textContent = ENDINGS[news.state];
      one(".job-faults", bar).innerHTML = news.faults;
      return news.state;
    }
    if (words.textContent !== `${news.doing}…`) words.textContent = `${news.doing}…`;
    if (news.total) progress.setAttribute("value", String(news.done / news.total));
    else progress.removeAttribute("value");
    await new Promise((resume) => setTimeout(resume, MILLISECONDS_BETWEEN_LOOKS));
  }
}
