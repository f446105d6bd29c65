/** The simplest sum of a few shapes that explains some measurements. */

/** @typedef {{ x: number, y: number, noise: number }} Measured `noise` is the standard deviation of y */
/** @typedef {{ at: (x: number) => number, price: number }} Shape a fit takes it only if it lowers χ² by its price */
/** @typedef {{ shape: Shape, factor: number }} Term */

/** What a shape must explain before it is believed: three standard deviations. */
export const PRICE = 9;

/** 1, n, n² and n³, counted as clients, pairs and triples are, so that n(n−1)/2 is one term. */
export const POWERS = [0, 1, 2, 3].map((power) => ({
  at: (/** @type {number} */ x) => [1, x, x * (x - 1), x * (x - 1) * (x - 2)][power],
  price: PRICE,
}));

/** @type {(values: number[]) => number} */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @type {(terms: Term[], x: number) => number} */
export const valueAt = (terms, x) => sum(terms.map(({ shape, factor }) => factor * shape.at(x)));

/**
 * Weighted least squares with every choice of one or two shapes. No cost is negative, so no factor is.
 * @param {Measured[]} points
 * @param {Shape[]} shapes
 * @returns {{ terms: Term[], score: number }[]} the best first
 */
export function fitAll(points, shapes) {
  const ys = points.map(({ y, noise }) => y / noise);
  const columns = shapes.map((shape) => points.map(({ x, noise }) => shape.at(x) / noise));
  /** @type {(a: number[], b: number[]) => number} */
  const dot = (a, b) => sum(a.map((value, at) => value * b[at]));
  const choices = columns.flatMap((a, first) => [
    [{ shape: shapes[first], factor: dot(a, ys) / dot(a, a) }],
    ...columns.slice(0, first).flatMap((b, second) => {
      const [aa, ab, bb, ay, by] = [dot(a, a), dot(a, b), dot(b, b), dot(a, ys), dot(b, ys)];
      const spread = aa * bb - ab * ab;
      // Two shapes that run alike cannot be told apart.
      if (spread <= 1e-6 * aa * bb) return [];
      return [
        [
          { shape: shapes[second], factor: (by * aa - ay * ab) / spread },
          { shape: shapes[first], factor: (ay * bb - by * ab) / spread },
        ],
      ];
    }),
  ]);
  return choices
    .filter((terms) => terms.every(({ factor }) => factor >= 0))
    .map((terms) => ({
      terms,
      score:
        sum(points.map(({ x, y, noise }) => ((y - valueAt(terms, x)) / noise) ** 2)) +
        sum(terms.map(({ shape }) => shape.price)),
    }))
    .sort((a, b) => a.score - b.score);
}

/** @type {(points: Measured[], shapes?: Shape[]) => Term[]} */
export const fit = (points, shapes = POWERS) => fitAll(points, shapes)[0]?.terms ?? [];

/** @type {(curve: (x: number) => number, x: number) => number} the k in y = a·x^k that the curve has there */
export const exponentAt = (curve, x) => Math.round(10 * Math.log2(curve(x) / curve(x / 2))) / 10;

/**
 * @param {(x: number) => boolean} isPast false up to some x, and true from there
 * @param {number} from
 * @param {number} to
 * @returns {number} that x, or Infinity if it lies beyond `to`
 */
export function firstPast(isPast, from, to) {
  if (!isPast(to)) return Infinity;
  while (to - from > 0.5) {
    const middle = (from + to) / 2;
    if (isPast(middle)) to = middle;
    else from = middle;
  }
  return Math.round(to);
}
