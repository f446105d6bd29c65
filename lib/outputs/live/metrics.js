/** The run in Prometheus's format. Counters and histograms go on across trials, and gauges are of the current one. */
import { Counter, Gauge, Registry } from 'prom-client';
import { addReadings } from '../../analysis/measure/tally.js';

const BUCKETS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, Infinity];

/** @param {import('./view.js').LiveView} view */
export function createMetrics(view) {
  const registry = new Registry();
  /** @type {(name: string, help: string, label: string) => Counter} */
  const counter = (name, help, label) =>
    new Counter({ name: `signalbench_${name}_total`, help, labelNames: [label], registers: [registry] });
  const joins = counter('joins', 'First joins that have ended.', 'result');
  const errors = counter('errors', 'Errors, by the stage that the client was at.', 'stage');
  const counts = counter('scenario_events', "The scenario's counters, such as delivered.", 'name');
  for (const result of ['joined', 'failed']) joins.inc({ result }, 0);
  for (const stage of ['connect', 'auth', 'stay']) errors.inc({ stage }, 0);

  /**
   * A figure that is read at each scrape. One that was not measured has no sample.
   * @param {typeof Counter | typeof Gauge} Kind
   * @param {string} name
   * @param {string} help
   * @param {(trial: import('../trial-state.js').TrialState) => [number | null, string?][]} read values, each with its label
   * @param {string} [label]
   */
  function reading(Kind, name, help, read, label) {
    /** @type {Counter | Gauge} */
    const metric = new Kind({
      ...{ name: `signalbench_${name}`, help, labelNames: label ? [label] : [], registers: [registry] },
      collect() {
        metric.reset();
        metric.remove({});
        for (const [value, text] of view.trial ? read(view.trial) : [])
          if (value !== null) metric.inc(label ? { [label]: text } : {}, value);
      },
    });
  }
  reading(Gauge, 'clients_online', 'Clients that are logged in.', ({ tally }) => [[tally.online]]);
  reading(
    Gauge,
    'trial',
    'The number of the trial under way, from 1.',
    ({ number, label }) => [[number, label]],
    'variant',
  );
  reading(Counter, 'server_cpu_seconds_total', "The server's CPU time in this trial.", ({ tally }) => [
    [tally.server.cpuSeconds],
  ]);
  reading(Gauge, 'server_resident_memory_bytes', "The server's resident memory.", ({ tally }) => [
    [tally.server.rssBytes],
  ]);
  reading(
    Gauge,
    'threshold_holding',
    'Whether a threshold holds so far in this trial: 1 or 0.',
    () =>
      [...new Map(view.standings().map((each) => [each.expression, each.isHolding]))].map(
        ([expression, isHolding]) => [isHolding === null ? null : Number(isHolding), expression],
      ),
    'threshold',
  );

  /** @type {Map<string, import('../../record/histogram.js').Timer>} */
  const timers = new Map();
  registry.registerMetric(/** @type {any} */ (histogramOf(timers)));

  return {
    contentType: registry.contentType,
    render: () => registry.metrics(),
    /** @param {import('../../record/schema.js').Line} line */
    add(line) {
      addReadings(timers, line);
      if (line.type === 'connection') {
        joins.inc({ result: line.error ? 'failed' : 'joined' });
        if (line.error) errors.inc({ stage: line.error.stage });
      }
      if (line.type !== 'tick') return;
      for (const { stage, count } of line.errors) errors.inc({ stage }, count);
      // A counter of Prometheus's may not fall.
      for (const [name, amount] of Object.entries({ ...line.bookkeeping, ...line.counters }))
        counts.inc({ name }, Math.max(0, amount));
    },
  };
}

/**
 * prom-client's own histogram takes one reading at a time, and ours arrive already counted, many thousands a second.
 * @param {Map<string, import('../../record/histogram.js').Timer>} timers
 */
function histogramOf(timers) {
  const about = { name: 'signalbench_latency_seconds', help: 'Latencies, by timer.', type: 'histogram' };
  /** @type {(suffix: string, labels: object, value: number) => object} */
  const sample = (suffix, labels, value) => ({ metricName: `${about.name}_${suffix}`, labels, value });
  const samples = () =>
    [...timers].flatMap(([timer, readings]) => {
      const values = [...readings.values()];
      const upTo = (/** @type {number} */ limitMs) =>
        values.reduce((sum, [ms, count]) => sum + (ms <= limitMs ? count : 0), 0);
      return [
        ...BUCKETS_MS.map((ms) =>
          sample('bucket', { timer, le: ms === Infinity ? '+Inf' : ms / 1000 }, upTo(ms)),
        ),
        sample('sum', { timer }, readings.sumMs / 1000),
        sample('count', { timer }, readings.count),
      ];
    });
  return { ...about, get: () => ({ ...about, values: samples() }) };
}
