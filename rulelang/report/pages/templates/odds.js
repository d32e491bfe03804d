// The odds are worked out when the page is written. This only picks which to show.
for (const chart of document.querySelectorAll("[data-odds]")) {
  const odds = JSON.parse(chart.dataset.odds);
  const panel = chart.querySelector(".odds");
  const slider = panel.querySelector("input");
  const bars = panel.querySelector(".bars");
  let line = 0;
  // A held column stays while the pointer or the focus crosses the others on its way to the slider.
  let isHeld = false;

  const share = (fraction) => fraction.split("/").reduce((top, bottom) => top / bottom);
  const highest = odds.lines.flatMap((x) => x.bars.flat()).reduce((most, bar) => Math.max(most, share(bar[2])), 0);

  const show = () => {
    const modifier = Number(slider.value);
    const { title, bars: byModifier } = odds.lines[line];
    panel.querySelector(".heading").textContent = title;
    panel.querySelector("output").textContent = modifier > 0 ? `+${modifier}` : modifier;
    bars.replaceChildren(...byModifier[modifier - odds.least].map(([result, percent, fraction]) => {
      const track = element("span", "track");
      track.style.setProperty("--share", share(fraction) / highest);
      const row = element("div", "outcome", element("b", "result", result), track, element("span", "percent", percent));
      row.title = fraction;
      return row;
    }));
    chart.classList.toggle("held", isHeld);
    for (const cell of chart.querySelectorAll("[data-line]")) {
      cell.classList.toggle("lit", Number(cell.dataset.line) === line);
    }
  };

  const lineOf = (event) => Number(event.target.closest("[data-line]")?.dataset.line ?? -1);

  const point = (event) => {
    if (lineOf(event) >= 0 && !isHeld) {
      line = lineOf(event);
      show();
    }
  };

  const hold = (event) => {
    if (lineOf(event) >= 0) {
      event.preventDefault();
      isHeld = !(isHeld && line === lineOf(event));
      line = lineOf(event);
      show();
    }
  };

  // Room for the longest list, so that the page does not move under the pointer.
  bars.style.setProperty("--rows", Math.max(...odds.lines.flatMap((x) => x.bars.map((y) => y.length))));
  slider.addEventListener("input", show);
  for (const type of ["pointerover", "focusin"]) chart.addEventListener(type, point);
  chart.addEventListener("click", hold);
  chart.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") hold(event);
    if (event.key === "Escape") {
      isHeld = false;
      show();
    }
  });
  panel.hidden = false;
  follow(show);
}
