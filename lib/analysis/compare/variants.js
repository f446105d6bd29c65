/** Groups trials into variants, names each by what sets it apart, and finds what it is compared with. */
import { basename, resolve } from 'node:path';
import { median } from 'simple-statistics';
import { PARAM_KEYS, differingKeys, labelOf } from '../../plan/labels.js';
import { metricOf } from '../../record/metrics.js';
import { isFailure } from '../judge/problems.js';
import { judgeTrial } from '../judge/trial.js';
import { concludeSearch } from '../search/capacity.js';

/** @typedef {import('../../public.js').Params} Params */
/** @typedef {import('../../record/stored-run.js').StoredRun} StoredRun */
/** @typedef {import('../../plan/thresholds.js').Threshold} Threshold */
/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */
/**
 * @typedef {object} Variant
 * @property {string} label
 * @property {Params} params
 * @property {StoredRun} run
 * @property {JudgedTrial[]} tried all its trials
 * @property {JudgedTrial[]} trials those that speak for it: in a search, the ones at the answer
 * @property {JudgedTrial} trial the one of those that the report describes. A variant that never ran has none
 * @property {import('../search/capacity.js').Search | null} search
 * @property {Variant | null} baseline null when it is one
 */

/**
 * @param {Params} a
 * @param {Params} b
 * @param {(keyof Params)[]} keys
 */
const agreeOn = (a, b, keys) => keys.every((key) => String(a[key]) === String(b[key]));

/**
 * @param {StoredRun[]} runs
 * @param {(run: StoredRun) => Threshold[]} thresholdsOf
 */
export function groupVariants(runs, thresholdsOf) {
  const planned = runs.flatMap((run) => {
    const identity = PARAM_KEYS.filter((key) => key !== 'connections' || !run.header.ceiling);
    // `diagnose` adds a variant as it goes.
    const added =
      run.header.command === 'diagnose'
        ? run.trials.find(
            ({ params, variant }) => variant ?? !agreeOn(params, run.header.variants[0], identity),
          )
        : null;
    return [
      ...run.header.variants,
      ...(added ? [{ ...run.header.variants[0], tweak: added.params.tweak }] : []),
    ].map((params, at) => ({
      run,
      params,
      stored: run.trials.filter((trial) =>
        trial.variant === undefined ? agreeOn(trial.params, params, identity) : trial.variant === at,
      ),
    }));
  });
  // The count at which a search begins says nothing of what it found, so it sets no two searches apart.
  const keys = differingKeys(planned.map(({ params }) => params)).filter(
    (key) => key !== 'connections' || runs.some((run) => !run.header.ceiling),
  );
  const labels = planned.map(({ params }) => labelOf(params, keys));
  const names = runs.map((run) => basename(resolve(run.folder)));
  const nameOf = (/** @type {StoredRun} */ run) =>
    names[runs.indexOf(run)] + (new Set(names).size < names.length ? ` #${runs.indexOf(run) + 1}` : '');
  const areDistinct = new Set(labels).size === labels.length;

  /** @type {Variant[]} */
  const variants = planned.map(({ run, params, stored }, at) => {
    const label =
      runs.length === 1 || areDistinct
        ? labels[at]
        : nameOf(run) + (keys.length > 0 ? `: ${labels[at]}` : '');
    const tried = stored.map((trial) => judgeTrial(trial, run.header, thresholdsOf(run)));
    const search = run.header.ceiling && concludeSearch(tried, run);
    const trials = search ? (search.answer?.trials ?? []) : tried;
    return { label, params, run, tried, trials, trial: chooseTrial(trials), search, baseline: null };
  });

  // One run compares along one swept flag, with the others held still. Several compare with the first run.
  const axis = runs.length > 1 ? 'run' : (keys[0] ?? null);
  const held = keys.filter((key) => key !== axis);
  for (const variant of variants) {
    const peers = variants.filter(
      ({ run, params }) => run === runs[0] && agreeOn(params, variant.params, held),
    );
    const baseline =
      peers.find(({ params }) => axis === 'tweak' && params.tweak === 'stock') ?? peers[0] ?? variants[0];
    variant.baseline = baseline === variant ? null : baseline;
  }
  return { variants, axis };
}

/** @param {Pick<Variant, 'trials'>} variant */
export function completeTrials({ trials }) {
  return trials.filter(({ figures }) => figures.status === 'complete');
}

/**
 * The first trial that failed with something measured, or else the complete one with the median cost.
 * @param {JudgedTrial[]} trials
 */
function chooseTrial(trials) {
  const cost = (/** @type {JudgedTrial} */ { figures }) =>
    figures.server.cpuSeconds ?? figures.latencyMs.roundtrip?.p95 ?? 0;
  const sorted = completeTrials({ trials }).sort((a, b) => cost(a) - cost(b));
  const failed = trials.find(
    ({ figures, problems }) => figures.durationMs !== null && problems.some(isFailure),
  );
  return failed ?? sorted[Math.floor((sorted.length - 1) / 2)] ?? trials[0];
}

/** @param {number[]} values */
export const middleOf = (values) => (values.length > 0 ? median(values) : null);

/**
 * A variant's one figure for each statistic of each timer: the middle one across its trials. Every sentence and
 * table takes it from here.
 * @param {Variant} variant
 * @returns {Record<string, import('../../public.js').Latency & { role: string }>}
 */
export function latenciesOf(variant) {
  const complete = completeTrials(variant);
  const all = (complete.length > 0 ? complete : variant.trials.slice(0, 1)).map(
    ({ figures }) => figures.latencyMs,
  );
  const names = new Set(all.flatMap((each) => Object.keys(each).filter((name) => each[name])));
  return Object.fromEntries(
    [...names].map((name) => {
      const readings = all.flatMap((each) => each[name] ?? []);
      const keys = /** @type {(keyof import('../../public.js').Latency)[]} */ (Object.keys(readings[0]));
      const middles = Object.fromEntries(
        keys.map((key) => [key, middleOf(readings.map((each) => each[key]))]),
      );
      return [
        name,
        { ...readings[0], ...middles, role: metricOf(variant.run.header.metrics, 'timer', name).role },
      ];
    }),
  );
}
