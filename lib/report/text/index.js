/** Everything that a report says in sentences. */
import { warningsOf } from './caveats.js';
import { describeDiagnosis } from './diagnose.js';
import { findingsOf } from './findings.js';
import { describeForecast } from './forecast.js';
import { describeNext } from './next.js';
import { verdictOf } from './verdict.js';

/** @typedef {ReturnType<typeof putIntoWords>} Text */

/** @param {import('../../analysis/index.js').Analysis} analysis */
export function putIntoWords(analysis) {
  const next = describeNext(analysis);
  const diagnosis = analysis.isDiagnosis ? describeDiagnosis(analysis, next) : null;
  const forecast = describeForecast(analysis);
  const findings = findingsOf(analysis, [...(diagnosis?.findings ?? []), ...forecast.findings]);
  return {
    verdict: forecast.verdict
      ? { text: forecast.verdict }
      : verdictOf(analysis, findings, diagnosis?.answer ?? null),
    findings,
    next,
    warnings: warningsOf(analysis.runs, analysis.trials, analysis.baseline),
  };
}
