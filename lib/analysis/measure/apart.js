/** What is reported apart from the figures that are judged: slow clients, lossy messages and a restart. */
import { isSlow } from '../../plan/layout.js';
import { addTimers } from './tally.js';
import { latenciesIn } from './timeline.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {import('../../public.js').TrialSummary} TrialSummary */

/**
 * @param {StoredTrial} trial
 * @param {(typeof import('../../record/metrics.js').APART)[number]} name
 */
export function sumApart({ ticks }, name) {
  const parts = ticks.flatMap(({ apart }) => apart?.[name] ?? []);
  const timers = new Map();
  for (const part of parts) addTimers(timers, part.timers);
  const [expected, delivered] = ['expected', 'delivered'].map((counter) =>
    parts.reduce((sum, { counters }) => sum + (counters[counter] ?? 0), 0),
  );
  return {
    messages: expected > 0 ? { expected, delivered: Math.min(expected, delivered) } : null,
    latencyMs: latenciesIn(timers),
    errors: parts.flatMap(({ errors }) => errors),
  };
}

/** @type {(trial: StoredTrial) => TrialSummary['lossy']} */
export function measureLossy(trial) {
  const { messages } = sumApart(trial, 'lossy');
  return messages && { ...messages, lossRate: 1 - messages.delivered / messages.expected };
}

/** @type {(trial: StoredTrial) => TrialSummary['impaired']} */
export function measureImpaired(trial) {
  if (!trial.params.impaired) return null;
  const { messages, latencyMs, errors } = sumApart(trial, 'impaired');
  return {
    clients: trial.connections.filter(({ index }) => isSlow(index, trial.params)).length,
    dropped: errors.reduce((sum, { stage, count }) => sum + (stage === 'stay' ? count : 0), 0),
    latencyMs,
    messages,
  };
}

/** @type {(trial: StoredTrial) => TrialSummary['restart']} */
export function measureRestart(trial) {
  const { restart, returns, shards } = trial;
  if (!restart) return null;
  /** @type {(field: keyof (typeof returns)[number]) => number[]} */
  const all = (field) => returns.map((each) => each[field] ?? NaN);
  const sum = (/** @type {Parameters<typeof all>[0]} */ field) => all(field).reduce((a, b) => a + b, 0);
  const recoveryMs = returns.length === shards ? Math.max(...all('recoveryMs')) : NaN;
  const isRecovered = Number.isFinite(recoveryMs);
  return {
    downMs: restart.upMs === null ? null : restart.upMs - restart.atMs,
    recoveryMs: isRecovered ? recoveryMs : null,
    stormMs: isRecovered ? Math.max(0, recoveryMs - Math.max(...all('lastTryMs'))) : null,
    ...{ clients: sum('clients'), returned: sum('returned') },
    ...{ attempts: sum('attempts'), failedWhenUp: sum('failedWhenUp') },
    rejoinMs: sumApart(trial, 'outage').latencyMs.rejoin ?? null,
  };
}

/**
 * The time in which the users act on one server. A restart cuts it in two, and then it is the longer part.
 * @param {StoredTrial} trial
 * @param {number} endMs
 * @returns {[fromMs: number, toMs: number]}
 */
export function steadyPartOf(trial, endMs) {
  const { act = Infinity, acted = endMs } = trial.phases;
  if (!trial.restart) return [act, acted];
  const { atMs } = trial.restart;
  const backMs = atMs + (measureRestart(trial)?.recoveryMs ?? Infinity);
  return acted - backMs > atMs - act ? [backMs, acted] : [act, atMs];
}
