/** A report as data: a first screen, and the rest under plain questions. Each format only lays it out. */
import { commandLine } from '../../base/format.js';
import { textOf } from '../text/sentences.js';
import { specifyCharts } from './chart-specs.js';
import { flameGraphsOf } from './diagnosis-sections.js';
import { keyChartOf } from './key-chart.js';
import { keyFiguresOf } from './key-figures.js';
import { commandOf, sectionsOf, titleOf } from './sections.js';

/** @typedef {keyof typeof QUESTIONS} Topic */
/** @typedef {import('./chart-specs.js').ChartSpec} ChartSpec */
/** @typedef {ReturnType<typeof buildDocument>} Document */

const QUESTIONS = {
  forecast: 'What is the forecast made of?',
  findings: 'What else did the run show?',
  experiments: 'What did the experiments show?',
  errors: 'What went wrong?',
  thresholds: 'Were the thresholds met?',
  capacity: 'How many clients does it hold?',
  cause: 'Where does the server spend its time?',
  trend: 'How has it changed from run to run?',
  variants: 'Which variant is better?',
  stages: 'What happened in each stage?',
  waiting: 'How long did the clients wait?',
  traffic: 'Did everyone get in, and did everything arrive?',
  server: 'How hard did the server work?',
  log: 'What did the server say?',
  tester: 'Did the tester keep up?',
  method: 'How was it measured?',
};
const FORECAST_REASONS = ['forecast', 'no-forecast', 'capacity', 'forecast-reach'];

/**
 * The findings that explain the verdict: the one that it is taken from, and whatever answers the question asked.
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @param {import('../text/index.js').Text} text
 */
function reasonsOf({ isDiagnosis, isForecast, variants, action }, { verdict: { lead }, findings }) {
  if (isForecast)
    return findings.filter((finding) => finding === lead || FORECAST_REASONS.includes(finding.id));
  const asked = isDiagnosis
    ? ['capacity', 'why', 'forecast']
    : variants.length === 1
      ? ['profile', 'restart', 'impaired', ...(action.id === 'compare-tweak' ? ['fan-out'] : [])]
      : ['trend'];
  const leading = lead ?? findings.find(({ severity }) => severity !== 'note');
  return findings.filter(
    (finding) => finding === leading || (asked.includes(finding.id) && !finding.variant),
  );
}

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @param {import('../text/index.js').Text} text
 */
export function buildDocument(analysis, text) {
  const { outcome, variants, action, isDiagnosis } = analysis;
  const { verdict, findings, warnings } = text;
  const reasons = reasonsOf(analysis, text);
  const charts = specifyCharts(analysis);
  const keyChart = keyChartOf(analysis, charts);
  // What `diagnose` recommends is the next step.
  const rest = [
    ...findings
      .filter((each) => !reasons.includes(each) && !(isDiagnosis && each.id === 'recommendation'))
      .map(textOf),
    ...warnings,
  ];
  /** @type {import('./sections.js').Section[]} */
  const sections = [
    ...(rest.length > 0
      ? [{ id: 'findings', topic: /** @type {const} */ ('findings'), title: '', list: rest }]
      : []),
    {
      id: 'command',
      topic: 'method',
      title: 'The command',
      code: commandOf(analysis, action.variant.run.header.program),
      isDetail: true,
    },
    ...sectionsOf(analysis),
  ];
  const isTesterInDoubt = variants.some(({ trials, search }) =>
    (search?.limit?.trials ?? trials).some((trial) => trial.isTesterLimited),
  );
  const isWary = analysis.isForecast
    ? !analysis.forecast?.model?.figures.fits
    : verdict.lead?.severity === 'warning';
  return {
    title: titleOf(analysis),
    verdict: verdict.text,
    /** @type {'passed' | 'warned' | 'failed'} */
    mood: outcome !== 'passed' ? 'failed' : isWary ? 'warned' : 'passed',
    // The verdict has said the lead's headline, and the next step gives the advice for the problem that it answers.
    reasons: reasons
      .map((finding) => ({
        id: finding.id,
        text: textOf({
          ...(finding === verdict.lead ? { detail: finding.detail } : finding),
          advice: action.isOfCause && finding.problem === action.problem ? '' : finding.advice,
        }),
      }))
      .filter((reason) => reason.text),
    figures: keyFiguresOf(analysis),
    next: {
      text: text.next,
      command: action.args && commandLine(action.args, action.variant.run.header.program),
    },
    keyChart,
    charts,
    flameGraphs: flameGraphsOf(analysis),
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
