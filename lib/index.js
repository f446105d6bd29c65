/** The library. public.d.ts documents it. */
import { reportStored, runAndReport } from './commands.js';
import { buildPlan } from './plan/plan.js';

/** @param {import('./commands.js').Result} result */
function summaryOf({ summary, writeError }) {
  if (writeError) throw new Error(writeError);
  return summary;
}

/** @type {typeof import('./public.js').run} */
export const run = async (options = {}, { signal } = {}) =>
  summaryOf(await runAndReport(await buildPlan('run', options), { signal }));

/** @type {typeof import('./public.js').capacity} */
export const capacity = async (options = {}, { signal } = {}) =>
  summaryOf(await runAndReport(await buildPlan('capacity', options), { signal }));

/** @type {typeof import('./public.js').diagnose} */
export const diagnose = async (options = {}, { signal } = {}) =>
  summaryOf(await runAndReport(await buildPlan('diagnose', options), { signal }));

/** @type {typeof import('./public.js').forecast} */
export const forecast = async (options = {}, { signal } = {}) =>
  summaryOf(await runAndReport(await buildPlan('forecast', options), { signal }));

/** @type {typeof import('./public.js').report} */
export const report = async (folder, options = {}) =>
  summaryOf(await reportStored('report', [folder], options));

/** @type {typeof import('./public.js').compare} */
export const compare = async (folders, options = {}) =>
  summaryOf(await reportStored('compare', folders, options));
