/** A report's order, as data: a first screen, and the rest under plain questions. Each format only lays it out. */
import { proposeNextStep } from '../../analysis/advise.js';
import { commandLine } from '../../base/format.js';
import { keyChartOf } from './key-chart.js';
import { keyFiguresOf } from './key-figures.js';
import { sectionsOf, titleOf } from './sections.js';

/** @typedef {keyof typeof QUESTIONS} Topic */
/** @typedef {import('../formats/chart-config.js').ChartSpec} ChartSpec */
/** @typedef {ReturnType<typeof outlineOf>} Outline */

const QUESTIONS = {
  findings: 'What else did the run show?',
  errors: 'What went wrong?',
  thresholds: 'Were the thresholds met?',
  capacity: 'How many clients does it hold?',
  cause: 'Where does the server spend its time?',
  variants: 'Which variant is better?',
  stages: 'What happened in each stage?',
  waiting: 'How long did the clients wait?',
  traffic: 'Did everyone get in, and did everything arrive?',
  server: 'How hard did the server work?',
  tester: 'Did the tester keep up?',
  method: 'How was it measured?',
};
/** The findings that explain a verdict: `diagnose` has three, and anything else one. */
const MOST_REASONS = { diagnose: 3, capacity: 1, run: 1 };

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @param {ChartSpec[]} charts
 */
export function outlineOf(analysis, charts) {
  const { summary, findings, outcome, runs, variants } = analysis;
  const { verdict, warnings } = summary;
  const [{ header }] = runs;
  const told = findings.filter(({ severity }) => severity !== 'note');
  const named = told.find(({ headline }) => headline && verdict.text.includes(headline));
  const leading = (header.command === 'diagnose' || !named ? told : [named]).slice(
    0,
    MOST_REASONS[header.command],
  );
  // Whoever asks for a profile is asking why, whatever the verdict is about.
  const why = variants.length === 1 ? findings.filter(({ id }) => id === 'diagnosis') : [];
  const reasons = [...new Set([...leading, ...why])];
  const keyChart = keyChartOf(analysis, charts);
  const rest = [
    ...findings.filter((finding) => !reasons.includes(finding)).map(({ text }) => text),
    ...warnings,
  ];
  /** @type {import('./sections.js').Section[]} */
  const sections = [
    ...(rest.length > 0
      ? [{ id: 'findings', topic: /** @type {const} */ ('findings'), title: '', list: rest }]
      : []),
    { id: 'command', topic: 'method', title: 'The command', code: summary.command, isDetail: true },
    ...sectionsOf(analysis),
  ];
  const isTesterInDoubt = variants.some(({ trials, search }) =>
    (search?.limit?.trials ?? trials).some((trial) => trial.summary.generator.limited),
  );
  const next = proposeNextStep(analysis);
  return {
    title: titleOf(analysis),
    verdict: verdict.text,
    /** @type {'passed' | 'warned' | 'failed'} */
    mood: !verdict.passed
      ? 'failed'
      : named?.severity === 'warning' || outcome !== 'passed'
        ? 'warned'
        : 'passed',
    reasons: reasons.map((finding) => beyond(verdict.text, finding)).filter(Boolean),
    figures: keyFiguresOf(analysis),
    next: { text: next.text, command: commandLine(next.words, header.program) },
    keyChart,
    groups: Object.entries(QUESTIONS)
      .map(([topic, question]) => ({
        topic,
        question,
        isFolded: topic === 'method' || (topic === 'tester' && !isTesterInDoubt),
        sections: sections.filter((section) => section.topic === topic),
        charts: charts.filter((chart) => chart.topic === topic && chart !== keyChart && hasShape(chart)),
      }))
      .filter((group) => group.sections.length + group.charts.length > 0),
  };
}

/** @param {ChartSpec} chart one point alone shows nothing that the tables do not */
const hasShape = ({ series }) => !series || series.some(({ points }) => points.length > 1);

/**
 * @param {string} verdict
 * @param {import('../text/findings.js').Finding} finding
 * @returns {string} its text, without a first sentence that the verdict has just said
 */
function beyond(verdict, { headline, text }) {
  const at = headline && verdict.includes(headline) ? text.indexOf(`${headline.slice(1)}.`) : -1;
  return at < 0 ? text : text.slice(at + Number(headline?.length)).trim();
}
