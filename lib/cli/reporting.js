/** The commands that end in a report. */
import { join } from 'node:path';
import { printable } from '../base/format.js';
import { reportStored, runAndReport } from '../commands.js';
import { announceLength } from '../plan/estimate.js';
import { collectGiven, parseGiven } from '../plan/given.js';
import { buildPlan } from '../plan/plan.js';
import { EXIT } from './exit-codes.js';
import { createProgress } from '../outputs/progress.js';
import { watchSignals } from './signals.js';
import { printResult } from './stdout.js';

/** @typedef {import('../public.js').Options} Options */

/**
 * @param {'run' | 'capacity' | 'diagnose' | 'forecast'} command
 * @param {Options} options
 */
export async function measure(command, options) {
  const plan = await buildPlan(command, options);
  const progress = createProgress(plan);
  const length = announceLength(plan);
  if (length) progress.print(`Note: ${length}\n`);
  const signal = watchSignals(() =>
    progress.print('Stopping, and saving what was measured. Interrupt again to quit at once.\n'),
  );
  const result = await runAndReport(plan, {
    signal,
    outputs: [progress],
    onPrint: progress.print,
  });
  const {
    summary,
    analysis: { outcome },
  } = result;
  const endings = summary.trials.flatMap(({ errors, failure }) =>
    errors.filter(({ message }) => message === failure).map(({ message, hint }) => `${message} ${hint}`),
  );
  // On one screen, the report that follows would say the same again.
  const isOneScreen = process.stdout.isTTY && process.stderr.isTTY && !plan.settings.json;
  if (summary.status === 'failed' && !isOneScreen) new Set(endings).forEach(complain);
  await present(result, plan.settings.json);
  if (signal.aborted) return signal.reason;
  return result.writeError || outcome === 'interrupted' ? EXIT.failed : EXIT[outcome];
}

/**
 * Only thresholds decide the exit code here: how a stored run ended is no failure of reading it.
 * @param {'report' | 'compare'} command
 * @param {string[]} folders
 * @param {Options} options
 */
export async function reopen(command, folders, options) {
  const result = await reportStored(command, folders, options);
  const { warnings, thresholds } = result.summary;
  for (const warning of warnings) process.stderr.write(`Note: ${printable(warning)}\n`);
  await present(result, parseGiven(collectGiven(command, options)).json);
  if (result.writeError) return EXIT.failed;
  return thresholds.every(({ passed }) => passed) ? EXIT.passed : EXIT.thresholdFailed;
}

/** @param {string} text */
function complain(text) {
  process.stderr.write(`signalbench: ${printable(text)}\n`);
}

/**
 * @param {import('../commands.js').Result} result
 * @param {boolean} isJson
 */
async function present({ summary, document, folder, writeError }, isJson) {
  const { renderTerminal } = await import('../report/formats/terminal.js');
  const where = writeError
    ? ''
    : `\nReport: ${printable(join(folder, 'report.html'))} (beside it: report.md, summary.json, the CSVs and charts/)\n`;
  printResult(
    isJson
      ? `${JSON.stringify(summary, null, 2)}\n`
      : renderTerminal(document, process.stdout.columns) + where,
  );
  if (writeError)
    complain(
      `${writeError}. What was stored until then is kept: make room, then run "signalbench report" on the run's folder.`,
    );
}
