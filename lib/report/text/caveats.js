/** What a reader must know before trusting a run's figures: the summary's `warnings`. */
import { formatCount } from '../../base/format.js';
import { traitsOf } from '../../channels/traits.js';
import { differingKeys } from '../../plan/labels.js';
import { BATCH_MS, groupsOf } from '../../plan/reading.js';
import { comparedFlags } from '../../plan/stored-flags.js';

/** @typedef {import('../../record/stored-run.js').StoredRun} StoredRun */

/**
 * @param {StoredRun[]} runs
 * @param {import('../../analysis/measure/trial.js').MeasuredTrial[]} trials
 * @param {import('../../analysis/compare/baseline.js').Baseline | null} baseline a run besides these, that thresholds compare with
 */
export function warningsOf(runs, trials, baseline) {
  const [there, here] = [baseline?.machine, runs[0].header.machine].map(
    (machine) =>
      machine && `${machine.cpu} with ${formatCount(machine.cores, 'core')} and Node ${machine.node}`,
  );
  const elsewhere =
    there && there !== here
      ? [`The baseline was measured on ${there}, and this run on ${here}. A difference may be the machine's.`]
      : [];
  return [
    ...new Set([...differencesBetween(runs), ...elsewhere, ...runs.flatMap(noticesOf), ...caveatsOf(trials)]),
  ];
}

/** @param {StoredRun} run */
function noticesOf({ notices, damagedLines }) {
  return [
    ...notices,
    ...(damagedLines > 0
      ? [`The record has ${formatCount(damagedLines, 'damaged line')}, left out here.`]
      : []),
  ];
}

/** @param {import('../../analysis/measure/trial.js').MeasuredTrial[]} trials */
function caveatsOf(trials) {
  const measured = trials.filter(({ figures }) => figures.durationMs !== null);
  return [
    new Set(measured.map(({ stored }) => stored.target?.compression).filter((each) => each !== undefined))
      .size > 1 &&
      'The servers agreed to different compression, which changes their CPU time, memory and bytes.',
    measured.some(
      ({ stored, header }) =>
        stored.samples.length === 0 && (!header.conditions.isFresh || stored.params.channel),
    ) &&
      "The server's CPU and memory were not measured. Add --pid for a local process, --metrics-url for a remote one, or let --server-cmd start it.",
    measured.some(
      ({ stored, figures }) =>
        stored.samples.length > 0 && !figures.server.rssBytes && figures.server.cpuSeconds === null,
    ) && "The source of the server's CPU and memory stopped answering during a trial, so they are left out.",
    measured.some(
      ({ stored: { shards, params }, timers }) =>
        timers.has('delivery') && shards > 1 && shards * (params.roomSize ?? Infinity) > params.connections,
    ) && 'A room spans workers: every delivery is counted, but only those within one worker are timed.',
    measured.some(({ header, stored }) => groupsOf(header.conditions.reading, stored.params) > 1) &&
      `The traffic was heavy, so most clients read in batches of ${BATCH_MS} ms. Every delivery is counted, and the percentiles are from the clients whose turn it was to read promptly. A delivery that was only just late may not be counted as late.`,
    measured.some(({ figures }) => figures.params.loss) &&
      'Loss on TCP is simulated: bytes arrive whole and in order, after a retransmission stall. On UDP, datagrams are really dropped.',
    ...measured.map(({ figures }) => traitsOf(figures.params.channel).caveat ?? false),
    measured.some(({ stored }) => stored.profile && !stored.role) &&
      "The profiler was on, which adds to the server's CPU time.",
    measured.some(({ stored }) => stored.holders) &&
      "A heap snapshot was taken before the load, which adds to the server's resident memory, though not to its live heap.",
  ].filter((text) => text !== false);
}

/** @param {StoredRun[]} runs */
function differencesBetween([first, ...others]) {
  return others.flatMap((run) => {
    /** @type {(key: keyof import('../../public.js').Params, of: StoredRun) => string} */
    const valuesOf = (key, of) =>
      [...new Set(of.header.variants.map((params) => String(params[key] ?? 'none')))].join(',');
    const params = differingKeys([...first.header.variants, ...run.header.variants])
      .filter((key) => valuesOf(key, first) !== valuesOf(key, run))
      .map((key) => `${key} ${valuesOf(key, first)} against ${valuesOf(key, run)}`);
    const [before, after] = [first, run].map(({ header }) => new Set(comparedFlags(header.flags)));
    const flags = [...before, ...after]
      .filter((flag) => !before.has(flag) || !after.has(flag))
      .map((flag) => `only one has ${flag}`);
    const script =
      first.header.scenario.name === run.header.scenario.name &&
      first.header.scenario.hash !== run.header.scenario.hash
        ? ["the scenario's code"]
        : [];
    const readings = [first, run].map(({ header }) => header.conditions.reading ?? 'prompt');
    const reading = readings[0] === readings[1] ? [] : [`reading ${readings.join(' against ')}`];
    const changed = (/** @type {'machine' | 'packages'} */ part) =>
      Object.entries(first.header[part])
        .filter(([key, value]) => /** @type {any} */ (run.header[part])[key] !== value)
        .map(([key, value]) => `${key} ${value} against ${/** @type {any} */ (run.header[part])[key]}`);
    return Object.entries({
      plans: [...params, ...flags, ...script, ...reading],
      machines: changed('machine'),
      'package versions': changed('packages'),
    })
      .filter(([, differences]) => differences.length > 0)
      .map(
        ([what, differences]) =>
          `The ${what} of ${first.folder} and ${run.folder} differ: ${differences.join('; ')}.`,
      );
  });
}
