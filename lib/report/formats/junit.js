import { escapeMarkup as escape } from './markup.js';
import { isFault } from '../../analysis/judge/problems.js';
import { describeMeasured } from '../document/sections.js';

/**
 * A test case for each threshold, and one for the run itself. They fail when the exit code says so, and a
 * threshold that could not be told is skipped.
 * @param {Pick<import('../index.js').Report, 'analysis' | 'summary'>} report
 */
export function renderJunit({ analysis: { outcome, thresholds, problems }, summary }) {
  // What ends a search fails it only if it holds nobody.
  const at = problems.findIndex(
    (problem) => isFault(problem) && !problem.gate && !(problem.step && outcome === 'passed'),
  );
  const unfinished = ['passed', 'thresholdFailed'].includes(outcome)
    ? null
    : (summary.findings[0] ?? outcome);
  const cases = [
    {
      group: 'run',
      name: 'every trial finishes without errors',
      doubt: null,
      failure: unfinished ?? summary.problems[at]?.text ?? null,
    },
    ...thresholds.map((result) => ({
      group: result.variant,
      name: result.threshold.expression,
      doubt:
        result.passed && result.verdict === 'unclear' ? `cannot tell: ${describeMeasured(result)}` : null,
      failure: result.passed ? null : `measured: ${describeMeasured(result)}`,
    })),
  ];
  const counts = `tests="${cases.length}" failures="${cases.filter(({ failure }) => failure).length}"`;
  const lines = cases.map(({ group, name, failure, doubt }) => {
    // GitLab shows only the body, and other readers only the message.
    const body = failure
      ? `<failure message="${escape(failure)}">${escape(`${name}; ${failure}`)}</failure>`
      : doubt
        ? `<skipped message="${escape(doubt)}"/>`
        : '';
    return `    <testcase classname="signalbench.${escape(group)}" name="${escape(name)}">${body}</testcase>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${counts}>\n  <testsuite name="signalbench" ${counts}>\n${lines.join('')}  </testsuite>\n</testsuites>\n`;
}
