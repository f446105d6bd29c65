import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { Child } from '../../lib/base/child.js';
import * as commands from '../../lib/commands.js';
import { buildPlan } from '../../lib/plan/plan.js';

export { freePort } from '../../lib/target/command.js';

fc.configureGlobal({ seed: 20261225 });

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const RUN = join(ROOT, 'run.js');
export const OWN_SERVER = join(ROOT, 'test/support/own-server.js');

const scratch = mkdtempSync(join(tmpdir(), 'signalbench-test-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
let paths = 0;

export const tempPath = (name = 'run') => join(scratch, `${++paths}-${name}`);

export function tempFile(name, content) {
  const path = tempPath(name);
  writeFileSync(path, content);
  return path;
}

/** Runs in this process as the library does, but draws no PNG, which would take longer than most runs. */
export async function study(options, command = 'run') {
  const out = tempPath();
  const plan = await buildPlan(command, { out, ...(command !== 'run' && { hold: '0s' }), ...options });
  const { summary, writeError } = await commands.runAndReport(plan, { skipsPictures: true });
  assert.equal(writeError, null);

  return { summary, trial: summary.trials[0], out };
}

/** Starts the command line. `prefix` is a command to run it under. */
export function launch(args, { prefix = [], ...options } = {}) {
  const [program, ...rest] = [...prefix, process.execPath, RUN, ...args];
  const child = spawn(program, rest, { cwd: scratch, ...options, env: { ...process.env, ...options.env } });
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (seen[name] += chunk));
  return { child, seen, done: once(child, 'close').then(([code]) => ({ code, ...seen })) };
}

/** Runs the command line to its end, with a folder of its own, and reads the summary from stdout. */
export async function cli(args, options) {
  const out = tempPath();
  const isSearch =
    ['capacity', 'diagnose'].includes(args[0]) && !args.some((word) => word.startsWith('--hold'));
  const result = await launch(
    [...args, ...(isSearch ? ['--hold=0s'] : []), '--json', `--out=${out}`],
    options,
  ).done;
  assert.doesNotMatch(result.stderr, /\n\s+at |internal error/);
  const summary = result.stdout ? JSON.parse(result.stdout) : null;
  return { ...result, out, summary, trial: summary?.trials[0] };
}

/** Starts a process that lasts until the test ends, and waits for a line of its output. */
export async function background(t, [program, ...args], pattern, options = {}) {
  const child = new Child(program, args, { ...options, env: { ...process.env, ...options.env } });
  t.after(() => child.stop());
  let output = '';
  let ending;
  child.process.stdout.on('data', (text) => (output += text));
  child.ended.then((how) => (ending = how));
  await until(() => pattern.test(output) || ending);
  assert.match(output, pattern, `${program} ${ending}.${child.lastWords}`);
  return { child, pid: child.process.pid, match: pattern.exec(output)[0], output: () => output };
}

/** A real EasyRTC server that is not the bundled one. own-server.js lists the behaviours. */
export async function ownServer(t, behaviour = {}) {
  const server = await background(
    t,
    [process.execPath, OWN_SERVER, JSON.stringify(behaviour)],
    /\d+ \d+(?=\n)/,
  );
  const [port, booksPort] = server.match.split(' ').map(Number);
  const host = behaviour.host ? `[${behaviour.host}]` : '127.0.0.1';
  return {
    ...server,
    port,
    url: `${behaviour.tls ? 'https' : 'http'}://${host}:${port}`,
    books: async () => (await fetch(`http://127.0.0.1:${booksPort}`)).json(),
  };
}

/** Makes a server of this process listen until the test ends. */
export async function listen(t, server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

export async function certificate() {
  const { generate } = await import('selfsigned');
  const altNames = [{ type: 7, ip: '127.0.0.1' }];
  const pair = await generate([{ name: 'commonName', value: 'test' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames }],
  });
  return { key: tempFile('key.pem', pair.private), cert: tempFile('cert.pem', pair.cert) };
}

export async function until(check, limitMs = 30_000) {
  for (const deadline = Date.now() + limitMs; !(await check()); await sleep(20))
    assert.ok(Date.now() < deadline, `never came true: ${check}`);
}

export function between(value, low, high) {
  assert.ok(
    typeof value === 'number' && value >= low && value <= high,
    `${value} is not between ${low} and ${high}`,
  );
}

export const read = (...parts) => readFileSync(join(...parts), 'utf8');
export const readCsv = (...parts) => parse(read(...parts), { columns: true });

/** The text of every file in a run's folder. */
export function everyOutput(folder) {
  const files = readdirSync(folder, { recursive: true }).filter(
    (name) => statSync(join(folder, name)).isFile() && !name.endsWith('.png'),
  );
  return files.map((name) => read(folder, name)).join('\n');
}

export const findProgram = (name) =>
  spawnSync('sh', ['-c', 'command -v "$0"', name], { encoding: 'utf8' }).stdout.trim();

/** A test's `skip` option: the reason on a user's machine, and never in CI, where the test then fails. */
export const needs = (isThere, what) => (isThere || process.env.CI ? false : `needs ${what}`);

/** A zombie that nobody has reaped is not running. */
export const isRunning = (pid) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
