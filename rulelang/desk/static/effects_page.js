import { Board } from "./board.js";
import { all, field, on } from "./dom.js";
import { askAbout, watchFiles } from "./frame.js";
import { followJob } from "./jobs.js";
import { post } from "./requests.js";

function showBoards() {
  for (const element of all(".both .board:not([data-ready])")) {
    element.dataset.ready = "";
    const marked = JSON.parse(element.closest(".both")?.getAttribute("data-marked") ?? "[]");
    const board = new Board(element);
    board.refresh([], marked);
    board.lookAt(marked);
  }
}

for (const bar of all("[data-job]")) followJob(bar, showBoards);

on("click", "[data-position]", (button) => askAbout(JSON.parse(button.dataset.position ?? "[]")));

on("submit", "#again", async (form, event) => {
  event.preventDefault();
  const query = new URLSearchParams(location.search);
  query.set("games", field("input", form).value);
  await post("effects", query);
  history.replaceState(null, "", `?${query}`);
  location.reload();
});

watchFiles(() => location.reload());
