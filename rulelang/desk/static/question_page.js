import { Board } from "./board.js";
import { all, field, form, on, one, putParts } from "./dom.js";
import { allowDragging } from "./dragging.js";
import { watchFiles } from "./frame.js";
import { keep, kept } from "./kept.js";
import { inTurn, latestOnly, post, show, showRefusal, valuesOf } from "./requests.js";

const [queued, showOdds] = [inTurn(), latestOnly()];
// The boxes that the server only gives back, which may have been typed in meanwhile.
const TYPED = "#title, [name^='new|']";

function values() {
  return valuesOf(form("#question"));
}

/** @param {Board} board @param {Record<string, string> | URLSearchParams} changes */
function update(board, changes = {}) {
  return queued(async () => {
    const asked = values();
    for (const [name, value] of new URLSearchParams(changes)) asked.append(name, value);
    showOdds(null);
    const html = await (await post("question", asked)).text();
    const typed = all(TYPED).map((box) => [box.id, field(`[id="${box.id}"]`).value]);
    putParts(html);
    for (const [id, value] of typed) field(`[id="${id}"]`).value = value;
    keep("question", String(values()));
    if (one("#question").dataset.ground !== one("main").dataset.ground) location.reload();
    light(board);
    if (document.querySelector("#odds[data-wanted]")) {
      showOdds(post("question-odds", values())).catch((failure) => showRefusal(failure, one("#odds")));
    }
  });
}

/** Those that a click on the board may answer, the likeliest first. */
function openSteps() {
  return [...all("[data-step][data-open]"), ...all("[data-step][data-group]")];
}

/** @param {Board} board */
function light(board) {
  const allowed = openSteps()[0] ? all("[data-allowed] option", openSteps()[0]) : [];
  board.refresh(idsOf(allowed), [...chosen(), field("[name=selected]").value]);
}

/** @param {HTMLElement[]} elements */
function idsOf(elements) {
  return elements.map((x) => x.getAttribute("value") ?? "").filter(Boolean);
}

function chosen() {
  return idsOf(all("[data-step] :is(option, input):checked"));
}

/** @param {Board} board @param {string} id @param {boolean} isPiece */
function pick(board, id, isPiece) {
  const step = openSteps().find((x) =>
    all("option", x).some((option) => option.getAttribute("value") === id),
  );
  if (step) field("select", step).value = id;
  if (isPiece) field("[name=selected]").value = id;
  if (step || isPiece) update(board);
  return Boolean(step || isPiece);
}

async function start() {
  const board = new Board(one("#table"));
  board.onPick = (id, isPiece) => pick(board, id, isPiece);
  allowDragging(board, (cell, value) => {
    field("[name=selected]").value = cell;
    update(board, { cell, value });
  });
  on("input", "#question", () => {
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
