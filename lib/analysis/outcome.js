/**
 * What a run comes to, as a gate. A threshold on `errorRate` takes over the judging of failed and dropped clients.
 * @param {import('../public.js').Summary} summary
 * @returns {'passed' | 'failed' | 'thresholdFailed' | 'interrupted'}
 */
export function judgeRun({ status, trials, thresholds, capacities }) {
  if (status !== 'complete') return status;
  if (thresholds.some(({ passed }) => !passed) || capacities.some(({ clients }) => clients === 0))
    return 'thresholdFailed';
  const judgesErrors =
    capacities.length > 0 || thresholds.some(({ expression }) => /^\s*errorRate\b/i.test(expression));
  return !judgesErrors && trials.some(({ errorRate }) => errorRate) ? 'failed' : 'passed';
}
