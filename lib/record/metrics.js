/**
 * Declared metrics. A run stores the declaration of each timer and counter, and the default thresholds, charts,
 * comparisons and findings follow from its role. lib/public.d.ts explains the roles.
 */

/** @typedef {import('./schema.js').Metric} Metric */
/** @typedef {string | import('../public.js').MetricDeclaration} Declaration */

export const ROLES = /** @type {const} */ ({
  timer: ['main', 'detail', 'part', 'join'],
  counter: ['flow', 'hidden'],
});

/** What the engine counts for itself. The record keeps these apart from a scenario's counters. */
export const BOOKKEEPING = /** @type {const} */ (['sent', 'skipped', 'rejoins', 'duplicated', 'reordered']);

/**
 * What is reported apart, and neither fails a run nor limits a search: all that involves a client of `--impaired`,
 * the messages that may be dropped by design, and what happens between a restart and the recovery from it.
 */
export const APART = /** @type {const} */ (['impaired', 'lossy', 'outage']);

/** @type {Metric[]} the names that mean the same in every scenario */
const STANDARD = [
  { name: 'roundtrip', kind: 'timer', unit: 'ms', role: 'join' },
  { name: 'connect', kind: 'timer', unit: 'ms', role: 'part' },
  { name: 'auth', kind: 'timer', unit: 'ms', role: 'part' },
  { name: 'roomJoin', kind: 'timer', unit: 'ms', role: 'part' },
  { name: 'ack', kind: 'timer', unit: 'ms', role: 'part' },
  { name: 'ping', kind: 'timer', unit: 'ms', role: 'part' },
  { name: 'delivery', kind: 'timer', unit: 'ms', role: 'main' },
  { name: 'delivered', kind: 'counter', unit: 'count', role: 'flow' },
  { name: 'expected', kind: 'counter', unit: 'count', role: 'hidden' },
  { name: 'bytes', kind: 'counter', unit: 'bytes', role: 'flow' },
];

export const STANDARD_TIMERS = STANDARD.filter(({ kind }) => kind === 'timer').map(({ name }) => name);

/**
 * The declaration of a metric. One that a scenario only named, or used without naming, gets the usual role.
 * @param {Metric[]} declared
 * @param {Metric['kind']} kind
 * @param {string} name
 * @returns {Metric}
 */
export function metricOf(declared, kind, name) {
  const usual =
    kind === 'timer'
      ? /** @type {const} */ ({ unit: 'ms', role: 'main' })
      : /** @type {const} */ ({ unit: 'count', role: 'flow' });
  return (
    [...declared, ...STANDARD].find((each) => each.kind === kind && each.name === name) ?? {
      name,
      kind,
      ...usual,
    }
  );
}

/**
 * @param {{ timers?: Declaration[], counters?: Declaration[] }} scenario
 * @returns {Metric[]}
 */
export function declareMetrics({ timers = [], counters = [] }) {
  /** @type {(kind: Metric['kind']) => (declaration: Declaration) => Metric} */
  const declare = (kind) => (declaration) => {
    const given = typeof declaration === 'string' ? { name: declaration } : declaration;
    // A scenario that declares `ping` times something of its own, in place of the engine.
    const own = given.name === 'ping' && kind === 'timer' && { role: /** @type {const} */ ('main') };
    return { ...metricOf([], kind, given.name), ...own, ...given, kind };
  };
  return [...timers.map(declare('timer')), ...counters.map(declare('counter'))];
}
