/**
 * Pans and zooms a map.
 *
 * Drawing thousands of hexes takes too long to do at every frame. So while the map moves, the browser
 * only stretches its picture of the `sheet`. When it stops, the `paper` is drawn again at the new size.
 */

import { one } from "./dom.js";
import { select, zoom, zoomIdentity } from "./vendor/zoom.js";

/** @typedef {{ x: number, y: number }} Point */

const LARGEST_SCALE = 5;
// At this scale a counter can be read.
const READING_SCALE = 1.9;
const MARGIN = 45;
// How far the map may be dragged past its edge, to get it out from under the tools.
const SURROUND = 70;

export class Camera {
  /** @param {HTMLElement} viewport @param {(event: Event) => boolean} mayDrag */
  constructor(viewport, mayDrag) {
    const [sheet, paper] = [one(".sheet", viewport), one(".paper", viewport)];
    this.viewport = viewport;
    this.size = { x: paper.offsetWidth, y: paper.offsetHeight };
    this.view = zoomIdentity;
    let drawnAt = 1;
    const stretch = () => {
      sheet.style.transform = `translate(${this.view.x}px, ${this.view.y}px) scale(${this.view.k / drawnAt})`;
    };
    this.target = select(/** @type {Element} */ (viewport));
    this.zoom = zoom()
      .scaleExtent([Math.min(0.5, 200 / Math.max(this.size.x, this.size.y)), LARGEST_SCALE])
      .translateExtent([
        [-SURROUND, -SURROUND],
        [this.size.x + SURROUND, this.size.y + SURROUND],
      ])
      .clickDistance(4)
      .filter((event) => event.type === "wheel" || event.button > 0 || mayDrag(event))
      .on("zoom", (event) => {
        this.view = event.transform;
        stretch();
      })
      .on("end", () => {
        drawnAt = this.view.k;
        paper.style.transform = `scale(${drawnAt})`;
        stretch();
      });
    this.target.call(this.zoom).on("dblclick.zoom", null);
    viewport.addEventListener("contextmenu", (event) => event.preventDefault());
    this.fit();
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.zoom.scaleBy(this.target, factor);
  }

  fit() {
    this.frame([{ x: 0, y: 0 }, this.size], 0, READING_SCALE + 1, 4);
  }

  /**
   * Moves as little as it can, and not at all if they are in sight.
   * @param {Point[]} points
   */
  bringIntoSight(points) {
    const isSeen = (/** @type {Point} */ point) => {
      const [x, y] = this.view.apply([point.x, point.y]);
      const [right, bottom] = [
        this.viewport.clientWidth - MARGIN / 2,
        this.viewport.clientHeight - MARGIN / 2,
      ];
      return x > MARGIN / 2 && x < right && y > MARGIN && y < bottom;
    };
    const seen = points.filter(isSeen).length;
    if (seen < Math.min(points.length / 2, 6)) this.frame(points, Math.min(this.view.k, 1), this.view.k);
  }

  /**
   * Centres on some points, as large as they fit between two scales.
   * @param {Point[]} points
   */
  frame(points, least = 0, most = READING_SCALE, margin = MARGIN) {
    if (!points.length) return;
    const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const { clientWidth: width, clientHeight: height } = this.viewport;
    const fits = Math.min(width / (right - left + 2 * margin), height / (bottom - top + 2 * margin));
    const scale = Math.max(least, Math.min(most, fits)) || 1;
    const middle = { x: (left + right) / 2, y: (top + bottom) / 2 };
    // If they do not all fit, the middle may have none of them.
    const gap = (/** @type {Point} */ point) => Math.hypot(point.x - middle.x, point.y - middle.y);
    const centre = scale > fits ? points.reduce((a, b) => (gap(b) < gap(a) ? b : a)) : middle;
    const view = zoomIdentity
      .translate(width / 2, height / 2)
      .scale(scale)
      .translate(-centre.x, -centre.y);
    const frame = /** @type {[[number, number], [number, number]]} */ ([
      [0, 0],
      [width, height],
    ]);
    this.zoom.transform(this.target, this.zoom.constrain()(view, frame, this.zoom.translateExtent()));
  }

  /** @param {MouseEvent} event @returns {Point} */
  pointOf(event) {
    const corner = this.viewport.getBoundingClientRect();
    const [x, y] = this.view.invert([event.clientX - corner.left, event.clientY - corner.top]);
    return { x, y };
  }
}
