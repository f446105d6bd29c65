/** The first release stored no declarations. This supplies them, so that the analysis needs no special case. */
import { traits } from '../protocols/easyrtc/traits.js';
import { BOOKKEEPING, declareMetrics } from './metrics.js';

/** @typedef {import('./schema.js').Entry<'run'>} Header */

/** @type {Record<string, string[]>} the timers of its scenarios that have no limit by default */
const DETAILS = {
  presence: ['presence'],
  reconnect: ['stall', 'rejoin', 'recovery'],
  throughput: ['transfer'],
};
/** A stored run may have a threshold on these without declaring them. */
const UNDECLARED_TIMERS = ['call', 'echo'];

/**
 * @param {Header} header
 * @returns {Required<Header>}
 */
export function completeHeader(header) {
  const { name, timers, counters } = header.scenario;
  const details = Object.hasOwn(DETAILS, name) ? DETAILS[name] : [];
  const undeclared = UNDECLARED_TIMERS.filter((timer) =>
    header.thresholds.some((text) => text.toLowerCase().includes(timer)),
  );
  const hasFlag = (/** @type {string} */ flag) => header.flags.some((each) => each.startsWith(`--${flag}=`));
  return {
    metrics: declareMetrics({
      timers: timers.map((timer) => (details.includes(timer) ? { name: timer, role: 'detail' } : timer)),
      counters,
    }),
    protocol: traits,
    baseline: null,
    program: ['signalbench'],
    conditions: {
      repeat: 1,
      isFresh: !hasFlag('url') || hasFlag('server-cmd'),
      hasIdentities: hasFlag('users'),
      hasOwnThresholds: hasFlag('threshold'),
    },
    ...header,
    scenario: { ...header.scenario, timers: [...new Set([...timers, ...undeclared])] },
  };
}

/** @param {import('./schema.js').Entry<'trial'>} trial */
export function completeTrial({ params: { tweak, scenario }, givenUp }) {
  const stale = /(^|\+)(silent|no-roster)(\+|$)/i.test(tweak ?? '');
  return { givenUp: givenUp ?? (stale ? ['rosters', ...(scenario === 'presence' ? ['messages'] : [])] : []) };
}

/** @param {import('./schema.js').Entry<'tick'>} tick its engine counted among the scenario's counters */
export function completeTick(tick) {
  if (tick.bookkeeping) return;
  tick.bookkeeping = {};
  for (const name of BOOKKEEPING.filter((each) => each in tick.counters)) {
    tick.bookkeeping[name] = tick.counters[name];
    delete tick.counters[name];
  }
}
