/** Where the trial under way has got to, kept up from the stream of entries. */

/** @typedef {import('../record/schema.js').Line} Line */
/**
 * @typedef {object} TrialState
 * @property {number} number
 * @property {import('../public.js').Params} params
 * @property {'starting' | 'joining' | 'draining' | 'acting' | 'leaving'} phase
 * @property {boolean} isProfiled
 * @property {number} phaseStartedAt
 * @property {number} joined
 * @property {number} failed
 * @property {number[]} online by shard
 * @property {Record<string, number>} counters since the start
 */

const PHASE_AFTER = /** @type {const} */ ({
  joined: 'draining',
  act: 'acting',
  acted: 'draining',
  end: 'leaving',
});

/**
 * @param {TrialState | null} state it is changed in place
 * @param {Line} line
 * @returns {TrialState | null} a new one when a trial begins
 */
export function follow(state, line) {
  if (line.type === 'trial') {
    const { trial: number, params } = line;
    return {
      number,
      params,
      isProfiled: line.role === 'profile',
      phase: 'starting',
      phaseStartedAt: performance.now(),
      joined: 0,
      failed: 0,
      online: [],
      counters: {},
    };
  }
  if (!state) return null;
  if (line.type === 'phase')
    Object.assign(state, { phase: PHASE_AFTER[line.name], phaseStartedAt: performance.now() });
  if (line.type === 'connection') {
    state[line.error ? 'failed' : 'joined']++;
    if (!line.error) state.online[line.shard] = (state.online[line.shard] ?? 0) + 1;
  }
  if (line.type === 'tick') {
    if (state.phase === 'starting') state.phase = 'joining';
    state.online[line.shard] = line.online;
    for (const [name, amount] of Object.entries({ ...line.bookkeeping, ...line.counters }))
      state.counters[name] = (state.counters[name] ?? 0) + amount;
  }
  return state;
}
