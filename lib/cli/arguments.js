/** The command line, on yargs. Values stay text here, to be checked like those from a plan file or a program. */
import yargs from 'yargs';
import { UsageError } from '../base/errors.js';
import { VERSION } from '../base/product.js';
import { OPTIONS, OPTION_GROUPS, appliesTo, findOption } from '../plan/options.js';
import { COMMANDS } from './command-table.js';

/** @typedef {import('yargs').Argv<{}>} Parser */
/** @typedef {import('../plan/options.js').Option} Option */

/**
 * @typedef {Record<string, string> | null} Help text that lists a flag's values, by that flag. It is null when no
 *   help was asked for, and the flags are then hidden, since yargs lays out a command's help whether or not it is shown.
 */

const WIDEST_HELP = 110;
const CONFIGURATION = {
  // Otherwise --no-of-connection reads as "of-connection is false".
  'boolean-negation': false,
  'camel-case-expansion': false,
  'dot-notation': false,
  'parse-numbers': false,
  'parse-positional-numbers': false,
  'populate--': true,
  'strip-aliased': true,
};
const SYNTAX = 'A list is 1,5,10 or [1,5,10], and every combination is run. Durations and sizes take a unit.';
const EXIT_CODES =
  'Exit codes: 0 passed, 1 the run failed, 2 bad input, 99 a threshold failed, 130 and 143 interrupted.';

/**
 * @param {string[]} words
 * @returns {Promise<import('./command-table.js').Invocation | { output: string }>} a command to start, or else
 *   the help, version or completions to print
 */
export async function parseArguments(words) {
  if (words[0] === '--') return parseArguments(words.slice(1));
  if (words[0] === 'help') return parseArguments([...words.slice(1, 2), '--help']);
  if (words[0] === '--get-yargs-completions') return { output: await complete(words.slice(1)) };
  const own = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  const help = own.some((word) => /^(-h|(--)?help)$/.test(word))
    ? await (await import('./help.js')).listChoices()
    : null;
  /** @type {{ error?: Error, argv: any, output: string }} */
  const { error, argv, output } = await new Promise((resolve) => {
    /** @type {import('yargs').ParseCallback} */
    const done = (error, argv, output) => resolve({ error, argv, output });
    buildParser(help).parse([...own.map(keepQuotes), ...words.slice(own.length)], {}, done);
  });
  if (output && !error) return { output: `${output}\n` };

  const { _: bare, '--': afterDashes = [], $0: _, ...options } = argv;
  const [command = 'run', ...operands] = bare;
  if (!Object.hasOwn(COMMANDS, command)) throw strayWord(command, own, error?.message);
  const takes = COMMANDS[command].operands;
  if (operands.length > 0 && (!takes || takes.startsWith('--'))) throw strayWord(operands[0], own);
  if (afterDashes.length > 0 && !takes) throw new UsageError(`${command} takes nothing after "--"`);
  return { command, operands: [...operands, ...afterDashes], options: asTyped(options, own) };
}

/**
 * yargs takes a pair of quotes off the value in --flag=value, even in "node" "server.js", where they are no pair.
 * Such a value is given another pair to lose.
 * @param {string} word
 */
const keepQuotes = (word) => word.replace(/^(--[^=]+=)((["']).*\3.*\3)$/s, '$1"$2"');

/**
 * Answers the script that `completion` prints. yargs descends into a command only where it may print and exit
 * by itself, so it is given that command's flags directly.
 * @param {string[]} words what has been typed so far
 */
async function complete(words) {
  const named = words.slice(0, -1).find((word) => Object.hasOwn(COMMANDS, word));
  // Bash makes three words of --flag=value.
  const before = words.slice(0, -1).findLast((word) => word !== '=');
  const option = before?.startsWith('-') ? findOption(before.replace(/^--?/, '')) : undefined;
  if (option && option.kind !== 'switch')
    return `${(await import('./help.js')).valuesOf(option.flag).join('\n')}\n`;
  // With nothing on offer, the shell completes the names of files.
  if (named && COMMANDS[named].operands?.startsWith('RUN') && !words.at(-1)?.startsWith('-')) return '\n';
  const name = named ?? (words.at(-1)?.startsWith('-') && 'run');
  const parser = name
    ? describeCommand(yargs().parserConfiguration(CONFIGURATION), name, {})
    : buildParser({});
  return `${(await parser.getCompletion(words)).join('\n')}\n`;
}

/** @param {Help} help */
function buildParser(help) {
  /** @type {Parser} */
  const parser = /** @type {any} */ (yargs()).usageConfiguration({ 'hide-types': true });
  parser
    .scriptName('signalbench')
    .locale('en')
    .parserConfiguration(CONFIGURATION)
    .wrap(Math.min(process.stdout.columns || WIDEST_HELP, WIDEST_HELP))
    .usage('signalbench: a load tester for signaling servers\n\nUsage: $0 [command] [flags]')
    .epilogue(`"$0 run --help" lists every flag, scenario and tweak, and each command has its own help.`)
    .epilogue(`${SYNTAX}\n${EXIT_CODES}`)
    .recommendCommands();
  // With no command named, these are the flags of `run`. The main help lists only the common ones.
  for (const option of OPTIONS.filter((each) => appliesTo(each, 'run')))
    declare(parser, option, 'Common flags:', !option.common);
  for (const [name, { job, examples }] of Object.entries(COMMANDS)) {
    parser.command(name, job, (inner) => describeCommand(inner, name, help));
    if (['run', 'capacity', 'diagnose'].includes(name)) addExamples(parser, examples);
  }
  parser.completion('completion', "Print a script that adds completion to your shell's start-up file");
  return parser.version(VERSION).help().alias('help', 'h');
}

/**
 * @param {Parser} parser
 * @param {string} name
 * @param {Help} help
 */
function describeCommand(parser, name, help) {
  const { job, operands = '', examples, flagsOf = name } = COMMANDS[name];
  parser.usage(`${job}\n\nUsage: $0 ${name} [flags] ${operands}`.trimEnd());
  for (const [title, options] of Object.entries(OPTION_GROUPS)) {
    for (const option of options.filter((each) => appliesTo(each, flagsOf))) {
      declare(parser, option, `${title}:`, !help);
      if (help?.[option.flag]) parser.epilogue(help[option.flag]);
    }
  }
  addExamples(parser, examples);
  if (['run', 'capacity', 'diagnose', 'forecast'].includes(flagsOf)) parser.epilogue(SYNTAX);
  return parser.epilogue(EXIT_CODES);
}

/**
 * @param {Parser} parser
 * @param {Option} option
 * @param {string} group the heading that the help lists it under
 * @param {boolean} hidden
 */
function declare(parser, { flag, aliases = [], help, kind, fallback }, group, hidden) {
  const type = kind === 'switch' ? 'boolean' : 'string';
  const notes = [{ sweep: 'list', repeated: 'repeatable' }[String(kind)], fallback && `default ${fallback}`]
    .filter(Boolean)
    .join('; ');
  const alias = aliases.filter((name) => name.length === 1);
  return parser.option(flag, {
    type,
    alias,
    group,
    hidden,
    global: false,
    describe: notes ? `${help} [${notes}]` : help,
  });
}

/**
 * @param {Parser} parser
 * @param {[string, string][]} examples
 */
function addExamples(parser, examples) {
  for (const [flags, text] of examples) parser.example(`$0 ${flags}`, text);
}

/**
 * Undoes two things that yargs does: it reads any value of a switch but "true" as false, which would ignore
 * --insecure=yes, and it renames -n, which an error should name as it was typed.
 * @param {Record<string, unknown>} options
 * @param {string[]} words
 */
function asTyped(options, words) {
  return Object.fromEntries(
    Object.entries(options).map(([name, value]) => {
      const { kind, aliases = [] } = OPTIONS.find(({ flag }) => flag === name) ?? {};
      const assigned = kind === 'switch' && words.findLast((word) => word.startsWith(`--${name}=`));
      const letter = aliases.find((alias) => words.some((word) => word.split('=')[0] === `-${alias}`));
      return [letter ?? name, assigned ? assigned.slice(name.length + 3) : value];
    }),
  );
}

/**
 * Only a plain first word is shown. Any other may be the rest of a secret, or a URL that holds one.
 * @param {string} word
 * @param {string[]} words
 * @param {string} [suggestion] from yargs
 */
function strayWord(word, words, suggestion) {
  const before = words.slice(0, words.indexOf(word));
  const flag = before.findLast((each) => /^--?[a-z][a-z-]*(=|$)/.test(each))?.split('=')[0];
  if (before.length > 0) {
    return new UsageError(
      `A word after ${flag ?? 'the command'} belongs to no flag; write a list as a,b and quote a value that has spaces`,
    );
  }
  if (!/^[a-z-]+$/i.test(word))
    return new UsageError('The first word is not a command; a server goes in --url, and a file in --plan');
  const remedy = suggestion?.toLowerCase() ?? `use one of ${Object.keys(COMMANDS).join(', ')}`;
  return new UsageError(`There is no command "${word}"; ${remedy}`);
}
