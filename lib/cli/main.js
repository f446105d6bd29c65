import { Failure, UsageError, messageOf } from '../base/errors.js';
import { printable } from '../base/format.js';
import { parseArguments } from './arguments.js';
import { COMMANDS } from './command-table.js';
import { EXIT } from './exit-codes.js';

/**
 * Runs the command line to its end, and then ends the process: a scenario's timer or a listener must not keep it.
 * @param {string[]} argv
 */
export async function main(argv) {
  // A reader that has gone, such as `head` or a closed terminal, is no reason to lose the run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const code = await dispatch(argv).catch((error) => {
    const isExpected = error instanceof UsageError || error instanceof Failure || error?.syscall;
    process.stderr.write(
      `signalbench: ${isExpected ? printable(messageOf(error)) : `internal error: ${error?.stack}`}\n`,
    );
    return error instanceof UsageError ? EXIT.usage : EXIT.failed;
  });
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
  );
  process.exit(code);
}

/**
 * @param {string[]} argv
 * @returns {Promise<number>}
 */
async function dispatch(argv) {
  const parsed = await parseArguments(argv);
  if ('command' in parsed) return COMMANDS[parsed.command].start(parsed);
  process.stdout.write(parsed.output);
  return EXIT.passed;
}
