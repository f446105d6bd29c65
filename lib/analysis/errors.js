import { TESTER_BEHIND, explain } from './hints.js';

/**
 * A trial's errors by stage and cause, and what became of each client that had one after joining.
 * @param {import('../record/reader.js').StoredTrial} trial
 * @param {boolean} isTesterBehind it gave out while the server had room, so what timed out may have been answered
 */
export function analyseErrors({ connections, ticks, end }, isTesterBehind) {
  /** @type {Map<string, import('../public.js').TrialSummary['errors'][number]>} */
  const kinds = new Map();
  /** @type {(cause: { stage: string, code: string, message: string }, count: number) => void} */
  const add = ({ stage, code, message }, count) => {
    const kind = kinds.get(`${stage} ${code}`) ?? {
      stage,
      code,
      count: 0,
      message,
      ...explain({ stage, code }),
    };
    if (isTesterBehind && code.endsWith('TIMEOUT')) Object.assign(kind, TESTER_BEHIND);
    kind.count += count;
    kinds.set(`${stage} ${code}`, kind);
  };
  /** @type {Map<number, { outcome: 'dropped' | 'failed', stage: string, code: string, message: string }>} by index */
  const fates = new Map();

  for (const { error } of connections) if (error) add(error, 1);
  for (const { clients, count, ...cause } of ticks.flatMap((tick) => tick.errors)) {
    add(cause, count);
    for (const index of clients)
      fates.set(index, { outcome: cause.stage === 'stay' ? 'dropped' : 'failed', ...cause });
  }
  if (end?.failure) add(end.failure, 1);
  return { errors: [...kinds.values()].sort((a, b) => b.count - a.count), fates };
}
