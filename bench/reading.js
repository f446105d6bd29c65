/**
 * Reading in batches against reading promptly, on a relay with a planted fault: 40 clients in one room, 10 messages a
 * second each. The verdicts must be the same, and the percentile that the fault sets must be within 5%.
 *
 *   node bench/reading.js [--duration=10s]
 */
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { run } from '../lib/index.js';
import { readRun } from '../lib/record/reader.js';
import { measureTrial } from '../lib/analysis/measure/trial.js';
import { scratchPath } from './measure.js';
import { problemsOf } from './truth/lab.js';

const { values } = parseArgs({ options: { duration: { type: 'string', default: '10s' } } });
const [server, protocol] = ['servers/uneven.js', '../docs/examples/websocket-protocol.js'].map((path) =>
  fileURLToPath(new URL(path, import.meta.url)),
);

/** @type {[name: string, faults: object, percentile?: number][]} */
const FAULTS = [
  ['none', {}],
  ['every delivery takes 200 ms', { delayMs: 200 }, 95],
  ['1% take 300 ms', { tailMs: 300 }, 99.5],
  ['one client gets all 700 ms late', { starvedMs: 700 }, 99],
  ['one client gets all every 2 s', { flushMs: 2000 }, 99],
  ['1% are lost', { dropEvery: 100 }],
  ['1% come twice', { repeatEvery: 100 }],
];

/** @type {(faults: object, reading: string, percentile: number) => Promise<{ verdict: string, ms: number }>} */
async function tryOut(faults, reading, percentile) {
  const out = scratchPath();
  const summary = await run({
    serverCmd: `"${process.execPath}" "${server}" '${JSON.stringify(faults)}'`,
    ...{
      protocol,
      scenario: 'broadcast',
      n: 40,
      messageRate: 10,
      timeout: '3s',
      threshold: 'delivery.p99<500ms',
    },
    ...{ reading, out, ...values },
  });
  const { header, trials } = await readRun(out);
  const { lost, duplicated } = summary.trials[0].messages ?? {};
  return {
    verdict: [...problemsOf(summary), `${lost} lost`, `${duplicated} twice`].join(', '),
    ms: Number(measureTrial(trials[0], header).timers.get('delivery')?.percentile(percentile)),
  };
}

const rows = [];
for (const [fault, faults, percentile] of FAULTS) {
  const prompt = await tryOut(faults, 'prompt', percentile ?? 50);
  const batched = await tryOut(faults, 'auto', percentile ?? 50);
  const ratio = batched.ms / prompt.ms;
  const isMet = batched.verdict === prompt.verdict && (!percentile || Math.abs(ratio - 1) <= 0.05);
  if (!isMet) process.exitCode = 1;
  rows.push({
    fault,
    verdict: [...new Set([prompt.verdict, batched.verdict])].join(' / '),
    ms: `p${percentile ?? 50} ${prompt.ms.toFixed(1)} / ${batched.ms.toFixed(1)}`,
    ratio: ratio.toFixed(2),
    isMet,
  });
}
console.log('Each pair is prompt / batched.');
console.table(rows);
