/** What `baseline` stands for in a threshold: which trials, with which figures, and whether they had the same load. */
import { UsageError } from '../../base/errors.js';
import { PARAM_KEYS, differingKeys, labelOf } from '../../plan/labels.js';
import { OPTIONS } from '../../plan/options.js';
import { keyOf, usualMetrics } from '../../plan/thresholds.js';
import { isSameJob } from './comparison.js';
import { measure } from '../measure/metric.js';
import { completeTrials, groupVariants } from './variants.js';

/** @typedef {import('../../public.js').Params} Params */
/** @typedef {import('../../plan/thresholds.js').RelativeThreshold} RelativeThreshold */
/** @typedef {NonNullable<import('../../record/schema.js').Entry<'run'>['baseline']>} Baseline */
/** @typedef {{ flags: string[], variants: Params[], reading: string }} Planned */

/** What is under test. A stored baseline may differ in these, and in no other param. */
const TESTED = ['server', 'tweak'];
/** `compare` mentions these, but they leave the load as it is. */
const INCIDENTAL = ['timeout', 'workers', 'users', 'app', 'room'];
const LOAD_FLAGS = OPTIONS.filter(({ flag, compared }) => compared && !INCIDENTAL.includes(flag));

/**
 * The figures of each complete trial, by `keyOf` their metric.
 * @param {import('./variants.js').Variant} variant
 * @param {RelativeThreshold[]} thresholds these are taken besides the usual ones
 */
export function figuresOf(variant, thresholds) {
  const trials = completeTrials(variant);
  const timers = [...new Set(trials.flatMap((trial) => [...trial.timers.keys()]))];
  const metrics = [
    ...usualMetrics({ timers, counters: variant.run.header.scenario.counters }),
    ...thresholds,
  ];
  return Object.fromEntries(
    metrics
      .map(
        (metric) =>
          /** @type {const} */ ([keyOf(metric), trials.flatMap((trial) => measure(trial, metric) ?? [])]),
      )
      .filter(([, values]) => values.length > 0),
  );
}

/**
 * All that another run needs of a stored one, to be judged against it now and when it is reported again.
 * @param {import('../../record/stored-run.js').StoredRun} run
 * @param {RelativeThreshold[]} thresholds
 * @returns {Baseline}
 */
export function takeBaseline(run, thresholds) {
  const { command, startedAt, flags, machine, conditions } = run.header;
  if (command !== 'run')
    throw new UsageError(
      `The baseline ${run.folder} was made by ${command}, whose load varies; name a plain run`,
    );
  return {
    folder: run.folder,
    startedAt,
    machine,
    reading: conditions.reading,
    flags: flags.filter((flag) => LOAD_FLAGS.some((option) => isOf(flag, option))),
    variants: groupVariants([run], () => []).variants.map((variant) => ({
      label: variant.label,
      params: variant.params,
      figures: figuresOf(variant, thresholds),
    })),
  };
}

/** @type {(stored: string, option: { flag: string }) => boolean} */
const isOf = (stored, { flag }) => stored.split('=', 1)[0] === `--${flag}`;

/**
 * @param {{ params: Params, flags: string[] }} there
 * @param {{ params: Params, flags: string[] }} here
 * @returns {string[]} in words
 */
function differencesInLoad(there, here) {
  const params = PARAM_KEYS.filter((key) => !TESTED.includes(key)).map((key) => ({
    option: OPTIONS.find((option) => option.key === key),
    values: [there, here].map((side) => side.params[key] ?? null),
    texts: [there, here].map((side) =>
      (side.params[key] ?? null) === null ? 'none' : labelOf(side.params, [key]).replace(/^[\w-]+=/, ''),
    ),
  }));
  const flags = LOAD_FLAGS.filter(({ label }) => !label).map((option) => {
    const texts = [there, here].map(
      (side) =>
        side.flags
          .filter((flag) => isOf(flag, option))
          .map((flag) => flag.slice(option.flag.length + 3) || 'on')
          .filter((text) => text !== 'false')
          .join(' ') ||
        (option.fallback ?? 'none'),
    );
    return { option, values: texts, texts };
  });
  return [...params, ...flags]
    .filter(({ values }) => JSON.stringify(values[0]) !== JSON.stringify(values[1]))
    .map(({ option, texts }) => `--${option?.flag} was ${texts[0]} there and is ${texts[1]} here`);
}

/**
 * The variant of a stored baseline that had the same load. Of several, it is the one with the same server and
 * tweak, or else the first.
 * @param {Baseline} baseline
 * @param {Params} params
 * @param {string[]} flags
 * @throws {UsageError} when none had
 */
export function counterpartIn(baseline, params, flags) {
  const ranked = baseline.variants
    .map((variant) => ({
      ...variant,
      differences: differencesInLoad({ ...variant, flags: baseline.flags }, { params, flags }),
    }))
    .sort((a, b) => a.differences.length - b.differences.length);
  const [nearest] = ranked;
  if (nearest.differences.length > 0) {
    throw new UsageError(
      `The baseline ${baseline.folder} was made with another load: ${nearest.differences.join('; ')}. Use the same flags for both, or record the baseline again`,
    );
  }
  const isSame = (/** @type {typeof nearest} */ each) =>
    each.differences.length === 0 &&
    each.params.server === params.server &&
    each.params.tweak === params.tweak;
  return ranked.find(isSame) ?? nearest;
}

/**
 * For each variant of one run, the place of the first that does the same job.
 * @param {Params[]} variants
 * @param {RelativeThreshold} threshold
 * @throws {UsageError} when that leaves nothing to compare
 */
export function firstOfSameLoad(variants, threshold) {
  const places = variants.map((params) => variants.findIndex((other) => isSameJob(other, params)));
  if (places.some((place, at) => place !== at)) return places;
  const flags = differingKeys(variants).map(
    (key) => `--${OPTIONS.find((option) => option.key === key)?.flag}`,
  );
  const cause =
    flags.length > 0
      ? `the variants have different loads (${flags.join(', ')})`
      : 'there is only one variant';
  throw new UsageError(
    `--threshold "${threshold.expression}" has no baseline, since ${cause}; give --baseline=RUN, a second --server-cmd or a list in --tweak`,
  );
}

/**
 * Refuses, before any load, a plan whose relative thresholds could not be judged.
 * @param {Planned} plan
 * @param {Baseline | null} baseline
 * @param {RelativeThreshold[]} thresholds
 */
export function checkBaseline({ variants, flags, reading }, baseline, thresholds) {
  if (!baseline) return void firstOfSameLoad(variants, thresholds[0]);
  for (const params of variants) {
    const { figures } = counterpartIn(baseline, params, flags);
    const missing = thresholds.find((threshold) => !Object.hasOwn(figures, keyOf(threshold)));
    if (missing) {
      throw new UsageError(
        `The baseline ${baseline.folder} has no finished trial that measured ${missing.name}; record it again, or drop that threshold`,
      );
    }
  }
  if (baseline.reading === 'batched' && reading !== 'batched')
    throw new UsageError(
      `The clients of the baseline ${baseline.folder} read in batches, and these would not; record it again with --reading=prompt`,
    );
}
