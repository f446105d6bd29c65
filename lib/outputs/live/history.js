/** The lines of the live charts. However long a trial runs, each keeps a bounded number of points. */

const MOST_POINTS = 300;

export class History {
  /** @type {Map<string, [number, number][]>} */
  #lines = new Map();
  #stepSeconds = 0.5;

  /**
   * @param {string} name
   * @param {number} seconds
   * @param {number | null | undefined} value nothing is kept of one that was not measured
   */
  add(name, seconds, value) {
    if (value == null) return;
    const points = this.of(name);
    this.#lines.set(name, points);
    this.#append(points, [Math.round(10 * seconds) / 10, Number(value.toPrecision(4))]);
    if (points.length <= MOST_POINTS) return;
    this.#stepSeconds *= 2;
    for (const line of this.#lines.values()) for (const point of line.splice(0)) this.#append(line, point);
  }

  /** Points that are further apart than this have a time without readings between them. */
  get longestGap() {
    return 2 * Math.max(1, this.#stepSeconds);
  }

  /** @param {string} name */
  of(name) {
    return this.#lines.get(name) ?? [];
  }

  /**
   * Of the points in one step the highest stays, so that a spike is never smoothed away.
   * @param {[number, number][]} points
   * @param {[number, number]} point
   */
  #append(points, point) {
    const last = points.at(-1);
    const stepOf = (/** @type {number[]} */ [seconds]) => Math.floor(seconds / this.#stepSeconds);
    if (!last || stepOf(last) !== stepOf(point)) points.push(point);
    else if (point[1] >= last[1]) points[points.length - 1] = point;
  }
}
