import { OPTION_GROUPS, appliesTo } from '../plan/options.js';
import { bundledScenarioNames, findScenario, importScenario } from '../plan/scenario.js';
import { TWEAKS } from '../plan/tweak-specs.js';
import { COMMANDS } from './arguments.js';

const NAME_WIDTH = 36;
const TEXT_WIDTH = 70;

/** @type {Record<string, [string, string][]>} */
const EXAMPLES = {
  run: [
    ['-n 700 -c 5', 'What 700 clients in one room cost'],
    ['-n 300 --tweak=stock,dedupe,coalesce', 'Which server change to ship'],
    ['--url=localhost:8080 --pid=1234', 'Your own server, with its CPU and memory'],
    ["-n 200 --threshold='roundtrip.p95<500ms'", 'A gate for CI'],
    ['-n 50 --scenario=broadcast --latency=50ms', 'Room traffic on a slow link'],
  ],
  capacity: [['capacity --tweak=stock,coalesce', 'How many clients one room holds, for each tweak']],
  report: [["report reports/before --threshold='errorRate<1%'", 'Judge a stored run afresh']],
  compare: [['compare reports/before reports/after', 'Did the change help?']],
  serve: [['serve --host=0.0.0.0 --metrics-token=SECRET', 'For a tester on another machine']],
  monitor: [['monitor --pid=1234', 'Then test with --metrics-url=localhost:9464']],
  worker: [['worker --redis=redis://queue:6379 --workers=4', 'Offer four generator processes']],
};

/**
 * @param {string} title
 * @param {string[][]} rows
 */
function block(title, rows) {
  const lines = rows.map(([name, text]) => {
    const [first, ...rest] = text.match(new RegExp(`\\S.{0,${TEXT_WIDTH}}(?= |$)`, 'g')) ?? [];
    const start =
      name.length < NAME_WIDTH - 1 ? name.padEnd(NAME_WIDTH) : `${name}\n  ${' '.repeat(NAME_WIDTH)}`;
    return [`  ${start}${first}`, ...rest.map((line) => `  ${' '.repeat(NAME_WIDTH)}${line}`)].join('\n');
  });
  return rows.length > 0 ? [`${title}:\n${lines.join('\n')}`] : [];
}

/** @param {string} command */
export async function renderHelp(command) {
  const { operands, job } = COMMANDS[command];
  const isMain = command === 'run';
  const groups = Object.entries(OPTION_GROUPS).flatMap(([title, options]) =>
    block(
      title,
      options
        .filter((option) => appliesTo(option, command))
        .map(({ flag, aliases = [], help, kind, fallback }) => {
          const short = aliases.filter((alias) => alias.length === 1).map((alias) => `-${alias}, `);
          const notes = [
            { sweep: 'list', repeated: 'repeatable' }[String(kind)],
            fallback && `default ${fallback}`,
          ].filter(Boolean);
          return [`${short}--${flag}`, help + (notes.length > 0 ? ` [${notes.join('; ')}]` : '')];
        }),
    ),
  );
  const scenarios = ['run', 'capacity'].includes(command) ? bundledScenarioNames() : [];
  const described = await Promise.all(
    scenarios.map(async (name) => [name, String((await importScenario(findScenario(name))).description)]),
  );
  const tweaks = ['run', 'capacity', 'serve'].includes(command) ? Object.entries(TWEAKS) : [];
  const blocks = [
    isMain ? 'signalbench: a load tester for EasyRTC signaling servers' : job,
    `Usage: signalbench ${isMain ? '[command]' : command}${operands ? ` ${operands}` : ''} [flags]`,
    ...block(
      'Commands',
      isMain
        ? Object.entries(COMMANDS).map(([name, each]) => [`${name} ${each.operands ?? ''}`, each.job])
        : [],
    ),
    ...block(
      'Examples',
      EXAMPLES[command].map(([flags, text]) => [`signalbench ${flags}`, text]),
    ),
    ...groups,
    ...block('Scenarios', described),
    ...block(
      'Tweaks',
      tweaks.map(([name, { does, givesUp }]) => [name, `${does}. Gives up: ${givesUp}`]),
    ),
    'A list is 1,5,10 or [1,5,10], and every combination is run. Durations and sizes take a unit.\n' +
      'Exit codes: 0 passed, 1 the server or clients failed, 2 bad input, 99 a threshold failed, 130 and 143 interrupted.',
  ];
  return `${blocks.join('\n\n')}\n`;
}
