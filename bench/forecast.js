/**
 * Forecasts each server of forecast/cases.js from a fifth of its load, and then runs the whole of it.
 * Usage: node bench/forecast.js [CASE...] [--keep=FOLDER] [--limits]
 * A run that is already in FOLDER is read and not made again. --limits also tries both ends of each limit's range.
 */
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { readTrial } from '../lib/analysis/forecast/readings.js';
import { analyse } from '../lib/analysis/index.js';
import { formatNumber } from '../lib/base/format.js';
import { runAndReport } from '../lib/commands.js';
import { buildPlan } from '../lib/plan/plan.js';
import { readRun } from '../lib/record/reader.js';
import { buildReport } from '../lib/report/index.js';
import { CASES } from './forecast/cases.js';
import { scratchPath } from './measure.js';

const { values, positionals } = parseArgs({
  options: { keep: { type: 'string' }, limits: { type: 'boolean' } },
  allowPositionals: true,
});
const folder = values.keep ?? scratchPath();
mkdirSync(folder, { recursive: true });

/** @type {(command: 'run' | 'forecast', name: string, options: Record<string, unknown>) => Promise<import('../lib/report/index.js').Report>} */
async function measure(command, name, options) {
  const out = join(folder, name);
  if (!existsSync(out))
    await runAndReport(await buildPlan(command, { ...options, out }), { skipsPictures: true });
  return buildReport(analyse([await readRun(out)]));
}

/** @type {{ isInside: boolean, error: number, width: number }[]} */
const scores = [];
/** @type {(what: string, range: { low: number, mid: number, high: number | null } | null | undefined, truth: number | null | undefined, unit?: number) => void} */
function score(what, range, truth, unit = 1) {
  if (!range?.high || !truth) return;
  const { low, mid, high } = range;
  const result = { isInside: truth >= low && truth <= high, error: mid / truth - 1, width: high / low };
  scores.push(result);
  const [a, b, c, real] = [low, mid, high, truth].map((value) => formatNumber(value / unit));
  console.log(
    `  ${what}: ${b} (${a} to ${c}), really ${real}; off by ${Math.round(100 * result.error)}%, width ${result.width.toFixed(2)}${result.isInside ? '' : ', OUTSIDE'}`,
  );
}
/** @type {(what: string, count: number | null | undefined, truth: number | null | undefined) => void} */
const compare = (what, count, truth) =>
  void (count && truth && console.log(`  ${what}: ${formatNumber(count)}, really ${formatNumber(truth)}`));

for (const name of positionals.length > 0 ? positionals : Object.keys(CASES)) {
  const { options, names } = CASES[name];
  const lasting = (/** @type {string} */ duration) => ({ ...options, ...(options.scenario && { duration }) });
  const { forecast, problems } = (await measure('forecast', name, lasting('4s'))).summary;
  /** @param {number} n */
  const load = async (n) => {
    const { summary, analysis } = await measure('run', `${name}-${n}`, { ...lasting('12s'), n });
    const [trial] = analysis.trials;
    const holds =
      summary.verdict.passed &&
      summary.problems.every(({ id }) => ['tester-limited', 'rosters'].includes(id));
    return { holds, trial, causes: summary.problems.map(({ id, cause }) => `${id}/${cause?.id}`) };
  };
  const whole = await load(options.n);
  const said = forecast ? `fits is ${forecast.fits}` : `withheld (${problems.at(-1)?.text})`;
  console.log(
    `${name}: ${said}; ${options.n} clients really ${whole.holds ? 'hold' : `fail (${whole.causes})`}`,
  );
  if (!forecast) continue;

  const { limit, joining, superlinear } = forecast;
  const { figures } = whole.trial;
  if (figures.status === 'complete') {
    const truth = readTrial(whole.trial);
    score('cores', forecast.cpuCores, truth.steady?.cpuSeconds);
    if (!truth.steady) score('CPU seconds to join', joining.cpuSeconds, truth.joining.cpuSeconds);
    score('MB', forecast.rssBytes, truth.rssBytes, 1e6);
    compare('messages a second', forecast.messagesPerSecond, truth.steady?.messages);
    compare('bytes a second', forecast.bytesPerSecond, truth.steady?.bytes);
    compare('room updates', joining.roomUpdates, figures.roomUpdates.messages);
  } else score(`limit by ${limit?.by}`, limit, figures.clients.joined);
  console.log(`  limit: ${JSON.stringify(limit)}`);
  const found = superlinear.map(
    (each) => `${each.name} n^${each.exponent} ${Math.round(100 * each.shareToday)}%`,
  );
  console.log(`  grows: ${found.join(', ') || 'nothing'}; planted: ${names ?? 'nothing'}`);
  for (const end of values.limits && limit?.high ? [limit.low, limit.high] : []) {
    const { holds, causes } = await load(end);
    console.log(`  ${end} clients ${holds ? 'hold' : `fail (${causes})`}`);
  }
}
const count = (/** @type {(each: (typeof scores)[number]) => boolean} */ test) => scores.filter(test).length;
console.log(
  `Of ${scores.length} ranges, ${count(({ isInside }) => isInside)} hold the truth, ${count(({ error }) => Math.abs(error) <= 0.3)} have their middle within 30%, and ${count(({ width }) => width <= 2.5)} span at most 2.5 times.`,
);
