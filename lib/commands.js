/** The jobs that end in a report. The library and the command line both go through here. */
import { join } from 'node:path';
import { UsageError } from './base/errors.js';
import { collectGiven, parseGiven } from './plan/given.js';
import { parseThresholds } from './plan/thresholds.js';
import { createFolder, describeWriteError } from './record/folder.js';

/** @typedef {import('./public.js').Options} Options */
/** @typedef {import('./report/index.js').Report & { folder: string, writeError: string | null }} Result */

/**
 * @param {import('./plan/plan.js').Plan} plan
 * @param {Pick<import('./run/run.js').RunHooks, 'signal' | 'outputs' | 'onPrint'> & { skipsPictures?: boolean }} hooks
 * @returns {Promise<Result>}
 */
export async function runAndReport(plan, hooks) {
  const { runTrials } = await import('./run/run.js');
  const remote = plan.settings.redis ? await import('./run/hosts/redis/coordinator.js') : null;
  const chooseTrials = await chooserFor(plan);
  const baseline = await baselineFor(plan);
  // How the clients read changes what the server's writes cost it.
  if (baseline && baseline.reading !== 'batched') plan = { ...plan, reading: 'prompt' };
  const aborting =
    plan.settings.abortOnFail || plan.command !== 'run' ? await import('./analysis/judge/abort.js') : null;
  const address = plan.settings.live;
  const live = address && (await (await import('./outputs/live/server.js')).openLive(plan, address));
  if (live) hooks.onPrint?.(`Live page: ${live.url}/ (Prometheus metrics at /metrics)\n`);
  let reportPath = null;
  try {
    const { folder, writeError } = await runTrials(plan, {
      ...hooks,
      outputs: [...(hooks.outputs ?? []), ...(live ? [live] : [])],
      baseline,
      watchThresholds: aborting?.watchThresholds,
      recruit: remote?.recruitWorkers,
      chooseTrials,
    });
    const result = await publish(await analyseStored([folder], []), folder, hooks);
    if (!result.writeError) reportPath = join(folder, 'report.html');
    return { ...result, writeError: writeError ?? result.writeError };
  } finally {
    await live?.end(reportPath);
  }
}

/**
 * The figures of --baseline, once it is certain that the plan's relative thresholds can be judged.
 * @param {import('./plan/plan.js').Plan} plan
 */
async function baselineFor(plan) {
  const { thresholds, baseline: folder } = plan.settings;
  const { relative } = parseThresholds(thresholds, plan.scenario);
  if (relative.length === 0) return;
  const [{ readRun }, { checkBaseline, takeBaseline }] = await Promise.all([
    import('./record/reader.js'),
    import('./analysis/compare/baseline.js'),
  ]);
  const baseline = folder ? takeBaseline(await readRun(folder), relative) : null;
  checkBaseline(plan, baseline, relative);
  return baseline;
}

/**
 * @param {import('./plan/plan.js').Plan} plan
 * @returns {Promise<import('./run/run.js').RunHooks['chooseTrials']>}
 */
async function chooserFor({ command, variants, settings, scenario }) {
  if (command === 'run') {
    const isGate = parseThresholds(settings.thresholds, scenario).relative.length > 0;
    return isGate ? (await import('./analysis/compare/gate.js')).gateTrials : undefined;
  }
  if (command === 'forecast') return (await import('./analysis/forecast/trials.js')).forecastTrials;
  const { diagnose, searchCapacity } = await import('./analysis/search/search.js');
  return (run) => (command === 'capacity' ? searchCapacity(run, variants) : diagnose(run, variants[0]));
}

/**
 * @param {'report' | 'compare'} command
 * @param {string[]} folders
 * @param {Options} options
 * @returns {Promise<Result>}
 */
export async function reportStored(command, folders, options) {
  const { out, thresholds, baseline } = parseGiven(collectGiven(command, options));
  if (command === 'report' && folders.length !== 1)
    throw new UsageError('report takes the folder of one run: signalbench report RUN');
  if (command === 'compare' && folders.length < 2)
    throw new UsageError('compare takes the folders of two runs or more, the baseline first');
  const analysis = await analyseStored(folders, thresholds, baseline);
  const own = analysis.runs[0].folder;
  return publish(analysis, command === 'report' && (!out || out === own) ? own : createFolder(out, command));
}

// Analysis and charts are loaded only now, so that they cost nothing while the server is measured. They load one
// after another, since all their files at once could pass a low limit on open files.

/**
 * @param {string[]} folders
 * @param {string[]} thresholds
 * @param {string | null} [baseline]
 */
async function analyseStored(folders, thresholds, baseline) {
  const { readRun } = await import('./record/reader.js');
  const { analyse } = await import('./analysis/index.js');
  const runs = [];
  for (const folder of folders) runs.push(await readRun(folder));
  return analyse(runs, thresholds, baseline ? await readRun(baseline) : null);
}

/**
 * @param {Result['analysis']} analysis
 * @param {string} folder
 * @param {{ skipsPictures?: boolean }} [choice] for tests, which seldom look at a PNG
 * @returns {Promise<Result>}
 */
async function publish(analysis, folder, choice) {
  const { buildReport } = await import('./report/index.js');
  const { writeReports } = await import('./report/files.js');
  const report = buildReport(analysis);
  try {
    await writeReports(report, folder, choice);
    return { ...report, folder, writeError: null };
  } catch (/** @type {any} */ error) {
    if (!error.syscall) throw error;
    return { ...report, folder, writeError: describeWriteError(folder, error) };
  }
}
