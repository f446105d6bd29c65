/**
 * Whether a baseline+20% gate with three repeats tells noise from a regression: how often it passes an unchanged
 * server, and how often it fails one that costs half as much again.
 * Usage: node bench/gate.js [ROUNDS]
 */
import { fileURLToPath } from 'node:url';
import { run } from '../lib/index.js';
import { scratchPath } from './measure.js';

const SERVER = `"${process.execPath}" "${fileURLToPath(new URL('./servers/costly.js', import.meta.url))}"`;
const COSTS = { main: 1, unchanged: 1, costlier: 1.5 };
const LOAD = { scenario: 'broadcast', n: 30, roomSize: 10, messageRate: 10, duration: '2s' };

const rounds = Number(process.argv[2] ?? 10);
/** @type {Record<string, Record<string, number>>} */
const counts = {
  unchanged: { passed: 0, unclear: 0, failed: 0 },
  costlier: { passed: 0, unclear: 0, failed: 0 },
};

for (let round = 1; round <= rounds; round++) {
  const { status, verdict, thresholds } = await run({
    ...LOAD,
    serverCmd: Object.values(COSTS).map((cost) => `${SERVER} ${cost}`),
    label: Object.keys(COSTS),
    repeat: 3,
    threshold: 'server.cpuSeconds<baseline+20%',
    out: scratchPath(),
  });
  if (status !== 'complete') throw new Error(verdict.text);
  const results = thresholds.map(({ variant, verdict, value, baseline }) => {
    counts[variant][verdict]++;
    const [ratio, low, high] = [value, ...(baseline?.interval ?? [])].map((figure) =>
      (Number(figure) / Number(baseline?.value)).toFixed(2),
    );
    return `${variant} ${ratio} (${low} to ${high}) ${verdict}`;
  });
  console.log(`round ${round}: ${results.join(', ')}`);
}

for (const [name, { passed, unclear, failed }] of Object.entries(counts)) {
  console.log(
    `${name}: the build passed ${passed + unclear} times in ${rounds} (${unclear} as "cannot tell"), and failed ${failed} times`,
  );
}
process.exitCode = counts.unchanged.failed === 0 && counts.costlier.failed === rounds ? 0 : 1;
