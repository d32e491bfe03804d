import { Board } from "./board.js";
import { all, field, form, on, one, putParts } from "./dom.js";
import { allowDragging } from "./dragging.js";
import { watchFiles } from "./frame.js";
import { keep, kept } from "./kept.js";
import { inTurn, latestOnly, post, show, showRefusal, valuesOf } from "./requests.js";

const [queued, showOdds] = [inTurn(), latestOnly()];
// The boxes that change nothing until a button is pressed.
const TYPED = "#title, [name^='new|']";
/** What has been entered since the form was last sent, by the box's id. The answer must not undo it. */
const unsent = new Map();
let waiting = 0;

function values() {
  return valuesOf(form("#question"));
}

/** @param {Board} board @param {Record<string, string> | URLSearchParams} changes */
async function update(board, changes = {}) {
  waiting += 1;
  one("main").ariaBusy = "true";
  await queued(() => send(board, changes)).finally(() => {
    waiting -= 1;
    one("main").ariaBusy = String(waiting > 0);
  });
}

/** @param {Board} board @param {Record<string, string> | URLSearchParams} changes */
async function send(board, changes) {
  const asked = values();
  for (const [name, value] of new URLSearchParams(changes)) asked.append(name, value);
  showOdds(null);
  unsent.clear();
  putParts(await (await post("question", asked)).text());
  for (const [id, value] of unsent) Object.assign(document.getElementById(id) ?? {}, { value });
  keep("question", String(values()));
  if (one("#question").dataset.ground !== one("main").dataset.ground) location.reload();
  light(board);
  if (document.querySelector("#odds[data-wanted]")) {
    showOdds(post("question-odds", values())).catch((failure) => showRefusal(failure, one("#odds")));
  }
}

/** Those that a click on the board may answer, the likeliest first. */
function openSteps() {
  return [...all("[data-step][data-open]"), ...all("[data-step][data-group]")];
}

/** @param {Board} board */
function light(board) {
  const allowed = openSteps()[0] ? all("[data-allowed] option", openSteps()[0]) : [];
  board.refresh(idsOf(allowed), [...chosen(), field("#selected").value]);
}

/** @param {HTMLElement[]} elements */
function idsOf(elements) {
  return elements.map((x) => x.getAttribute("value") ?? "").filter(Boolean);
}

function chosen() {
  return idsOf(all("[data-step] :is(option, input):checked"));
}

/** @param {HTMLInputElement} box @param {string} value */
function enter(box, value) {
  box.value = value;
  unsent.set(box.id, value);
}

/** @param {Board} board @param {string} id @param {boolean} isPiece */
function pick(board, id, isPiece) {
  const step = openSteps().find((x) =>
    all("option", x).some((option) => option.getAttribute("value") === id),
  );
  if (step) enter(field("select", step), id);
  if (isPiece) enter(field("#selected"), id);
  if (step || isPiece) update(board);
  return Boolean(step || isPiece);
}

async function start() {
  const board = new Board(one("#table"));
  board.onPick = (id, isPiece) => pick(board, id, isPiece);
  allowDragging(board, (cell, value) => {
    enter(field("#selected"), cell);
    update(board, { cell, value });
  });
  on("input", "#question :is(input, select, textarea)", (box) => {
    unsent.set(box.id, /** @type {HTMLInputElement} */ (box).value);
    keep("question", String(values()));
    one("#kept").replaceChildren();
  });
  on("submit", "#question", (_, event) => event.preventDefault());
  on("change", "#question :is(input, select, textarea)", async (element) => {
    const { value, dataset } = /** @type {HTMLInputElement} */ (element);
    if (element.id === "start") {
      await update(board, { start: value });
      board.lookAt([]);
    } else if (!element.matches(TYPED))
      await update(board, dataset.cell ? { cell: dataset.cell, value } : {});
  });
  on("click", "[data-add]", (button) => update(board, { add: button.dataset.add ?? "" }));
  on("click", "[data-keep]", (button) =>
    queued(() => show(post(button.dataset.keep ?? "", values())).catch((x) => showRefusal(x, one("#kept")))),
  );
  watchFiles(() => update(board));
  await update(board, new URLSearchParams(kept("question") ?? ""));
  board.lookAt(chosen());
}

if (document.querySelector("#table")) await start();
else watchFiles(() => location.reload());
