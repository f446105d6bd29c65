import { test } from 'node:test';
import { holdBatchToStock } from './support/batch-differential.js';

for (const library of ['ws 8', 'Socket.IO 4']) {
  test(`on ${library}, both ends see the same under batch as on stock`, { timeout: 60_000 }, (t) =>
    holdBatchToStock(t, library, { seed: 1, rounds: 1, slowOneIn: 11 }),
  );
}
