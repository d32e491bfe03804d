import { Board } from "./board.js";
import { afterAPause, all, field, on, one } from "./dom.js";
import { askAbout, watchFiles } from "./frame.js";
import { linkRules, scrollToTheEnd } from "./report.js";
import { address, latestOnly, post, show, showRefusal } from "./requests.js";
import { rove } from "./roving.js";

const board = new Board(one("#table"));
const [showOdds, showWhy] = [latestOnly(), latestOnly()];
const query = new URLSearchParams(location.search);
const seat = { save: query.get("save") ?? "", side: query.get("side") ?? "", all: "" };
let [isWaiting, hasLooked, pointed] = [false, false, ""];

const decision = () => one("#decision").dataset;
const asSeated = (/** @type {Record<string, string>} */ more = {}) => ({
  ...seat,
  stamp: decision().stamp ?? "",
  ...more,
});

/**
 * A second click before the answer comes would be meant for the old question, so it is dropped.
 * @param {Record<string, string>} values
 */
async function act(values = {}) {
  if (isWaiting) return;
  isWaiting = true;
  const wasOnTheMap = document.activeElement?.matches(".viewport");
  showOdds(null);
  showWhy(null);
  try {
    await show(post("game", asSeated(values)));
    while ("busy" in decision()) {
      board.refresh();
      await show(post("game", asSeated()));
    }
  } finally {
    isWaiting = false;
  }
  settle(!(wasOnTheMap && decision().wants));
}

/** @param {boolean} takesFocus */
function settle(takesFocus) {
  const offered = all("[data-offer]").map((button) => button.dataset.offer ?? "");
  const picked = JSON.parse(decision().picked ?? "[]");
  board.refresh(offered, picked);
  if (hasLooked) board.camera?.bringIntoSight(board.whereAre(offered.length ? offered : picked));
  else board.lookAt([...offered, ...picked]);
  hasLooked ||= Boolean(decision().side);
  scrollToTheEnd();
  Object.assign(seat, { save: decision().save, side: decision().side, all: "" });
  history.replaceState(null, "", address("game", { save: seat.save, side: seat.side }));
  // A key that is still down from the last player must not open the next one's view.
  if (takesFocus)
    (all("#decision :is(#filter, [data-option])")[0] ?? one("#decision")).focus({ preventScroll: true });
  if (document.querySelector("#odds[data-wanted]")) {
    const asked = post("game-odds", asSeated({ pending: decision().pending ?? "" }));
    showOdds(asked).catch((failure) => showRefusal(failure, one("#odds")));
  }
}

board.onPick = (id) => {
  const button = all("[data-offer]").find((x) => x.dataset.offer === id);
  button?.click();
  return Boolean(button);
};

const askWhyNot = afterAPause(60, async () => {
  const id = pointed;
  if (!id) return;
  const answer = new DOMParser().parseFromString(
    await (await post("why", asSeated({ id }))).text(),
    "text/html",
  );
  if (id === pointed)
    board.explain(
      all("p", answer)
        .map((line) => `✗ ${line.textContent}`)
        .join("\n"),
    );
});

board.onPoint = (place, piece) => {
  const id = { place, piece }[decision().wants ?? ""] ?? "";
  const isOffered = all("[data-offer]").some((button) => button.dataset.offer === id);
  pointed = isOffered ? "" : id;
  if (isOffered) board.explain("✓ You may choose this.");
  askWhyNot();
};

on("click", "[data-option]", (button) => {
  const isSure = "sure" in button.dataset;
  const unasked = isSure && field("#unasked").checked ? "yes" : "";
  return act({ option: button.dataset.option ?? "", sure: isSure ? "yes" : "", unasked });
});
on("click", "[data-undo]", () => act({ undo: "yes" }));
on("click", "[data-again]", () => act());
on("click", "[data-seat]", (button) => {
  seat.side = button.dataset.seat ?? "";
  return act();
});
on("click", "[data-all]", () => {
  seat.all = "yes";
  return act();
});
on("click", "[data-why]", () => showWhy(post("why", asSeated())));
on("click", "[data-leave]", () => show(post("leave", asSeated())));
on("click", "[data-ask]", async () =>
  askAbout(Object.entries(await (await post("game-position", asSeated())).json())),
);

on("input", "#filter", () => {
  const wanted = field("#filter").value.trim().toLowerCase();
  for (const item of all(".offers li")) item.hidden = !item.textContent?.toLowerCase().includes(wanted);
  rove();
});
on("keydown", "#filter", (_, event) => {
  const left = all(".offers li:not([hidden]) [data-option]");
  const wanted = field("#filter").value.trim().toLowerCase();
  const only =
    left.length === 1 ? left[0] : left.find((button) => button.textContent?.toLowerCase() === wanted);
  if (event.key === "Enter" && only) only.click();
  else if (event.key === "Enter" || event.key === "ArrowDown") left[0]?.focus();
  else return;
  event.preventDefault();
});

// The game may have gone on in another tab, or its file have been changed.
document.addEventListener("visibilitychange", () => document.hidden || decision().pending || act());

linkRules("game-rule", () => ({ save: seat.save }));
watchFiles(() => {});
if ("busy" in decision()) await act();
else settle(true);
