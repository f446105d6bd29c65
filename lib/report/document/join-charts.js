/** The charts of what joining costs, against the number of clients. */
import { CURVE_POINTS } from '../../analysis/measure/growth.js';
import { thin } from '../../analysis/measure/statistics.js';
import { SLOW_MS } from '../../plan/thresholds.js';
import { MB, scaled, seriesOf } from './series.js';

/** @typedef {import('../../analysis/measure/statistics.js').Point} Point */
/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('../../analysis/measure/trial.js').MeasuredTrial} MeasuredTrial */
/** @typedef {import('./chart-specs.js').ChartSpec} ChartSpec */
/** @typedef {import('./chart-specs.js').Series} Series */

/**
 * @param {Variant[]} variants
 * @returns {ChartSpec[]}
 */
export function joinCharts(variants) {
  /** @type {(curve: keyof MeasuredTrial['growth']['curves'], divisor?: number) => (variant: Variant) => Point[]} */
  const averaged =
    (curve, divisor) =>
    ({ trials }) =>
      scaled(
        trials.length === 1
          ? trials[0].growth.curves[curve]
          : thin(
              trials.flatMap((trial) => trial.growth.curves[curve]),
              CURVE_POINTS / 2,
            ),
        divisor,
      );
  const nameOf = (/** @type {Variant} */ { label, params }) =>
    variants.length > 1
      ? label
      : [
          params.channel ?? params.server,
          params.tweak !== 'stock' && params.tweak,
          params.rate
            ? `${params.rate} joins a second`
            : params.concurrency && `${params.concurrency} in flight`,
        ]
          .filter(Boolean)
          .join(', ') || label;
  const withExponent = (/** @type {Variant} */ variant) => {
    const { exponent } = variant.trial.figures.roomUpdates;
    return nameOf(variant) + (exponent === null ? '' : `: exponent ${exponent.toFixed(1)}`);
  };

  const roundtrips = seriesOf(variants, averaged('roundtrip'), nameOf);
  const updates = seriesOf(
    variants,
    (variant) =>
      variant.trial.figures.roomUpdates.messages === null ||
      !variant.run.header.protocol.has.includes('rooms')
        ? []
        : variant.trial.growth.curves.updates,
    withExponent,
  );
  const most = Math.max(
    1,
    ...variants.flatMap(({ trials }) => trials.map(({ figures }) => figures.clients.joined)),
  );
  const isNearlySlow = roundtrips.some(({ points }) => points.some(([, ms]) => ms > SLOW_MS / 2));
  /** @type {Series} */
  const slowLine = {
    label: `${SLOW_MS} ms`,
    points: [
      [0, SLOW_MS],
      [most, SLOW_MS],
    ],
  };
  /** @type {Series} */
  const formula = {
    label: 'n(n−1)/2',
    points: scaled(
      Array.from({ length: 41 }, (_, step) => 1 + ((most - 1) * step) / 40).map((n) => [
        n,
        (n * (n - 1)) / 2,
      ]),
    ),
  };
  const perJoin = seriesOf(variants, (variant) => scaled(variant.trial.growth.curves.cpuPerJoin), nameOf);
  const unmeasured = 'Not measured: add --pid, --metrics-url or --server-cmd';
  return [
    {
      id: 'fanout',
      topic: 'traffic',
      title: 'Room updates as clients join',
      x: 'Clients joined',
      y: 'Updates received, in total',
      series: updates.length > 0 ? [...updates, formula] : [],
      whenEmpty: 'No client entered a room',
    },
    {
      id: 'roundtrip',
      topic: 'waiting',
      title: 'Time to join',
      x: 'Client, in the order of joining',
      y: 'Roundtrip (ms)',
      series: isNearlySlow ? [...roundtrips, slowLine] : roundtrips,
      whenEmpty: 'No client joined',
    },
    ...(perJoin.some(({ points }) => points.length > 2)
      ? [
          /** @type {ChartSpec} */ ({
            id: 'cpu-per-join',
            topic: 'server',
            title: 'Server CPU for each join',
            x: 'Clients already online',
            y: 'CPU time (ms)',
            series: perJoin,
          }),
        ]
      : []),
    {
      id: 'cpu',
      topic: 'server',
      title: 'Server CPU as clients join',
      x: 'Clients online',
      y: 'CPU (% of one core)',
      series: seriesOf(variants, averaged('cpu'), nameOf),
      whenEmpty: unmeasured,
    },
    {
      id: 'memory',
      topic: 'server',
      title: 'Server memory as clients join',
      x: 'Clients online',
      y: 'Resident memory (MB)',
      series: seriesOf(variants, averaged('memory', MB), nameOf),
      whenEmpty: unmeasured,
    },
  ];
}
