/** Starts a command of the user's, and stops it with all that it has started. */
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Child, signalProcess } from '../base/child.js';
import { meterFamily } from './meter.js';
import { HAS_PROC, descendantsOf, watchFamily } from './process-tree.js';

/** As long as `docker stop` waits. */
export const STOP_GRACE_MS = 10_000;
const POLL_MS = 25;
/**
 * A daemon leaves its process group and its parent, and Redis and nginx also overwrite their environment. All keep
 * their limits, and Linux does not enforce the one on file locks, so that can carry a mark. Shells differ on its flag.
 */
const MARKING = '{ ulimit -S -x "$0" || ulimit -S -w "$0"; } 2>/dev/null; exec "$@"';

/**
 * @param {string[]} words a program and its arguments, or with `shell` one command line
 * @param {import('node:child_process').SpawnOptions} options
 * @param {{ port?: number, agents: import('./agents.js').Agents | null }} server
 */
export function launch([program, ...args], { shell, ...options }, { port, agents }) {
  const mark = HAS_PROC ? randomInt(2 ** 30, 2 ** 31) : undefined;
  const words = shell ? ['/bin/sh', '-c', program] : [program, ...args];
  const child = mark
    ? new Child('/bin/sh', ['-c', MARKING, String(mark), ...words], options)
    : new Child(program, args, { shell, ...options });
  const family = watchFamily(Number(child.process.pid), mark);
  const meter = meterFamily(family, { port, isOwnPort: port !== undefined }, agents);

  /**
   * @param {(running: import('./process-tree.js').Process[]) => import('./process-tree.js').Process[]} choose
   * @returns {Promise<boolean>} whether they all ended without being killed
   */
  async function end(choose) {
    const deadline = performance.now() + STOP_GRACE_MS;
    let left = choose(await family.list());
    for (const { pid } of left) signalProcess(pid, 'SIGTERM');
    // What they start from here on is part of their shutdown, and is waited for only as long as they are.
    const asked = new Set(left.map(({ pid }) => pid));
    while (left.length > 0 && performance.now() < deadline) {
      await sleep(POLL_MS);
      left = (await family.list()).filter(({ pid }) => asked.has(pid));
    }
    for (const { pid } of left) signalProcess(pid, 'SIGKILL');
    return left.length === 0;
  }

  async function stop() {
    // The server goes first and alone: npm would pass it a second SIGTERM, and it may need its Redis to the last.
    const { pids, atPort } = await meter.survey();
    const didServerEnd = await end((running) => descendantsOf(running, [...pids, ...atPort]));
    const didRestEnd = await end((running) => running);
    for (const { pid } of await family.list()) signalProcess(pid, 'SIGKILL');
    await child.stop();
    const killed = !didServerEnd ? 'The server' : !didRestEnd && "A process of the server's command";
    return killed ? `${killed} had not ended ${STOP_GRACE_MS / 1000} s after SIGTERM, and was killed.` : null;
  }
  /** @type {ReturnType<typeof stop> | undefined} */
  let stopping;

  return {
    child,
    meter,
    /** Has all that runs by now ended too if the tester is killed. */
    guard: async () => child.guardAlso((await family.list()).map(({ pid }) => pid)),
    /** @returns {Promise<string | null>} what to tell the user, if something had to be killed */
    stop: () => (stopping ??= stop()),
  };
}
