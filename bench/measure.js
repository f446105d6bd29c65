/** What the benchmarks share: a fresh server, and the whole cost of a command with all its children. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { median, sum } from 'simple-statistics';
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

/**
 * Starts a program, and waits until it prints that it is ready.
 * @param {string[]} command
 * @param {RegExp} ready
 * @param {Record<string, string>} [env]
 */
export async function startService([program, ...args], ready, env = {}) {
  const child = new Child(program, args, { env: { ...process.env, ...env } });
  /** @type {string} */
  const match = await new Promise((resolve, reject) => {
    child.process.stdout?.on('data', (text) => ready.test(text) && resolve(String(ready.exec(text))));
    child.ended.then((how) => reject(new Error(`${program} ${how}.${child.lastWords}`)));
  });
  return { match, pid: Number(child.process.pid), stop: () => child.stop() };
}

export async function serve() {
  const server = await startService([process.execPath, RUN, 'serve', '--port=0'], /http:[^\s,]+/);
  return { ...server, url: server.match };
}

/**
 * CPU time is the kernel's own count for the command and every child that it waited for. Memory is the peak of
 * their sum.
 * @param {string[]} command
 * @param {Record<string, string>} [env]
 * @param {number[]} [alsoPids] processes whose memory, with their children's, is part of that sum
 */
export async function measure(command, env = {}, alsoPids = []) {
  const startedAt = performance.now();
  const shell = spawn('bash', ['-c', '"$@" 2>&1; times', 'bash', ...command], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  let output = '';
  shell.stdout.on('data', (chunk) => (output += chunk));
  const closed = once(shell, 'close').then(() => performance.now());
  const readers = [Number(shell.pid), ...alsoPids].map((pid) => watchProcess(pid));
  let peakRssBytes = 0;
  for (; shell.exitCode === null; await sleep(SAMPLE_MS)) {
    const readings = await Promise.all(readers.map((read) => read()));
    peakRssBytes = Math.max(peakRssBytes, sum(readings.map((reading) => reading?.rssBytes ?? 0)));
  }
  const wallSeconds = ((await closed) - startedAt) / 1000;
  const times = [
    ...output
      .trim()
      .split('\n')
      .slice(-1)[0]
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  const cpuSeconds = times.reduce(
    (total, [, minutes, seconds]) => total + 60 * Number(minutes) + Number(seconds),
    0,
  );
  return { cpuSeconds, peakRssBytes, wallSeconds, output };
}
