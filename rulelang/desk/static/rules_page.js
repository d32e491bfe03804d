import { allowCorrections } from "./correcting.js";
import { afterAPause, all, field, on, one } from "./dom.js";
import { Editor } from "./editor.js";
import { watchFiles } from "./frame.js";
import { forget, keep, kept } from "./kept.js";
import { Painter } from "./painting.js";
import { address, get, latestOnly, post } from "./requests.js";
import { rove } from "./roving.js";

const [showRules, showFound] = [latestOnly(), latestOnly()];
const editor = new Editor(JSON.parse(one("#editor").dataset.keywords ?? ""), () => refresh());
/** @type {Painter | null} */
let painter = null;

async function refresh() {
  const isShown = await showRules(get("rules", new URLSearchParams(location.search)));
  editor.check();
  if (!isShown) return;
  field("#files").value = editor.name;
  painter?.redraw();
  rove();
}

/** @param {() => Promise<unknown>} write Changes the file of errata, which must first have all that was typed. */
async function writing(write) {
  await editor.save();
  await write();
  const errata = all("#files option")[0].textContent ?? "";
  await (editor.name === errata ? editor.catchUp() : open(errata));
  await refresh();
}

/** @param {string} name */
async function open(name) {
  await editor.open(name);
  keep("open file", name);
}

const search = async () => {
  if (await showFound(get("search", { words: field("#search").value }))) rove();
};

on("input", "#search", afterAPause(120, search));
on("keydown", "#search", (_, event) => event.key === "ArrowDown" && all("#found a")[0]?.focus());
on("submit", "[role=search]", async (_, event) => {
  event.preventDefault();
  await search();
  all("#found a")[0]?.click();
});

on("change", "#files", () => open(field("#files").value));
on("click", "[data-line][data-file]", async ({ dataset }) => {
  if (dataset.file !== editor.name) await open(dataset.file ?? "");
  editor.goTo(Number(dataset.line));
});
on("click", "[data-remove]", ({ dataset }) => {
  one("#written").replaceChildren();
  return writing(() => post("removal", { name: dataset.remove ?? "" }));
});
on("click", "[data-starter]", async ({ dataset }) => {
  await writing(() => post("starter", { at: dataset.starter ?? "" }));
  editor.goTo(Number.POSITIVE_INFINITY);
});

// A reference may lead to another chapter. No page is left before the typing has been saved.
on("click", "a[href]", async (link, event) => {
  const href = link.getAttribute("href") ?? "";
  const isElsewhere = href.startsWith("#") && !document.getElementById(href.slice(1));
  if ((!isElsewhere && (href.startsWith("#") || !editor.isUnsaved)) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  await editor.save();
  location.assign(isElsewhere ? address("rules", { at: href.slice(1) }) + href : href);
});

watchFiles(async () => {
  await editor.catchUp();
  await refresh();
});

all("#chapters [aria-current]")[0]?.scrollIntoView();
const names = all("#files option").map((option) => option.textContent ?? "");
const last = kept("open file");
forget("open file");
if (document.querySelector("#painting")) painter = new Painter(writing);
await Promise.all([allowCorrections(writing), open(names.includes(last) ? last : names[0])]);
