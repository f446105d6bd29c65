/**
 * A repeatable source of numbers in [0, 1). Each `stream` of one seed is a sequence of its own.
 * @param {number} seed
 * @param {number} stream
 */
export function seededRandom(seed, stream) {
  let state = mix(mix(seed) ^ stream);
  return () => mix((state = (state + 0x9e3779b9) | 0)) / 2 ** 32;
}

/** @param {number} value */
function mix(value) {
  value = Math.imul(value ^ (value >>> 16), 0x21f0aaad);
  value = Math.imul(value ^ (value >>> 15), 0x735a2d97);
  return (value ^ (value >>> 15)) >>> 0;
}
