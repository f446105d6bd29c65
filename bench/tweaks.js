/**
 * What the tweaks save, as ratios to the stock server in interleaved trials.
 *
 *   node bench/tweaks.js [joins] [avatars] [rooms] [--repeat=3]
 */
import { parseArgs } from 'node:util';
import { median } from 'simple-statistics';
import { capacity, run } from '../lib/index.js';
import { scratchPath } from './measure.js';

const { values, positionals } = parseArgs({
  options: { repeat: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const repeat = Number(values.repeat);

/**
 * @param {Record<string, string | number>} load
 * @param {Record<string, number>} targets how many times less server CPU each tweak should take
 */
async function compareCpu(load, targets) {
  const { trials } = await run({
    ...load,
    tweak: ['stock', ...Object.keys(targets)].join(),
    repeat,
    out: scratchPath(),
  });
  const trialsOf = (/** @type {string} */ tweak) => trials.filter(({ params }) => params.tweak === tweak);
  const cpuOf = (/** @type {string} */ tweak) =>
    median(trialsOf(tweak).map(({ server }) => Number(server?.cpuSeconds)));
  const deliveryOf = (/** @type {string} */ tweak) =>
    Math.round(median(trialsOf(tweak).map(({ latencyMs }) => Number(latencyMs.delivery?.p95))));
  const rows = Object.entries({ stock: 1, ...targets }).map(([tweak, target]) => {
    const ratio = cpuOf('stock') / cpuOf(tweak);
    const isSound = trialsOf(tweak).every(
      ({ errors, rosters, messages }) =>
        errors.length === 0 &&
        rosters?.wrong === 0 &&
        !messages?.lossRate &&
        !messages?.reordered &&
        !messages?.duplicated,
    );
    const isMet = isSound && ratio >= target;
    if (!isMet) process.exitCode = 1;
    return {
      tweak,
      cpuSeconds: +cpuOf(tweak).toFixed(2),
      ...(load.scenario ? { deliveryP95Ms: deliveryOf(tweak) } : {}),
      timesLess: +ratio.toFixed(1),
      target,
      isSound,
      isMet,
    };
  });
  console.table(rows);
}

/** @type {Record<string, () => Promise<void>>} */
const PARTS = {
  joins: () => compareCpu({ n: 700 }, { coalesce: 15 }),
  avatars: () => compareCpu({ scenario: 'avatars', n: 30 }, { relay: 2, 'relay:window=20ms': 4 }),
  async rooms() {
    const load = {
      scenario: 'avatars',
      roomSize: 25,
      n: 25,
      duration: '5s',
      threshold: 'delivery.p95<100ms',
    };
    const { capacities } = await capacity({
      hold: '0s',
      ...load,
      tweak: 'stock,relay,relay:window=20ms',
      out: scratchPath(),
    });
    console.table(capacities);
  },
};

for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  if (!Object.hasOwn(PARTS, name))
    throw new Error(`Choose from ${Object.keys(PARTS).join(', ')}, not ${name}`);
  await PARTS[name]();
}
