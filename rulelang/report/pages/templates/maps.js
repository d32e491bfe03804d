// The list of places says which is selected. A click or a tap on the map only sets that list.
for (const map of document.querySelectorAll(".map")) {
  const drawing = map.querySelector(".drawing");
  const list = map.querySelector("select");
  const panel = map.querySelector(".selection");
  const places = [...drawing.querySelectorAll("[data-place]")];
  const isOfAreas = drawing.matches(".areas");
  const selected = () => places[list.value];
  const factsOf = (place) => place.querySelector("title").textContent.split("\n");

  // For each sort of link, the lines that end at a place, and the places at their other ends.
  const linksOf = (place) => [...drawing.querySelectorAll(".links")].map((group) => {
    const lines = [...group.querySelectorAll(`[data-ends~="${place.dataset.place}"]`)];
    const ends = lines.flatMap((line) => line.dataset.ends.split(" ")).map((end) => places[end]);
    return { ...group.dataset, lines, others: ends.filter((end) => end !== place) };
  });

  const light = (place) => {
    for (const part of drawing.querySelectorAll(".lit")) part.classList.remove("lit", "chosen", "near", "far");
    drawing.classList.toggle("pointed", Boolean(place));
    place?.classList.add("lit", "chosen");
    for (const { mark, lines, others } of place ? linksOf(place) : []) {
      for (const line of lines) line.classList.add("lit");
      for (const other of others) other.classList.add("lit", mark);
    }
    drawing.querySelector(".ring")?.setAttribute("transform", place?.getAttribute("transform") ?? "scale(0)");
  };

  const described = (place) => {
    const [name, ...facts] = factsOf(place);
    const links = linksOf(place).sort((a, b) => (a.mark === "far") - (b.mark === "far"));
    const usualWay = links.find(({ mark }) => mark === "near")?.name;
    const rows = links.filter(({ others }) => others.length).map(({ name, mark, others }) => {
      const names = others.map((other) => factsOf(other)[0]);
      names.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
      const label = mark === "far" ? name[0].toUpperCase() + name.slice(1) : name === usualWay ? "Next to" : `Next to (${name})`;
      return element("p", mark, element("b", "", `${label}:`), ` ${names.join(", ")}`);
    });
    return [element("h4", "", name), element("p", "aside", facts.join(" · ")), ...rows];
  };

  const show = () => {
    light(selected());
    panel.hidden = !selected();
    panel.lastChild.replaceChildren(...(selected() ? described(selected()) : []));
    for (const box of map.querySelectorAll(".legend input")) {
      drawing.querySelector(`[data-overlay="${box.value}"]`).style.display = box.checked ? "" : "none";
    }
  };

  const select = (place) => {
    list.value = place && place !== selected() ? place.dataset.place : "";
    show();
  };

  // An enlarged map is scrolled to the selected place. The page stays where it is.
  const centre = () => {
    const [frame, box] = [drawing.parentElement, selected()].map((x) => x?.getBoundingClientRect());
    const across = (start, end) => (box[start] + box[end] - frame[start] - frame[end]) / 2;
    if (box) drawing.parentElement.scrollBy(across("left", "right"), across("top", "bottom"));
  };

  drawing.addEventListener("click", (event) => select(event.target.closest("[data-place]")));
  drawing.addEventListener("pointerover", (event) => {
    if (isOfAreas && !selected() && event.pointerType === "mouse") light(event.target.closest("[data-place]"));
  });
  drawing.addEventListener("pointerleave", () => light(selected()));
  panel.querySelector("button").addEventListener("click", () => select(null));
  map.addEventListener("keydown", (event) => event.key === "Escape" && select(null));
  map.addEventListener("change", (event) => {
    show();
    if (event.target.closest(".map-controls")) centre();
  });
  follow(show);
}
