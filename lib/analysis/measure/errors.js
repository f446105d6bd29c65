/** @typedef {{ stage: string, code: string, message: string }} StoredError */
/** @typedef {StoredError & { count: number }} CountedError */

/**
 * A trial's errors by stage and code, the commonest first, and what became of each client that had one after joining.
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 */
export function countErrors(trial) {
  /** @type {Map<string, CountedError>} */
  const kinds = new Map();
  /** @type {(error: StoredError, count: number) => void} */
  const add = ({ stage, code, message }, count) => {
    const kind = kinds.get(`${stage} ${code}`) ?? { stage, code, count: 0, message };
    kind.count += count;
    kinds.set(`${stage} ${code}`, kind);
  };
  /** @type {Map<number, StoredError & { outcome: 'dropped' | 'failed' }>} by index */
  const outcomes = new Map();
  for (const { error } of trial.connections) if (error) add(error, 1);
  for (const { clients, count, ...error } of trial.ticks.flatMap((tick) => tick.errors)) {
    add(error, count);
    for (const index of clients)
      outcomes.set(index, { outcome: error.stage === 'stay' ? 'dropped' : 'failed', ...error });
  }
  if (trial.end?.failure) add(trial.end.failure, 1);
  return { errors: [...kinds.values()].sort((a, b) => b.count - a.count), outcomes };
}
