import { field, form, on, one } from "./dom.js";
import { watchFiles } from "./frame.js";
import { followJob } from "./jobs.js";
import { post, show, valuesOf } from "./requests.js";

on("change", "#switches input", async (box) => {
  const switches = form("#switches");
  const values = valuesOf(switches);
  switches.inert = true;
  switches.classList.add("working");
  try {
    const next = (await post("switches", values)).headers.get("Location");
    history.replaceState(null, "", `${next}#${box.id}`);
    location.reload();
  } catch (failure) {
    switches.reset();
    switches.inert = false;
    switches.classList.remove("working");
    box.focus();
    throw failure;
  }
});

on("submit", "#products", async (_, event) => {
  event.preventDefault();
  const product = event.submitter?.getAttribute("value") ?? "";
  await show(post("product", { product, since: field("#products select").value }));
  const making = one("#making");
  if ((await followJob(one(".job", making))) === "done" && making.isConnected) {
    one(".job", making).hidden = true;
    one(":scope > p", making).hidden = false;
    one(":scope > p a", making).click();
  }
});

if (location.hash.startsWith("#layer-"))
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.focus();
watchFiles(() => location.reload());
