/** Writes the pages of the manual that come from declarations in the code. `npm run docs` runs it. */
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { COMMANDS } from '../lib/cli/command-table.js';
import { OPTION_GROUPS, appliesTo } from '../lib/plan/options.js';
import { TERMS } from '../lib/report/document/terms.js';

const NOTICE = '<!-- Written by "npm run docs". Change the declarations in lib/, and not this page. -->';
const LOAD = 'run, capacity, diagnose, forecast';

/** The words that the manual uses beyond those that a report explains. */
const MORE_TERMS = {
  'signaling server':
    'the server through which browsers find each other and exchange the messages that set up a WebRTC call',
  client: 'one simulated browser, with its own connection',
  room: 'a group of clients who are told of each other and can send to all the rest',
  scenario: 'what the clients do once they have joined',
  run: 'all that one command measures, stored in one folder',
  capacity: 'the most clients with which the server still meets the thresholds',
  baseline: 'the variant or stored run that others are compared with',
  stage: 'a stretch of time over which the number of clients online moves to a given count',
  soak: 'a long run under steady load, which shows leaks',
  timer: 'a named kind of waiting time, such as roundtrip or delivery',
  probe: 'one client that checks the way in before a trial starts',
  agent: 'a small module that signalbench loads into a Node server to measure it from the inside',
  coordinator: 'the process that you start, which directs the generators and writes the results',
  worker: 'a generator process; also the command that offers some to another machine',
  shard: "one generator's share of the clients",
  plan: "a file that holds a run's flags",
};

/** @type {(head: string[], rows: string[][]) => string} */
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
/** @param {string} text */
const escape = (text) => text.replace(/[|<*_$]/g, '\\$&');
/** @param {string} name */
const dashed = (name) => `\`${name.length > 1 ? '--' : '-'}${name}\``;

/** @param {import('../lib/plan/options.js').Option} option */
function flagRow(option) {
  const { flag, aliases = [], help, kind, fallback } = option;
  const commands = Object.keys(COMMANDS)
    .filter((name) => appliesTo(option, name))
    .join(', ');
  const notes = [
    { sweep: 'Takes a list', repeated: 'May be repeated' }[String(kind)],
    commands !== LOAD && `For ${commands}`,
  ];
  const meaning = [escape(help), ...notes].filter(Boolean).join('. ');
  return [[flag, ...aliases].map(dashed).join(', '), meaning, fallback ? `\`${fallback}\`` : ''];
}

function flagsPage() {
  const commands = Object.entries(COMMANDS).map(([name, { operands = '', job }]) => [
    `\`${`${name} ${operands}`.trim()}\``,
    job,
  ]);
  return [
    '# Commands and flags',
    NOTICE,
    table(['Command', 'What it does'], commands),
    `- A flag is for \`run\`, \`capacity\`, \`diagnose\` and \`forecast\`, unless its row says otherwise.
- A list is written \`1,5,10\` or \`[1,5,10]\`. Every combination of the lists is run, and they are compared.
- Durations and sizes take a unit, as in \`500ms\`, \`2m\`, \`1KB\` or \`64KiB\`.
- Each command has its own \`--help\`. To have your shell complete commands and flags, add the output of \`signalbench completion\` to its start-up file.
- [Gate CI](ci.md#exit-codes) lists the exit codes.`,
    ...Object.entries(OPTION_GROUPS).flatMap(([title, options]) => [
      `## ${title}`,
      table(['Flag', 'Meaning', 'Default'], options.map(flagRow)),
    ]),
  ];
}

function glossaryPage() {
  const rows = [...TERMS.map(([term, , meaning]) => [term, meaning]), ...Object.entries(MORE_TERMS)]
    .sort(([a], [b]) => a.localeCompare(b, 'en'))
    .map(([term, meaning]) => [term, meaning[0].toUpperCase() + meaning.slice(1)]);
  return ['# Glossary', NOTICE, table(['Term', 'Meaning'], rows)];
}

/** @returns {Promise<[path: string, text: string][]>} */
export function referencePages() {
  return Promise.all(
    Object.entries({ 'flags.md': flagsPage(), 'glossary.md': glossaryPage() }).map(async ([name, blocks]) => {
      const filepath = fileURLToPath(new URL(`../docs/${name}`, import.meta.url));
      return [filepath, await format(blocks.join('\n\n'), { ...(await resolveConfig(filepath)), filepath })];
    }),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const [path, text] of await referencePages()) await writeFile(path, text);
