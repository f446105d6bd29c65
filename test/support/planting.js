/** Faults to plant in a made-up trial, and a way to run any command against them. */
import { diagnose, searchCapacity } from '../../lib/analysis/search/search.js';
import { interleave } from '../../lib/plan/sweep.js';
import { Timer } from '../../lib/record/histogram.js';
import { addTrial, analyse, plannedRun } from './synthetic.js';

const SITES = [
  { name: 'scan', file: 'server.js', line: 41, owner: 'own' },
  { name: 'emitRoomDataDelta', file: 'easyrtc/lib/easyrtc_public_obj.js', line: 9, owner: 'fan-out' },
];

/** Ten seconds, with this many milliseconds of each kind of work in every 250. */
export const profileOf = ({ own = 0, gc = 0, blocked = 0, fanOut = 0, threadsMs = 0, loginMs = 0 }) => ({
  cpu: [],
  heap: [],
  sites: SITES,
  slices: Array(40).fill({
    lengthMs: 250,
    starvedMs: 0,
    threadsMs,
    longestMs: 30,
    charges: [
      [0, own, gc, blocked],
      [1, fanOut, 0, 0],
    ],
  }),
  events: [
    {
      name: 'easyrtcAuth',
      count: 10,
      cpuMs: 20,
      replies: 10,
      owed: 0,
      replyMs: 10 * loginMs,
      idleMs: 9 * loginMs,
      owedIdleMs: 9 * loginMs,
    },
  ],
});

/**
 * @typedef {object} Truth what happens in one trial of 10 s
 * @property {number | ((index: number) => number)} [ms] the time of each join
 * @property {number} [cpuSeconds]
 * @property {number} [starvedSeconds]
 * @property {number} [busyMs] of the generator
 * @property {number} [suspendedMs]
 * @property {[isRefused: (index: number) => boolean, code: string]} [refuse]
 * @property {string} [failure] the code with which the server ends the trial
 * @property {Parameters<typeof profileOf>[0]} [profile] what a profile would show
 * @property {(trial: object) => void} [alter]
 */

/** @param {Truth} truth */
function plant(run, { params, ...planned }, truth) {
  const {
    ms = 20,
    cpuSeconds,
    starvedSeconds,
    busyMs = 0,
    suspendedMs,
    refuse,
    failure,
    profile,
    alter,
  } = truth;
  addTrial(run, params, {
    roundtripOf: typeof ms === 'number' ? () => ms : ms,
    cpuSeconds,
    starvedSeconds,
    trial: planned,
  });
  const trial = run.trials.at(-1);
  trial.ticks[1].busyMs = busyMs;
  trial.end.suspendedMs = suspendedMs;
  const refused = trial.connections.filter(({ index }) => refuse?.[0](index));
  for (const join of refused)
    Object.assign(join, { roundtripMs: null, error: { stage: 'connect', code: refuse[1], message: 'No.' } });
  trial.drains.push({ waitedMs: 0, server: 'quiet', isDelivering: false, pairs: 0, pairsHeard: 0 });
  if (failure)
    Object.assign(trial.end, {
      status: 'failed',
      failure: { stage: 'server', code: failure, message: 'It went.' },
    });
  if (profile && (planned.role === 'profile' || run.header.flags.includes('--profile')))
    trial.profile = profileOf(profile);
  if (params.stages) addSlices(trial);
  alter?.(trial);
}

/** Under stages, the joins are also counted by the second in which they began. */
function addSlices(trial) {
  Object.assign(trial.phases, { act: 0, acted: 10_000 });
  trial.ticks[1].slices = Array.from({ length: 10 }, (_, second) => {
    const timer = new Timer();
    const joins = trial.connections.filter(
      ({ startMs, error }) => !error && Math.floor(startMs / 500) === second,
    );
    for (const { roundtripMs } of joins) timer.record(roundtripMs);
    const counts = { expected: 0, delivered: 0, unattended: 0, joins: joins.length, errors: 0, erred: 0 };
    return {
      stage: 0,
      fromMs: 1000 * second,
      toMs: 1000 * second + 1000,
      ...counts,
      timers: joins.length > 0 ? { roundtrip: JSON.parse(JSON.stringify(timer)) } : {},
    };
  });
}

/**
 * Runs a command, with its real choice of trials, against a model of a server.
 * @param {Truth | ((params: object, trial: { number: number, role?: string, experiment?: object }) => Truth)} model
 * @param {(header: object) => void} [alterHeader]
 */
export async function plantedRun(command, options, model, alterHeader) {
  const { run, plan } = await plannedRun(options, command);
  run.header.machine.cores = 8;
  alterHeader?.(run.header);
  const trials = {
    run: () => interleave(plan.variants, plan.settings.repeat).map((params) => ({ params })),
    capacity: () => searchCapacity(run, plan.variants),
    diagnose: () => diagnose(run, plan.variants[0]),
  }[command]();
  for (const planned of trials)
    plant(
      run,
      planned,
      typeof model === 'function'
        ? model(planned.params, { ...planned, number: run.trials.length + 1 })
        : model,
    );
  if (command === 'run' && run.trials.some(({ end }) => end.failure)) run.status = 'failed';
  return run;
}

/** The same, analysed. */
export const planted = async (...inputs) => analyse([await plantedRun(...inputs)]);

/** The gravest problem's id, its cause's id and the next step's id. */
export const idsOf = ({ summary: { problems, next } }) => [
  problems[0]?.id ?? null,
  problems[0]?.cause?.id ?? null,
  next.id,
];
