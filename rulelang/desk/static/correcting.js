/** The box that opens on a part of the rules, and takes its new value. */

import { dialog, field, form, hit, on, one } from "./dom.js";
import { forget, keep, kept, refill } from "./kept.js";
import { get, post, show, showRefusal, valuesOf } from "./requests.js";

/** @param {(write: () => Promise<void>) => Promise<void>} writing Goes round whatever changes the file. */
export async function allowCorrections(writing) {
  const box = dialog("#correction-dialog");

  const open = async (/** @type {string} */ key) => {
    await show(get("correction", { key }));
    box.showModal();
    const input = field("[name=new]", box);
    input.focus();
    if (input.matches("input")) input.select();
  };

  on("click", "[data-correct]", (part, event) => hit(event, "a") || open(part.dataset.correct ?? ""));
  on("keydown", ".phrase", (phrase, event) => {
    if (event.target === phrase && (event.key === "Enter" || event.key === " ")) {
      event.preventDefault();
      phrase.click();
    }
  });
  on("input", "#correction", () => keep("correction", String(valuesOf(form("#correction")))));
  on("click", "[data-close]", () => box.close());
  box.addEventListener("close", () => forget("correction"));
  on("submit", "#correction", async (_, event) => {
    event.preventDefault();
    const [button, refused] = [field("button.main", box), one(".refused", box)];
    button.disabled = true;
    refused.innerHTML = '<p class="aside working">Checking the book…</p>';
    try {
      await writing(async () => {
        await show(post("correction", valuesOf(form("#correction"))));
        box.close();
      });
    } catch (failure) {
      showRefusal(failure, refused);
      field("[name=new]", box).focus();
    } finally {
      button.disabled = false;
    }
  });

  const draft = new URLSearchParams(kept("correction") ?? "");
  if (draft.has("key")) {
    await open(draft.get("key") ?? "").catch(() => forget("correction"));
    // The same key may be another part by now, or another book's.
    if (box.open && field("[name=subject]", box).value === draft.get("subject"))
      refill(form("#correction"), String(draft));
    else box.close();
  }
}
