/**
 * Runs the job of docs/ci.md as it is written there, against `npm start`. It must pass an unchanged branch 19 times
 * in 20, and fail a fat one and a flaky one every time. A job takes two to seven minutes.
 * Usage: node bench/gate.js [ROUNDS] [JOBS_AT_ONCE]
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { RUN, readSummary, scratchPath } from './measure.js';

const SERVER = fileURLToPath(new URL('./servers/branch.js', import.meta.url));
const [, workflow] = readFileSync(new URL('../docs/ci.md', import.meta.url), 'utf8').split(/```(?:yaml)?/);
const { run: script } = parse(workflow).jobs.gate.steps.find((/** @type {any} */ step) =>
  step.run?.includes('--threshold'),
);

/** @param {string} change */
async function runJob(change) {
  const folder = scratchPath();
  for (const [name, argument] of Object.entries({ main: 'unchanged', branch: change })) {
    mkdirSync(join(folder, name, 'node_modules/.bin'), { recursive: true });
    symlinkSync(RUN, join(folder, name, 'node_modules/.bin/signalbench'));
    const scripts = { start: `node "${SERVER}" ${argument}` };
    writeFileSync(join(folder, name, 'package.json'), JSON.stringify({ scripts }));
  }
  const [code] = await once(spawn('bash', ['-c', script], { cwd: folder, stdio: 'ignore' }), 'close');
  const { thresholds, trials } = readSummary(join(folder, 'gate'));
  const results = thresholds.flatMap(({ expression, verdict, value, baseline }) =>
    baseline ? `${expression.split('<')[0]} ${(Number(value) / baseline.value).toFixed(2)} ${verdict}` : [],
  );
  console.log(`${change}: exit ${code} after ${trials.length} trials; ${results.join(', ')}`);
  return code;
}

const [rounds = 10, jobsAtOnce = 1] = process.argv.slice(2).map(Number);
const queue = Array(rounds).fill(['unchanged', 'fat', 'unchanged', 'flaky']).flat();
/** @type {Record<string, number>} how often each got the exit code that it should */
const right = { unchanged: 0, fat: 0, flaky: 0 };
await Promise.all(
  Array.from({ length: jobsAtOnce }, async () => {
    for (let change; (change = queue.shift());)
      if ((await runJob(change)) === (change === 'unchanged' ? 0 : 99)) right[change]++;
  }),
);
console.log(`unchanged passed ${right.unchanged} of ${2 * rounds} times`);
console.log(`fat failed ${right.fat} and flaky ${right.flaky} of ${rounds} times`);
const isMet = right.unchanged >= 0.95 * 2 * rounds && right.fat === rounds && right.flaky === rounds;
process.exitCode = isMet ? 0 : 1;
