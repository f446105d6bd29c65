/**
 * Where the main thread's time goes. A busy event loop may be running, asleep in a synchronous call, or ready to run
 * and kept waiting by other programs. A profile shows all three alike, and the kernel's counters tell them apart.
 */
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';

/**
 * @typedef {object} Turn a short stretch of time, which ends when the event loop comes round
 * @property {number} endMs
 * @property {number} lengthMs
 * @property {number} cpuMs
 * @property {number} threadsMs the CPU time of the process's other threads; only Linux tells it apart
 * @property {number | null} queuedMs spent waiting for a core; only Linux tells it
 * @property {[event: string, replies: number][]} owed at its end
 * @property {import('./events.js').Span[]} spans
 * @property {number} sendsMs the CPU time of sending messages
 */

const STEP_MS = 25;

/** @param {() => Pick<Turn, 'owed' | 'spans' | 'sendsMs'>} takeEvents */
export function watchTurns(takeEvents) {
  const file = orNull(() => openSync('/proc/thread-self/schedstat', 'r'));
  const text = Buffer.alloc(96);
  const read = () => {
    // This call also brings the kernel's count for the running thread up to date.
    const { user, system } = process.cpuUsage();
    const [ranNs, queuedNs] =
      file === null
        ? []
        : text
            .toString('latin1', 0, readSync(file, text, 0, text.length, 0))
            .split(' ')
            .map(Number);
    return {
      atMs: performance.now(),
      cpuMs: ranNs ? ranNs / 1e6 : (user + system) / 1000,
      threadsMs: ranNs ? (user + system) / 1000 - ranNs / 1e6 : 0,
      queuedMs: ranNs ? queuedNs / 1e6 : null,
    };
  };

  const machineBefore = readMachine();
  let last = read();
  /** @type {Turn[]} */
  let turns = [];
  const endTurn = () => {
    const now = read();
    const lengthMs = now.atMs - last.atMs;
    const queuedMs = now.queuedMs === null ? null : now.queuedMs - Number(last.queuedMs);
    const [cpuMs, threadsMs] = [now.cpuMs - last.cpuMs, now.threadsMs - last.threadsMs];
    turns.push({ endMs: now.atMs, lengthMs, cpuMs, threadsMs, queuedMs, ...takeEvents() });
    last = now;
  };
  const timer = setInterval(endTurn, STEP_MS).unref();

  return {
    take() {
      endTurn();
      const taken = turns;
      turns = [];
      return taken;
    },
    /**
     * @template T
     * @param {() => T} work the agent's own, which belongs to no turn
     */
    unwatched(work) {
      endTurn();
      try {
        return work();
      } finally {
        last = read();
      }
    },
    /** @returns {number} the time that a hypervisor took from this machine, for each unit that the machine ran */
    stop() {
      clearInterval(timer);
      if (file !== null) closeSync(file);
      const after = readMachine();
      return (after.stolen - machineBefore.stolen) / (after.ran - machineBefore.ran) || 0;
    },
  };
}

function readMachine() {
  const line = orNull(() => readFileSync('/proc/stat', 'latin1').split('\n', 1)[0]) ?? '';
  const [, user, nice, system, , , , , stolen] = line.split(/ +/).map(Number);
  return { ran: user + nice + system, stolen };
}

/**
 * @template T
 * @param {() => T} read
 */
function orNull(read) {
  try {
    return read();
  } catch {
    return null;
  }
}
