import { causeOfError } from '../judge/blame.js';
import { describeCause } from '../findings/causes.js';
import { explain } from '../../report/text/hints.js';

/** @typedef {{ stage: string, code: string, message: string }} StoredError */

/**
 * A trial's errors by stage and code, each with its cause, and what became of each client that had one after joining.
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @param {import('../../record/stored-run.js').StoredRun['header']} header
 * @param {Parameters<typeof causeOfError>[3]} strain
 */
export function analyseErrors(trial, header, strain) {
  /** @type {Map<string, StoredError & { count: number }>} */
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

  const errors = [...kinds.values()]
    .sort((a, b) => b.count - a.count)
    .map((kind) => {
      const usual = { ...kind, ...explain(kind, header.protocol) };
      const cause = causeOfError(usual, trial, header, strain);
      const side = cause && cause.side !== 'unclear' ? cause.side : usual.side;
      return { cause, error: cause ? { ...kind, side, hint: describeCause(cause, trial, header) } : usual };
    });
  return { errors, outcomes };
}
