/** Progress on stderr: a bar on a terminal, and otherwise plain or JSON lines. */
import cliProgress from 'cli-progress';
import { formatBytes, formatCount, formatMs, formatNumber, printable } from '../base/format.js';
import { describePurpose, watchedCounters, watchedTimers } from './headline.js';
import { TrialState } from './trial-state.js';

const INTERVAL_MS = { bar: 250, lines: 1000, json: 1000 };
/** A log gets a line this many times less often, besides the first readings of each phase. */
const QUIET_FACTOR = 5;
const MOST_RATES = 3;

/** @param {import('../plan/plan.js').Plan} plan */
export function createProgress(plan) {
  const { command, settings, scenario, variants } = plan;
  const total = command === 'run' ? settings.repeat * variants.length : null;
  const style = settings.progress === 'auto' ? (process.stderr.isTTY ? 'bar' : 'lines') : settings.progress;
  const bar =
    style === 'bar'
      ? new cliProgress.SingleBar(
          { format: '{bar} {text}', barsize: 10, clearOnComplete: true, linewrap: null },
          cliProgress.Presets.shades_classic,
        )
      : null;
  /** @type {TrialState | null} */
  let current = null;
  /** @type {Map<string, number>} how long each variant's latest trial took */
  const tookMs = new Map();
  let beats = 0;
  let lastTopic = '';
  /** @type {unknown} */
  let lastPurpose;

  function timeLeft() {
    if (!current || !total || total === 1 || current.number > total || tookMs.size === 0) return '';
    const meanMs = [...tookMs.values()].reduce((sum, ms) => sum + ms) / tookMs.size;
    const ownMs = Math.max(
      0,
      (tookMs.get(current.label) ?? meanMs) - (performance.now() - current.startedAt),
    );
    const seconds = Math.ceil((ownMs + meanMs * (total - current.number)) / 1000);
    return `, about ${seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} left`;
  }

  function show() {
    if (!current) return;
    const { number, label, phase, params, tally } = current;
    const { joined, failedJoins: failed, online, errors } = tally;
    const { latencyMs, perSecond } = current.pulse();
    const serverCpuPercent = tally.server.cpuPercent;
    if (style === 'json') {
      const line = { trial: number, variant: label, phase, joined, failed, online, perSecond };
      return void process.stderr.write(
        `${JSON.stringify({ ...line, latencyMs, errors, serverCpuPercent })}\n`,
      );
    }

    const actedMs = performance.now() - current.phaseStartedAt;
    const isActing = phase === 'acting';
    const [main] = watchedTimers(scenario.metrics, Object.keys(latencyMs));
    const flow = watchedCounters(scenario.metrics, isActing ? Object.keys(perSecond) : []).map(
      ({ name, unit }) =>
        unit === 'bytes' ? `${formatBytes(perSecond[name])}/s` : `${formatNumber(perSecond[name])} ${name}/s`,
    );
    // A narrow terminal cuts the end off, so what matters most comes first.
    const parts = [
      isActing ? `acting ${Math.round(actedMs / 1000)} s` : phase,
      isActing
        ? `${formatNumber(online)} online`
        : `${formatNumber(joined)}/${formatNumber(params.connections)} joined`,
      main && `${main} p95 ${formatMs(latencyMs[main].p95)}`,
      phase !== 'starting' && formatCount(errors, 'error'),
      serverCpuPercent !== null && `server CPU ${Math.round(serverCpuPercent)}%`,
      ...flow.slice(0, MOST_RATES),
    ];
    const which =
      total === 1 && number === 1
        ? ''
        : `trial ${number}${number <= Number(total) ? `/${total}` : ''} (${label}): `;
    const text = printable(`${which}${parts.filter(Boolean).join(', ')}${timeLeft()}`);
    const isNews = Boolean(main) && lastTopic !== phase;
    if (main) lastTopic = phase;
    const share =
      phase === 'acting' && params.durationMs
        ? actedMs / params.durationMs
        : (joined + failed) / params.connections;
    if (bar && !bar.isActive) bar.start(1, 0, { text });
    if (bar)
      bar.update(Math.min(1, share), { text: text.slice(0, Math.max(10, process.stderr.columns - 12)) });
    else if (beats++ % QUIET_FACTOR === 0 || isNews || (isActing && params.channel))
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
      if (!timer) return;
      const purpose = line.type === 'trial' && style !== 'json' && describePurpose(line);
      if (purpose && purpose !== lastPurpose) print(`${purpose}\n`);
      if (line.type === 'trial') lastPurpose = purpose;
      if (line.type !== 'trial') return current?.add(line);
      if (current) tookMs.set(current.label, performance.now() - current.startedAt);
      [current, beats, lastTopic] = [new TrialState(line, plan), 0, ''];
      show();
    },
    close() {
      clearInterval(timer);
      bar?.stop();
    },
  };
}
