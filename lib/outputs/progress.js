/** Progress on stderr: a bar on a terminal, and otherwise plain or JSON lines. */
import cliProgress from 'cli-progress';
import { differingKeys, labelOf } from '../plan/labels.js';
import { formatBytes, formatNumber, printable } from '../base/format.js';
import { BOOKKEEPING, metricOf } from '../record/metrics.js';
import { follow } from './trial-state.js';

/** @typedef {import('./trial-state.js').TrialState} TrialState */

const INTERVAL_MS = { bar: 250, lines: 1000, json: 1000 };
/** While clients only join, a log gets a line this many times less often. */
const QUIET_FACTOR = 5;
const MOST_RATES = 3;

/** @param {import('../plan/plan.js').Plan} plan */
export function createProgress({ command, settings, scenario, variants }) {
  const total = command === 'run' ? settings.repeat * variants.length : null;
  const style = settings.progress === 'auto' ? (process.stderr.isTTY ? 'bar' : 'lines') : settings.progress;
  const bar =
    style === 'bar'
      ? new cliProgress.SingleBar(
          { format: '{bar} {text}', barsize: 10, clearOnComplete: true, linewrap: null },
          cliProgress.Presets.shades_classic,
        )
      : null;
  /** @type {{ trial: TrialState, label: string, startedAt: number } | null} */
  let current = null;
  /** @type {Map<string, number>} how long each variant's latest trial took */
  const tookMs = new Map();
  /** @type {Record<string, number>} */
  let lastCounters = {};
  let lastAt = 0;
  /** @type {Record<string, number>} over the last second */
  let rates = {};
  let beats = 0;

  /** @param {TrialState} trial a search may add a tweak to the plan's variants */
  const describe = ({ params, isProfiled }) =>
    labelOf(
      params,
      differingKeys([
        ...variants,
        { ...params, connections: command === 'run' ? params.connections : variants[0].connections },
      ]),
    ) + (isProfiled ? ', profiling' : '');

  function timeLeft() {
    if (!current || !total || total === 1 || tookMs.size === 0) return '';
    const meanMs = [...tookMs.values()].reduce((sum, ms) => sum + ms) / tookMs.size;
    const ownMs = Math.max(
      0,
      (tookMs.get(current.label) ?? meanMs) - (performance.now() - current.startedAt),
    );
    const seconds = Math.ceil((ownMs + meanMs * (total - current.trial.number)) / 1000);
    return `, about ${seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} left`;
  }

  function show() {
    if (!current) return;
    const { trial, label } = current;
    const { phase, params, counters, joined, failed } = trial;
    const now = performance.now();
    const perSecond = Object.fromEntries(
      Object.entries(counters).map(([name, count]) => [
        name,
        (1000 * (count - (lastCounters[name] ?? 0))) / (now - lastAt),
      ]),
    );
    if (now - lastAt > 900) [lastCounters, lastAt, rates] = [{ ...counters }, now, perSecond];
    const online = trial.online.reduce((sum, count) => sum + count, 0);
    if (style === 'json')
      return void process.stderr.write(
        `${JSON.stringify({ trial: trial.number, variant: label, phase, joined, failed, online, perSecond: rates })}\n`,
      );

    const actedMs = now - trial.phaseStartedAt;
    const flow = Object.entries(rates).flatMap(([name, rate]) => {
      const { role, unit } = metricOf(scenario.metrics, 'counter', name);
      if (role !== 'flow' || BOOKKEEPING.some((each) => each === name)) return [];
      return unit === 'bytes' ? `, ${formatBytes(rate)}/s` : `, ${formatNumber(rate)} ${name}/s`;
    });
    const action = `, ${Math.round(actedMs / 1000)} s${flow.slice(0, MOST_RATES).join('')}`;
    const which = total === 1 ? '' : `trial ${trial.number}${total ? `/${total}` : ''} (${label}): `;
    const counts = `${formatNumber(joined)}/${formatNumber(params.connections)} joined${failed ? `, ${formatNumber(failed)} failed` : ''}`;
    const text = printable(`${which}${phase}, ${counts}${phase === 'acting' ? action : ''}${timeLeft()}`);
    const share =
      phase === 'acting' && params.durationMs
        ? actedMs / params.durationMs
        : (joined + failed) / params.connections;
    if (bar && !bar.isActive) bar.start(1, 0, { text });
    if (bar)
      bar.update(Math.min(1, share), { text: text.slice(0, Math.max(10, process.stderr.columns - 12)) });
    else if (beats++ % QUIET_FACTOR === 0 || (phase === 'acting' && params.channel))
      process.stderr.write(`${text}\n`);
  }

  const timer = style === 'none' ? undefined : setInterval(show, INTERVAL_MS[/** @type {'bar'} */ (style)]);

  /** @param {string} text whole lines */
  function print(text) {
    bar?.stop();
    process.stderr.write(text.split('\n').map(printable).join('\n'));
  }

  return {
    print,
    /** @param {import('../record/schema.js').Line} line */
    onLine(line) {
      if (line.type === 'notice') print(`Note: ${printable(line.text)}\n`);
      const trial = follow(current?.trial ?? null, line);
      if (!trial || trial === current?.trial) return;
      const startedAt = performance.now();
      if (current) tookMs.set(current.label, startedAt - current.startedAt);
      current = { trial, startedAt, label: describe(trial) };
      [lastCounters, lastAt, rates, beats] = [{}, startedAt, {}, 0];
      if (timer) show();
    },
    close() {
      clearInterval(timer);
      bar?.stop();
    },
  };
}
