import { Failure, UsageError, messageOf } from '../base/errors.js';
import { printable } from '../base/format.js';
import { parseArguments } from './arguments.js';
import { COMMANDS } from './command-table.js';
import { EXIT } from './exit-codes.js';
import { flushResults, printResult, watchOutput } from './stdout.js';

/**
 * Runs the command line to its end, and then ends the process: a scenario's timer or a listener must not keep it.
 * @param {string[]} argv
 */
export async function main(argv) {
  watchOutput();
  const code = await dispatch(argv).catch((error) => {
    const isExpected = error instanceof UsageError || error instanceof Failure || error?.syscall;
    process.stderr.write(
      `signalbench: ${isExpected ? printable(messageOf(error)) : `internal error: ${error?.stack}`}\n`,
    );
    return error instanceof UsageError ? EXIT.usage : EXIT.failed;
  });
  const failure = await flushResults();
  await new Promise((resolve) => process.stderr.write(failure ? `signalbench: ${failure}\n` : '', resolve));
  process.exit(failure && [EXIT.passed, EXIT.thresholdFailed].includes(code) ? EXIT.failed : code);
}

/**
 * @param {string[]} argv
 * @returns {Promise<number>}
 */
async function dispatch(argv) {
  const parsed = await parseArguments(argv);
  if ('command' in parsed) return COMMANDS[parsed.command].start(parsed);
  printResult(parsed.output);
  return EXIT.passed;
}
