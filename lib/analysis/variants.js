/** Groups trials into variants, names each by what sets it apart, and finds what it is compared with. */
import { basename, resolve } from 'node:path';
import { PARAM_KEYS, differingKeys, labelOf } from '../plan/labels.js';
import { analyseTrial } from './trial.js';

/** @typedef {import('../public.js').Params} Params */
/** @typedef {import('../record/reader.js').StoredRun} StoredRun */
/**
 * @typedef {object} Variant
 * @property {string} label
 * @property {Params} params
 * @property {StoredRun} run
 * @property {import('./trial.js').TrialAnalysis[]} trials
 * @property {Variant | null} baseline null when it is one
 */

/**
 * @param {Params} a
 * @param {Params} b
 * @param {(keyof Params)[]} keys
 */
const agreeOn = (a, b, keys) => keys.every((key) => String(a[key]) === String(b[key]));

/** @param {StoredRun[]} runs */
export function groupVariants(runs) {
  const planned = runs.flatMap((run) => {
    const identity = PARAM_KEYS.filter((key) => key !== 'connections' || run.header.command !== 'capacity');
    return run.header.variants.map((params) => ({
      run,
      params,
      stored: run.trials.filter((trial) => agreeOn(trial.params, params, identity)),
    }));
  });
  const keys = differingKeys(planned.map(({ params }) => params));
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
    return {
      label,
      params,
      run,
      trials: stored.map((trial) => analyseTrial(trial, run.header, label)),
      baseline: null,
    };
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
  return { variants, axis, keys };
}

/** @param {Variant} variant */
export function completeTrials({ trials }) {
  return trials.filter(({ summary }) => summary.status === 'complete');
}

/**
 * The trial that speaks for a variant: the complete one with the median cost.
 * @param {Variant} variant
 */
export function typicalTrial(variant) {
  const cost = (/** @type {Variant['trials'][number]} */ { summary }) =>
    summary.server.cpuSeconds ?? summary.latencyMs.roundtrip?.p95 ?? 0;
  const sorted = completeTrials(variant).sort((a, b) => cost(a) - cost(b));
  return sorted[Math.floor((sorted.length - 1) / 2)] ?? variant.trials.at(0);
}
