import { Board } from "./board.js";
import { all, field, on, one, putParts } from "./dom.js";
import { askAbout, watchFiles } from "./frame.js";
import { linkRules, scrollToTheEnd } from "./report.js";
import { address, post } from "./requests.js";

const board = new Board(one("#table"));
const query = new URLSearchParams(location.search);
const game = { save: query.get("save") ?? "", side: query.get("side") ?? "" };
let [wanted, isWaiting] = [query.get("step") ?? "", false];

/** While the slider is dragged, it shows whichever step is wanted when the last has come. */
async function update(isAllTold = false) {
  if (isWaiting) return;
  isWaiting = true;
  try {
    for (let step = null; step !== wanted || "busy" in one("#decision").dataset; ) {
      step = wanted;
      putParts(await (await post("replay", { ...game, step, all: isAllTold ? "yes" : "" })).text());
      if (wanted && all("#step").length) field("#step").value = wanted;
      board.refresh();
      scrollToTheEnd();
    }
  } finally {
    isWaiting = false;
  }
  history.replaceState(null, "", address("replay", { ...game, step: wanted }));
}

on("input", "#step", () => {
  wanted = field("#step").value;
  return update();
});
on("click", "[data-by]", (button) => {
  field("#step").stepUp(Number(button.dataset.by));
  wanted = field("#step").value;
  return update();
});
on("click", "[data-all]", () => update(true));
on("click", "[data-ask]", async () => {
  askAbout(Object.entries(await (await post("replay-position", { ...game, step: wanted })).json()));
});

linkRules("replay-rule", () => game);
watchFiles(() => {});
await update();
board.lookAt([]);
