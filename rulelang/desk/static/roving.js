/** A long list or a grid is one stop for Tab, and the arrow keys move inside it. */

import { all, hit } from "./dom.js";

const GROUPS = ".roving, table.grid, table.roster";
const STOPS = "button, a[href]";

/** @param {HTMLElement} group */
function stopsOf(group) {
  return all(STOPS, group).filter((stop) => !stop.closest("[hidden]"));
}

/** Call it whenever a group has come or changed. */
export function rove() {
  for (const group of all(GROUPS)) {
    const stops = stopsOf(group);
    const first = stops.find((stop) => stop === document.activeElement || stop.ariaCurrent) ?? stops[0];
    for (const stop of stops) stop.tabIndex = stop === first ? 0 : -1;
  }
}

/** @param {HTMLElement} stop @param {number} rows */
function inColumn(stop, rows) {
  const cell = /** @type {HTMLTableCellElement | null} */ (stop.closest("td, th"));
  const row = cell?.closest("tr");
  const next = row?.closest("table")?.rows[row.rowIndex + rows]?.cells[cell?.cellIndex ?? 0];
  return next ? all(STOPS, next)[0] : undefined;
}

document.addEventListener("keydown", (event) => {
  const [group, stop] = [hit(event, GROUPS), hit(event, STOPS)];
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (!(group && stop && step) || event.altKey) return;
  const stops = stopsOf(group);
  const isVertical = group.matches("table") && /Up|Down/.test(event.key);
  const next = isVertical ? inColumn(stop, step) : stops[stops.indexOf(stop) + step];
  event.preventDefault();
  if (next) {
    [stop.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  }
});
