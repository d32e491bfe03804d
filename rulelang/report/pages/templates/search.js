// One box finds words, and rules by their numbers. It looks at what a player reads, so not at source.
for (const search of document.querySelectorAll("[role=search]")) {
  const MOST_RESULTS = 50;
  const LETTERS_BEFORE = 30;
  const LETTERS_AFTER = 70;
  const box = search.querySelector("input");
  const found = search.querySelector(".found");
  const list = found.querySelector("ol");
  let entries = null;

  // Small letters without accents, one for one, so that a place in the result is a place in the text.
  const folded = (text) => text.replace(/[^ -~]/g, (x) => (x === "’" ? "'" : x.normalize("NFD")[0])).toLowerCase();

  const textOf = (part, skipped) => {
    const copy = part.cloneNode(true);
    for (const x of copy.querySelectorAll(`.mechanics, .odds, .badge, .source, del, ${skipped}`)) x.remove();
    for (const x of copy.querySelectorAll("th, td")) x.append(" ");
    return copy.textContent.replace(/\s+/g, " ").trim();
  };

  const entry = (home, title, text, more) => ({ home, title, text, all: folded(`${title} ${text}`), ...more });

  const allEntries = () => [
    ...[...document.querySelectorAll(".rule, .chart, .variant, #sequence, #errata")].map((part) => {
      const heading = part.firstElementChild;
      const number = part.matches(".rule") ? heading.querySelector(".number")?.textContent : null;
      const text = textOf(part, ":scope > :first-child, .rule, .chart, .see");
      return entry(part, textOf(heading, "sup"), text, { number: number && folded(number) });
    }),
    ...[...document.querySelectorAll(".roster tbody tr")].map((row) => {
      const home = row.closest("section");
      return entry(home, `${textOf(home.firstElementChild, ".cite")} roster`, textOf(row, "sup"), { row });
    }),
    ...[...document.querySelectorAll(".map option:not([value=''])")].map((option) =>
      entry(option.closest(".map"), "Map", option.textContent, { option })),
  ];

  const excerpt = (text, word) => {
    const at = folded(text).indexOf(word);
    if (at < 0) return [text.slice(0, LETTERS_AFTER), text.length > LETTERS_AFTER ? "…" : ""];
    const [start, end] = [Math.max(0, at - LETTERS_BEFORE), at + word.length];
    const tail = text.slice(end, end + LETTERS_AFTER) + (text.length > end + LETTERS_AFTER ? "…" : "");
    return [start ? "…" : "", text.slice(start, at), element("mark", "", text.slice(at, end)), tail];
  };

  const result = ({ home, title, text, row, option }, word) => {
    const link = element("a", "", element("b", "", title), " ", element("span", "", ...excerpt(text, word)));
    link.href = `#${home.id}`;
    link.addEventListener("click", () => {
      found.hidden = true;
      document.querySelector(".sought")?.classList.remove("sought");
      row?.classList.add("sought");
      if (row) setTimeout(() => row.scrollIntoView({ block: "center" }));
      if (option) {
        option.selected = true;
        option.parentElement.dispatchEvent(new Event("change", { bubbles: true }));
      }
    });
    return element("li", "", link);
  };

  const show = () => {
    const query = folded(box.value).trim().replace(/\s+/g, " ");
    found.hidden = !query;
    if (!query) return list.replaceChildren();
    entries ??= allEntries();
    const words = query.split(" ");
    const number = query.replace(/^rule |^\[|\]$|\.$/g, "");
    // The best first. Those that are alike stay in the book's order.
    const tests = [
      (x) => x.number === number,
      (x) => x.number?.startsWith(`${number}.`),
      (x) => folded(x.title).includes(query),
      (x) => x.all.includes(query),
      (x) => words.every((word) => x.all.includes(word)),
    ];
    const matches = [...new Set(tests.flatMap((test) => entries.filter(test)))];
    list.replaceChildren(...matches.slice(0, MOST_RESULTS).map((x) => result(x, x.all.includes(query) ? query : words[0])));
    const count = matches.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ${matches.length}` : matches.length;
    found.firstChild.textContent = matches.length ? `${count} found` : "Nothing found";
  };

  for (const type of ["input", "focus", "click"]) box.addEventListener(type, show);
  search.addEventListener("keydown", (event) => {
    const stops = [box, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === box) {
      stops[1]?.click();
    } else if (event.key === "Escape") {
      box.focus();
      found.hidden = true;
    } else {
      return;
    }
    event.preventDefault();
  });
  for (const type of ["pointerdown", "focusin"]) {
    addEventListener(type, (event) => (found.hidden ||= !search.contains(event.target)));
  }
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== box && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      box.select();
      box.focus();
    }
  });
  search.hidden = false;
}
