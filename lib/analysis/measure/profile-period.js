/**
 * A trial as far as its joins go, or its action. A profile ends with its trial, which places its slices in time. Its
 * events have no times, but one that comes about once for each client belongs to the joins.
 * @param {import('./trial.js').MeasuredTrial} trial one that has a profile
 * @param {'join' | 'act'} period
 */
export function profileDuring(trial, period) {
  const { stored, figures, periods, joinTimers } = trial;
  const profile = /** @type {NonNullable<typeof stored.profile>} */ (stored.profile);
  const isJoin = period === 'join';
  let atMs =
    Number(figures.durationMs) - (profile.slices ?? []).reduce((sum, { lengthMs }) => sum + lengthMs, 0);
  const slices = profile.slices?.filter(({ lengthMs }) => {
    const middleMs = (atMs += lengthMs) - lengthMs / 2;
    return isJoin ? middleMs >= 0 && middleMs <= periods.join.toMs : middleMs >= periods.act.fromMs;
  });
  const events = profile.events?.filter(({ count }) => count <= figures.clients.asked + 2 === isJoin);
  const latencyMs = Object.fromEntries(
    Object.entries(figures.latencyMs).filter(([name]) => joinTimers.has(name) === isJoin),
  );
  return {
    ...trial,
    stored: { ...stored, profile: { ...profile, slices, events } },
    figures: { ...figures, latencyMs },
  };
}
