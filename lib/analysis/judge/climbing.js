/** Whether a figure was still rising when a steady load ended, so that a longer trial would have failed. */
import { median } from 'simple-statistics';
import { roleOf } from '../measure/metric.js';
import { CLIMB, SLOW_MS } from '../rules.js';

/** @typedef {import('../measure/statistics.js').Point} Point */
/** @typedef {{ figure: string, from: number, to: number, perSecond: number }} Climb the figure is a timer or a kind of memory */

/**
 * @param {string} figure
 * @param {Point[]} points values against time, in order
 * @param {number} least the smallest rise that counts
 * @returns {Climb | null}
 */
export function climbOf(figure, points, least) {
  const size = Math.floor(points.length / 3);
  if (size === 0) return null;
  const middle = Math.floor((points.length - size) / 2);
  const [[fromMs, from], [, between], [toMs, to]] = [0, middle, points.length - size].map((at) =>
    [0, 1].map((axis) => median(points.slice(at, at + size).map((point) => point[axis]))),
  );
  const isSteady = Math.min(between - from, to - between) >= CLIMB.part * (to - from);
  return isSteady && to - from >= least
    ? { figure, from, to, perSecond: (1000 * (to - from)) / (toMs - fromMs) }
    : null;
}

/** @param {import('../measure/trial.js').MeasuredTrial & { thresholds: import('../../plan/thresholds.js').Threshold[] }} trial */
export function findClimbs(trial) {
  const {
    stored,
    moments,
    thresholds,
    periods: {
      act: { fromMs, toMs },
    },
    header,
  } = trial;
  // A load that rises should raise every figure.
  if (stored.params.stages || header.arrival === 'ramp' || fromMs >= toMs)
    return { latency: null, queue: null, memory: null };
  /** @type {<T extends { atMs: number }>(list: T[], read: (each: T) => number | null | undefined, skipMs?: number) => Point[]} */
  const during = (list, read, skipMs = 0) =>
    list.flatMap((each) =>
      each.atMs > fromMs + skipMs && each.atMs <= toMs + 100 && read(each) != null
        ? [[each.atMs, Number(read(each))]]
        : [],
    );

  const latencies = [...trial.timers.keys()]
    .filter((timer) => roleOf(trial, timer) === 'main' && stored.params.messageRate)
    .map((timer) => {
      const climb = climbOf(
        timer,
        during(moments, ({ latencyMs }) => latencyMs[timer]?.p50),
        CLIMB.ms,
      );
      const limitMs = thresholds.find((each) => each.timer === timer && each.unit === 'ms')?.limit ?? SLOW_MS;
      return climb && climb.to + (climb.perSecond * CLIMB.horizonMs) / 1000 > limitMs ? climb : null;
    });
  // The first part is left to a heap that is warming up.
  const skipMs = (toMs - fromMs) / 4;
  const memory =
    stored.live.length > 0
      ? climbOf(
          'live heap',
          during(stored.live, ({ bytes }) => bytes, skipMs),
          CLIMB.liveBytes,
        )
      : climbOf(
          'resident memory',
          during(stored.samples, ({ rssBytes }) => rssBytes, skipMs),
          CLIMB.residentBytes,
        );
  return {
    latency: latencies.find(Boolean) ?? null,
    queue: climbOf(
      'queue of unsent bytes',
      during(stored.samples, (sample) => sample.queuedBytes),
      CLIMB.queuedBytes,
    ),
    memory: toMs - fromMs >= CLIMB.memoryMs ? memory : null,
  };
}
