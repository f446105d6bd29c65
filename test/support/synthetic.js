/** Runs made up in memory, for testing the analysis on more cases than real trials have time for. */
import { analyse as analyseRuns } from '../../lib/analysis/index.js';
import { buildReport } from '../../lib/report/index.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { addLine, startRun } from '../../lib/record/stored-run.js';
import { describeRun } from '../../lib/run/header.js';

/** The analysis of some runs, with its summary and its document. */
export function analyse(...inputs) {
  const report = buildReport(analyseRuns(...inputs));
  return { ...report.analysis, ...report };
}

export async function plannedRun(options, command = 'run') {
  const plan = await buildPlan(command, { ...(command !== 'run' && { hold: '0s' }), ...options });
  const ceiling =
    command === 'run'
      ? null
      : { clients: plan.settings.maxConnections, limitedBy: 'ceiling', reason: 'the ceiling' };
  return { plan, run: { ...startRun('synthetic', describeRun(plan, ceiling)), status: 'complete' } };
}

/** Adds a trial in which every client joins, in 10 s. */
export function addTrial(run, params, { roundtripOf, cpuSeconds = 1, starvedSeconds = 0, trial = {} }) {
  const add = (type, entry) => addLine(run, { type, ...entry });
  const { connections } = params;
  const traffic = { updates: 0, updateBytes: 0, bytesRead: 0, bytesWritten: 0 };
  add('trial', { trial: run.trials.length + 1, params, shards: 1, ...trial });
  for (let index = 0; index < connections; index++) {
    const [startMs, roundtripMs] = [(index * 5000) / connections, roundtripOf(index)];
    const times = {
      startMs,
      endMs: startMs + roundtripMs,
      roundtripMs,
      connectMs: null,
      authMs: null,
      roomJoinMs: null,
    };
    add('connection', { index, shard: 0, room: null, roomSize: null, error: null, ...times, ...traffic });
  }
  run.trials.at(-1).connections.sort((a, b) => a.endMs - b.endMs);
  for (const share of [0, 1]) {
    const usage = { atMs: 10_000 * share, online: connections * share, rssBytes: 1e8, loopDelayMs: 0 };
    add('sample', {
      ...usage,
      ...traffic,
      cpuSeconds: cpuSeconds * share,
      starvedSeconds: starvedSeconds * share,
      heapBytes: run.header.conditions.isFresh ? 1e7 : null,
      pendingAcks: null,
    });
    add('tick', {
      ...usage,
      ...traffic,
      shard: 0,
      cpuSeconds: 0,
      busyMs: 0,
      blockedMs: 0,
      counters: {},
      timers: {},
      errors: [],
      link: null,
    });
  }
  for (const name of ['joined', 'end']) add('phase', { name, atMs: 10_000 });
  add('trialEnd', {
    status: 'complete',
    failure: null,
    peakInFlight: params.concurrency,
    peakOnline: connections,
  });
}
