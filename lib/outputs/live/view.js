/** What the live page shows, as data: figures, thresholds, errors and charts, renewed each second. */
import { holds } from '../../analysis/judge/thresholds.js';
import { formatBytes, formatMs, formatNumber, printable } from '../../base/format.js';
import { legsOf } from '../../plan/stages.js';
import { UNITS, parseThresholds } from '../../plan/thresholds.js';
import { MB, limitLines } from '../../report/document/series.js';
import { watchedCounters, watchedTimers } from '../headline.js';
import { TrialState } from '../trial-state.js';
import { History } from './history.js';

/** @typedef {import('../../report/document/chart-specs.js').ChartSpec} ChartSpec */
/** @typedef {ReturnType<LiveView['frame']>} Frame */

const MOST_ERROR_KINDS = 10;
const SILENT_MS = 2000;
const MOST_CHARTS = { timers: 6, counters: 3 };
const PERCENTILES = /** @type {const} */ (['p95', 'p50', 'p99']);

export class LiveView {
  /** @type {TrialState | null} */
  trial = null;
  #plan;
  #thresholds;
  #history = new History();
  /** @type {import('../trial-state.js').Pulse['latencyMs']} */
  #latencyMs = {};
  /** @type {Map<string, { count: number, message: string }>} by code and stage */
  #errors = new Map();

  /** @param {import('../../plan/plan.js').Plan} plan */
  constructor(plan) {
    this.#plan = plan;
    this.#thresholds = parseThresholds(plan.settings.thresholds, plan.scenario);
  }

  /** @param {import('../../record/schema.js').Line} line */
  add(line) {
    if (line.type === 'trial') {
      this.trial = new TrialState(line, this.#plan);
      [this.#history, this.#errors, this.#latencyMs] = [new History(), new Map(), {}];
    }
    this.trial?.add(line);
    const errors =
      line.type === 'tick'
        ? line.errors
        : line.type === 'connection' && line.error
          ? [{ ...line.error, count: 1 }]
          : [];
    for (const { code, stage, message, count } of errors) {
      const key = `${code} at ${stage}`;
      if (this.#errors.has(key) || this.#errors.size < MOST_ERROR_KINDS)
        this.#errors.set(key, { message, count: count + (this.#errors.get(key)?.count ?? 0) });
    }
  }

  /** Adds the last second to the charts. */
  beat() {
    const { trial } = this;
    if (!trial || trial.phase === 'starting') return;
    const { latencyMs, perSecond, errorsPerSecond } = trial.pulse();
    const { atMs, online, server } = trial.tally;
    const add = (/** @type {string} */ name, /** @type {number | null} */ value) =>
      this.#history.add(name, atMs / 1000, value);
    this.#latencyMs = latencyMs;
    add('online', online);
    add('errors', errorsPerSecond);
    add('cpu', server.cpuPercent);
    add('memory', server.rssBytes && server.rssBytes / MB);
    for (const [name, latency] of Object.entries(latencyMs))
      for (const percentile of PERCENTILES) add(`${name} ${percentile}`, latency[percentile]);
    for (const { name, unit } of watchedCounters(this.#plan.scenario.metrics, Object.keys(perSecond)))
      add(`${name} rate`, perSecond[name] / (unit === 'bytes' ? MB : 1));
  }

  /** Each threshold as it stands in this trial. `isHolding` is null for one that is judged only at the end. */
  standings() {
    const { absolute, relative } = this.#thresholds;
    return [...absolute, ...relative].map((threshold) => {
      const value = this.trial?.tally.measure(threshold) ?? null;
      const holdsSoFar = value !== null && 'limit' in threshold ? holds(value, threshold) : null;
      // What a silent server owes is in no figure yet.
      const isHolding = holdsSoFar && this.#silentMs() > 0 ? null : holdsSoFar;
      const expression = printable(threshold.expression);
      return { expression, unit: threshold.unit, value, isHolding };
    });
  }

  #silentMs() {
    const ms = this.trial?.silentMs ?? 0;
    return ms >= SILENT_MS ? ms : 0;
  }

  /** @param {boolean} isOver the last trial is */
  frame(isOver) {
    const { scenario } = this.#plan;
    const tally = this.trial?.tally;
    const [timer] = watchedTimers(scenario.metrics, Object.keys(this.#latencyMs));
    const cpuPercent = tally?.server.cpuPercent ?? null;
    return {
      title: printable(`Live: ${scenario.name}`),
      status: printable(isOver ? 'The run is over, and its report is being written.' : this.#status()),
      isSilent: !isOver && this.#silentMs() > 0,
      figures: [
        ['Clients online', formatNumber(tally?.online)],
        [`${timer ?? 'Latency'} p95`, formatMs(this.#latencyMs[timer]?.p95)],
        ['Errors', formatNumber(tally?.errors)],
        ['Server CPU', UNITS.percent.format(cpuPercent === null ? null : Math.round(cpuPercent))],
        ['Server memory', formatBytes(tally?.server.rssBytes)],
      ],
      thresholds: this.standings().map(({ expression, unit, value, isHolding }) => ({
        isBroken: isHolding === false,
        cells: [
          isHolding === null ? 'not yet known' : isHolding ? 'holds' : 'does not hold',
          expression,
          UNITS[unit].format(value),
        ],
      })),
      errors: [...this.#errors].map(([key, { count, message }]) =>
        printable(`${formatNumber(count)} × ${key}: ${message}`),
      ),
      charts: this.#charts(),
    };
  }

  #status() {
    const { command, settings, variants } = this.#plan;
    if (!this.trial) return 'Starting.';
    const { number, label, phase, params, tally } = this.trial;
    const planned = settings.repeat * variants.length;
    const total = command === 'run' && number <= planned ? ` of ${planned}` : '';
    const joined = params.stages
      ? ''
      : `, ${formatNumber(tally.joined)} of ${formatNumber(params.connections)} joined`;
    const length = params.stages ? ` of ${Math.round(Number(params.durationMs) / 1000)} s` : ' in';
    const silence = this.#silentMs()
      ? ` The server has not answered for ${Math.round(this.#silentMs() / 1000)} s.`
      : '';
    return `Trial ${number}${total} (${label}): ${phase}, ${Math.round(tally.atMs / 1000)} s${length}${joined}.${silence}`;
  }

  /** @returns {ChartSpec[]} */
  #charts() {
    const { metrics } = this.#plan.scenario;
    const { timers = new Map(), counters = new Map() } = this.trial?.tally ?? {};
    const stages = this.trial?.params.stages;
    const stageEnds = stages ? legsOf(stages).map(({ toMs }) => toMs / 1000) : undefined;
    const xMax = 5 * Math.ceil(Math.max(1, (this.trial?.tally.atMs ?? 0) / 1000, ...(stageEnds ?? [])) / 5);
    /** @type {(title: string, y: string, lines: Record<string, string>, whenEmpty?: string) => ChartSpec} */
    const chart = (title, y, lines, whenEmpty = 'No readings yet.') => ({
      ...{ id: title, title, x: 'Time into the trial (s)', y, whenEmpty },
      ...{ xMax, stageEnds, longestGap: this.#history.longestGap },
      series: Object.entries(lines).map(([label, name], colour) => ({
        label,
        colour,
        points: this.#history.of(name),
      })),
    });
    const unmeasured = this.#plan.target.isFresh
      ? undefined
      : 'No readings. They come from --pid or --metrics-url.';
    return [
      chart('Clients online', 'Clients', { online: 'online' }),
      ...watchedTimers(metrics, [...timers.keys()])
        .slice(0, MOST_CHARTS.timers)
        .map((name) => {
          const lines = Object.fromEntries(PERCENTILES.map((each) => [each, `${name} ${each}`]));
          const spec = chart(`Latency of ${name}`, 'Latency (ms)', lines);
          const highestMs = Math.max(0, ...this.#history.of(`${name} p99`).map(([, ms]) => ms));
          spec.series?.push(...limitLines(this.#thresholds.absolute, name, highestMs, xMax));
          return spec;
        }),
      chart('Server CPU', 'CPU (% of one core)', { server: 'cpu' }, unmeasured),
      chart('Server memory', 'Resident memory (MB)', { server: 'memory' }, unmeasured),
      chart('Errors a second', 'Errors a second', { errors: 'errors' }),
      ...watchedCounters(metrics, [...counters.keys()])
        .slice(0, MOST_CHARTS.counters)
        .map(({ name, unit }) =>
          chart(
            `${name[0].toUpperCase()}${name.slice(1)} a second`,
            `${unit === 'bytes' ? 'MB' : name} a second`,
            { [name]: `${name} rate` },
          ),
        ),
    ];
  }
}
