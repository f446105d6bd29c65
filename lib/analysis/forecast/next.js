/** The next step after a forecast. */

/**
 * @param {import('./index.js').Forecast} forecast
 * @param {{ search: import('../search/capacity.js').Search | null, params: import('../../public.js').Params, run: import('../../record/stored-run.js').StoredRun }} variant
 * @returns {{ id: string, command?: string, changes?: import('../../plan/next-command.js').Changes, tweak?: string } | null}
 *   null where a count failed, since that has a next step of its own
 */
export function afterForecast({ clients, readings, model, refusal }, { search, params, run: { header } }) {
  const tested = Number(search?.clients);
  /** @param {number} count */
  const upTo = (count) => ({ 'max-connections': Math.min(clients, count) });
  if (refusal?.id === 'held-up') {
    const rate = refusal.trial.stored.params.messageRate;
    return {
      id: 'find-queue',
      command: 'diagnose',
      changes: { 'no-of-connection': tested, 'message-rate': rate },
    };
  }
  if (refusal?.id === 'unpaced') return { id: 'set-pace' };
  if (!model)
    return search?.limit || readings.plain.length === 0
      ? null
      : { id: 'forecast-higher', changes: upTo(4 * tested) };

  const { fits, processes, limit } = model.figures;
  if (fits) return { id: 'confirm-forecast', command: 'run', changes: {} };
  const period = limit?.by === 'joins' ? 'joining' : 'steady';
  const [first] = model.superlinear.filter((each) => each.period === period && limit?.by !== 'memory');
  if (first?.owner === 'own') return { id: 'flatten-function' };
  const tweak =
    first?.owner === 'fan-out' && header.protocol.tweaks[period === 'joining' ? 'roomUpdates' : 'messages'];
  if (tweak && header.conditions.isFresh && (params.tweak ?? 'stock') === 'stock' && fits === false)
    return { id: 'forecast-tweak', tweak, changes: { tweak } };
  if (model.isSeen && !processes) return null;
  if (model.gauges.length === 0) return { id: 'measure-server' };
  if (fits === null) return { id: 'forecast-higher', changes: upTo(Math.ceil(2.5 * tested)) };
  if (limit?.by === 'memory') return { id: 'add-memory' };
  return {
    id: processes
      ? 'add-processes'
      : first?.owner === 'fan-out' || !params.roomSize
        ? 'split-room'
        : 'find-growth',
  };
}
