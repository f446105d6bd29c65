import { test } from 'node:test';
import { LIBRARIES, holdBatchToStock } from '../tweaks/support/batch-differential.js';

for (const [at, library] of LIBRARIES.entries()) {
  test(`on ${library}, many random scripts play under batch as on stock`, { timeout: 300_000 }, (t) =>
    holdBatchToStock(t, library, { seed: Number(process.env.SEED ?? 100) + at, rounds: 3, slowOneIn: 3 }),
  );
}
