/** Counters that can be dragged to a place on the map, or into a box. */

import { hit } from "./dom.js";

// A pointer that moves less than this has only clicked.
const LEAST_PIXELS = 5;

/**
 * @param {import("./board.js").Board} board
 * @param {(piece: string, place: string) => void} onDrop
 */
export function allowDragging(board, onDrop) {
  board.mayPan = (event) => !hit(event, ".piece");
  board.element.addEventListener("pointerdown", (down) => {
    const piece = hit(down, ".piece");
    if (!piece || down.button) return;
    piece.releasePointerCapture(down.pointerId);
    const ghost = /** @type {HTMLElement} */ (piece.cloneNode(true));
    ghost.classList.add("dragged");
    const ended = new AbortController();
    const options = { signal: ended.signal };
    const end = () => {
      ended.abort();
      ghost.remove();
    };
    const move = (/** @type {PointerEvent} */ event) => {
      if (Math.hypot(event.x - down.x, event.y - down.y) > LEAST_PIXELS) document.body.append(ghost);
      Object.assign(ghost.style, { left: `${event.x}px`, top: `${event.y}px` });
    };
    const drop = (/** @type {PointerEvent} */ event) => {
      const place = board.placeOf(event)?.id ?? hit(event, "[data-box]")?.dataset.box;
      const target = place ?? (hit(event, ".boxes") ? "none" : "");
      if (ghost.isConnected && target) onDrop(piece.dataset.id ?? "", target);
      end();
    };
    addEventListener("pointermove", move, options);
    addEventListener("pointerup", drop, options);
    addEventListener("pointercancel", end, options);
  });
}
