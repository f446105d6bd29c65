import parse from 'yargs-parser';
import { UsageError } from '../base/errors.js';
import { OPTIONS } from '../plan/options.js';
import { didYouMean } from '../plan/values.js';

/** @type {Record<string, { operands?: string, job: string }>} */
export const COMMANDS = {
  run: { job: 'Run a study and write its record and reports (the default)' },
  capacity: { job: 'Find the most clients that still meet the thresholds' },
  report: { operands: 'RUN', job: 'Rebuild the reports from a stored run' },
  compare: { operands: 'RUN RUN...', job: 'Compare stored runs; the first is the baseline' },
  serve: { job: 'Run the bundled server on its own, for a test from another machine' },
  monitor: { job: "Publish a process's CPU and memory to a tester on another machine" },
  worker: { job: 'Take load-generating work from Redis' },
};

/** @param {string[]} argv */
export function parseArguments(argv) {
  const namesOf = (/** @type {boolean} */ areSwitches) =>
    OPTIONS.filter(({ kind }) => (kind === 'switch') === areSwitches).flatMap(({ flag, aliases = [] }) => [
      flag,
      ...aliases,
    ]);
  const {
    _: words,
    help,
    h,
    version,
    ...options
  } = parse(argv, {
    string: namesOf(false),
    boolean: [...namesOf(true), 'help', 'h', 'version'],
    configuration: {
      // Otherwise --no-of-connection reads as "of-connection is false".
      'boolean-negation': false,
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
    },
  });
  // The parser reads any value but "true" as false, so --insecure=yes would be ignored.
  for (const [, name, value] of argv.map((word) => /^--([\w-]+)=(.*)$/.exec(word) ?? [])) {
    if (namesOf(true).includes(name)) options[name] = value;
  }
  const [command = 'run', ...operands] = words.map(String);
  const wantsHelp = Boolean(help || h || command === 'help');
  if (command === 'help')
    return {
      command: Object.hasOwn(COMMANDS, operands[0]) ? operands[0] : 'run',
      operands: [],
      options,
      wantsHelp,
      version,
    };

  const stray = Object.hasOwn(COMMANDS, command)
    ? COMMANDS[command].operands
      ? undefined
      : operands[0]
    : command;
  if (stray !== undefined) {
    // The word itself is not shown, since it may be the rest of a secret.
    const flag = argv
      .slice(0, argv.indexOf(stray))
      .findLast((word) => word.startsWith('-'))
      ?.split('=')[0];
    if (flag || stray !== command)
      throw new UsageError(
        `A word after ${flag ?? command} belongs to no flag; write a list as a,b and quote a value that has spaces`,
      );
    throw new UsageError(
      `There is no command "${command}"; ${/[/.:]/.test(command) ? 'a server goes in --url, and a file in --plan' : didYouMean(command, Object.keys(COMMANDS))}`,
    );
  }
  return { command, operands, options, wantsHelp, version };
}
