import { seededRandom } from '../base/random.js';

/** Payloads start anywhere in this many more letters than they need, so that they differ. */
const SPARE_LETTERS = 4096;

/**
 * Seeded letters for payloads, which compress no better than real data does.
 * @param {number} seed
 * @returns {(length: number, choice: number) => string} `choice` is in [0, 1)
 */
export function createFiller(seed) {
  let letters = '';
  return (length, choice) => {
    if (letters.length < length + SPARE_LETTERS) {
      const random = seededRandom(seed, 0);
      const words = Uint32Array.from({ length: (length + SPARE_LETTERS) / 2 }, () => random() * 2 ** 32);
      letters = Buffer.from(words.buffer).toString('base64url');
    }
    const start = Math.floor(choice * SPARE_LETTERS);
    return letters.slice(start, start + length);
  };
}
