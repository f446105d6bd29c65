/** What the benchmarks share: a fresh server, and the whole cost of a command with all its children. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { median } from 'simple-statistics';
import { Child } from '../lib/base/child.js';
import { watchProcess } from '../lib/target/process-tree.js';

export const RUN = fileURLToPath(new URL('../run.js', import.meta.url));
const SAMPLE_MS = 200;

const scratch = mkdtempSync(join(tmpdir(), 'signalbench-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
let folders = 0;
export const scratchPath = () => join(scratch, String(++folders));

/** @param {number[]} ratios */
export function withSpread(ratios) {
  const [middle, least, most] = [median(ratios), Math.min(...ratios), Math.max(...ratios)].map((ratio) =>
    ratio.toFixed(2),
  );
  return `${middle} (${least} to ${most})`;
}

/** @param {string} folder */
export function readSummary(folder) {
  return /** @type {import('../lib/public.js').Summary} */ (
    JSON.parse(readFileSync(join(folder, 'summary.json'), 'utf8'))
  );
}

/** @param {string[]} [flags] */
export async function serve(flags = []) {
  const child = new Child(process.execPath, [RUN, 'serve', '--port=0', ...flags], {});
  const [line] = await once(/** @type {NodeJS.ReadableStream} */ (child.process.stdout), 'data');
  return { url: String(/http:[^\s,]+/.exec(line)), pid: Number(child.process.pid), stop: () => child.stop() };
}

/**
 * CPU time is the kernel's own count for the command and every child that it waited for. Memory is the peak of
 * their sum.
 * @param {string[]} command
 * @param {Record<string, string>} [env]
 */
export async function measure(command, env = {}) {
  const startedAt = performance.now();
  const shell = spawn('bash', ['-c', '"$@" 2>&1; times', 'bash', ...command], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let output = '';
  shell.stdout.on('data', (chunk) => (output += chunk));
  const closed = once(shell, 'close').then(() => performance.now());
  const read = watchProcess(Number(shell.pid));
  let peakRssBytes = 0;
  for (; shell.exitCode === null; await sleep(SAMPLE_MS))
    peakRssBytes = Math.max(peakRssBytes, (await read())?.rssBytes ?? 0);
  const wallSeconds = ((await closed) - startedAt) / 1000;
  const times = [
    ...output
      .trim()
      .split('\n')
      .slice(-1)[0]
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  const cpuSeconds = times.reduce(
    (sum, [, minutes, seconds]) => sum + 60 * Number(minutes) + Number(seconds),
    0,
  );
  return { cpuSeconds, peakRssBytes, wallSeconds, output };
}
