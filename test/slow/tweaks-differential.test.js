import { test } from 'node:test';
import { holdEqualToStock } from '../tweaks/support/differential.js';
import { GENERATIONS } from '../tweaks/support/stage.js';

for (const generation of Object.keys(GENERATIONS).map(Number)) {
  test(`on Socket.IO ${generation}, many random servers behave under each tweak as on stock`, () =>
    holdEqualToStock(generation, { numRuns: 30, seed: Number(process.env.SEED ?? 100) + generation }));
}
