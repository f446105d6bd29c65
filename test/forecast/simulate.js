/** Runs a command's trials against a server that is only a formula, so that the truth is known exactly. */
import { forecastTrials } from '../../lib/analysis/forecast/trials.js';
import { diagnose } from '../../lib/analysis/search/search.js';
import { addLine } from '../../lib/record/stored-run.js';
import { addTrial, analyse, plannedRun } from '../support/synthetic.js';

const [JOINED_MS, ACTED_MS] = [10_000, 20_000];

/**
 * `server.functions(clients, sends)` gives each function's cores. It may also have `bytesEach`, `mostSends`, `sizeAt` and
 * `hasAgent: false`.
 */
export async function simulate(options, server, command = 'forecast') {
  const { run } = await plannedRun({ scenario: 'broadcast', roomSize: 5, ...options }, command);
  const trials = command === 'forecast' ? forecastTrials(run) : diagnose(run, run.header.variants[0]);
  for (const { params, ...trial } of trials) addActingTrial(run, params, trial, server);
  return { ...analyse([run]), run };
}

function addActingTrial(
  run,
  params,
  trial,
  { functions, bytesEach = 1e4, mostSends = Infinity, hasAgent = true, sizeAt = () => 100 },
) {
  const { connections: clients, messageRate, roomSize } = params;
  addTrial(run, params, { roundtripOf: () => 5, cpuSeconds: clients / 1000, trial });
  const stored = run.trials.at(-1);
  const [sample, tick, end] = [stored.samples.at(-1), stored.ticks.at(-1), stored.end];
  const add = (type, entry) => addLine(run, { type, ...entry });
  const sends = clients * messageRate;
  const expected = Math.round(10 * sends * (Math.min(roomSize, clients) - 1));
  const delivered = Math.round(expected * Math.min(1, mostSends / sends));
  const cores = Object.entries(functions(clients, sends));
  const heapBytes = hasAgent ? 1e7 + bytesEach * clients : null;
  stored.end = null;
  for (const each of stored.samples) each.heapBytes = heapBytes;
  for (let second = 1; second <= 10; second++) {
    add('sample', {
      ...{ ...sample, atMs: JOINED_MS + 1000 * second, rssBytes: 1e8 + bytesEach * clients },
      ...{ heapBytes, heapLimitBytes: hasAgent ? 1e9 : null },
      cpuSeconds: sample.cpuSeconds + second * cores.reduce((sum, [, each]) => sum + each, 0),
    });
  }
  add('tick', {
    ...{ ...tick, atMs: ACTED_MS, bytesRead: sizeAt(clients) * delivered, counters: { expected, delivered } },
    bookkeeping: { sent: 10 * sends },
    events: [{ name: 'say', messages: delivered, bytes: sizeAt(clients) * delivered }],
  });
  stored.phases = { joined: JOINED_MS, act: JOINED_MS, acted: ACTED_MS, end: ACTED_MS };
  if (hasAgent && run.header.command === 'forecast' && !trial.role)
    add('live', { atMs: ACTED_MS, bytes: heapBytes });
  if (trial.isProfiled || trial.role === 'profile') {
    const charges = cores.map(([, each], index) => [index, 1000 * each, 0, 0]);
    add('profile', {
      ...{ cpu: [], heap: [], events: [] },
      sites: cores.map(([name], at) => ({
        name,
        file: 'server.js',
        line: at + 1,
        owner: 'own',
        callers: [],
      })),
      slices: Array(10).fill({ lengthMs: 1000, starvedMs: 0, longestMs: 1, charges }),
    });
  }
  add('trialEnd', end);
}
