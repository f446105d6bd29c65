/**
 * What the agent costs: the CPU time of one server under the same load without it, with it, and with --profile.
 * Usage: node bench/agent.js [ROUNDS] [LOAD...]
 */
import { fileURLToPath } from 'node:url';
import { median } from 'simple-statistics';
import { run } from '../lib/index.js';
import { scratchPath, withSpread } from './measure.js';

const SERVER = `"${process.execPath}" "${fileURLToPath(new URL('./servers/healthy.js', import.meta.url))}"`;
const LOADS = {
  joins: { n: 250 },
  messages: { scenario: 'broadcast', n: 100, roomSize: 10, messageRate: 10, duration: '4s' },
};
const MODES = {
  without: { serverCmd: `NODE_OPTIONS= ${SERVER}` },
  agent: { serverCmd: SERVER },
  profile: { serverCmd: SERVER, profile: true },
};
const TARGETS = { agent: 1.03, profile: 1.15 };

const rounds = Number(process.argv[2] ?? 7);
const chosen = process.argv.slice(3);
const modes = Object.entries(MODES);

for (const [name, load] of Object.entries(LOADS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  /** @type {Record<string, number[]>} */
  const cpuSeconds = { without: [], agent: [], profile: [] };
  for (let round = 0; round < rounds; round++) {
    // The three run at the same time, because a machine's speed drifts by more than the agent costs.
    const measuring = modes.map(async ([mode, options]) => {
      const [trial] = (await run({ ...load, ...options, out: scratchPath() })).trials;
      if (trial.failure || (trial.server.loopDelayMs === null) !== (mode === 'without'))
        throw new Error(`${name}, ${mode}: ${trial.failure ?? 'the agent was not where it should be'}`);
      cpuSeconds[mode].push(Number(trial.server.cpuSeconds));
    });
    await Promise.all(measuring);
  }
  console.log(`${name}: ${median(cpuSeconds.without).toFixed(2)} s of server CPU without the agent`);
  for (const [mode, target] of Object.entries(TARGETS)) {
    const ratios = cpuSeconds[mode].map((seconds, round) => seconds / cpuSeconds.without[round]);
    console.log(
      `  ${mode.padEnd(7)} ${withSpread(ratios)} of that in ${rounds} rounds; the target is ${target}`,
    );
  }
}
