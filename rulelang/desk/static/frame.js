/** What every page does: it shows refusals, and notices when a file changes or the desk stops. */

import { on, one } from "./dom.js";
import { keep } from "./kept.js";
import { address, get, post, Refusal, show, valuesOf } from "./requests.js";
import { rove } from "./roving.js";

const PULSE_MILLISECONDS = 1000;
const notice = one("#notice");

/** @param {() => unknown} onChange Is called when a file of the book has changed. */
export function watchFiles(onChange) {
  let pulse = document.body.dataset.pulse;
  const beat = async () => {
    const now = await get("pulse").then(
      (response) => response.json(),
      () => ({ pulse }),
    );
    const hasChanged = now.pulse !== pulse;
    pulse = now.pulse;
    setTimeout(beat, PULSE_MILLISECONDS);
    if (hasChanged) onChange();
  };
  setTimeout(beat, PULSE_MILLISECONDS);
}

/** @param {string[][]} fields Of the question's form: its `position`, and perhaps an action and picks. */
export function askAbout(fields) {
  keep("question", String(new URLSearchParams(fields)));
  location.assign(address("question"));
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) {
    event.preventDefault();
    one("div", notice).innerHTML = event.reason.html;
    notice.hidden = !event.reason.html;
  }
});

for (const type of /** @type {const} */ (["pointerdown", "keydown"])) {
  on(type, "body", (_, event) => {
    const isOnIt = event.target instanceof Node && notice.contains(event.target);
    if (event instanceof KeyboardEvent ? event.key === "Escape" : !isOnIt) notice.hidden = true;
  });
}

on("click", "#notice > button", () => {
  notice.hidden = true;
});

// Such a form leads to another page. If it is refused, it stays as it was filled in.
on("submit", "form[data-goes]", (form, event) => {
  event.preventDefault();
  const page = (form.getAttribute("action") ?? "").split("?")[0];
  const button = /** @type {HTMLButtonElement} */ (one("button", form));
  button.disabled = true;
  return show(post(page, valuesOf(/** @type {HTMLFormElement} */ (form)))).finally(() => {
    button.disabled = false;
  });
});

rove();
