import { test } from 'node:test';
import { holdEqualToStock } from './support/differential.js';
import { GENERATIONS } from './support/stage.js';

/** What one batch must not merge: a return, cleared fields, and a caller who moves between rooms. */
const inOneWindow = [
  [0, 'join', 'a', 3],
  [1, 'join', 'a', 0],
  [1, 'field', 'a', 1],
  [1, 'offer', 'a', 0],
  [1, 'status', 'a', 1],
  [1, 'join', 'b', 0],
  [1, 'leave', 'a', 0],
  [1, 'join', 'a', 0],
  [1, 'field', 'b', 1],
  [1, 'field', 'b', 0],
];

for (const generation of Object.keys(GENERATIONS).map(Number)) {
  test(`on Socket.IO ${generation}, random clients and listeners see under each tweak what they see on stock`, () =>
    holdEqualToStock(generation, { numRuns: 2, seed: generation, examples: [[{}, false, inOneWindow]] }));
}
