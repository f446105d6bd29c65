import { Failure, UsageError, messageOf } from '../base/errors.js';
import { printable } from '../base/format.js';
import { VERSION } from '../base/product.js';
import { parseArguments } from './arguments.js';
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
 * Each command loads only what it needs.
 * @param {string[]} argv
 * @returns {Promise<number>}
 */
async function dispatch(argv) {
  const { command, operands, options, wantsHelp, version } = parseArguments(argv);
  if (wantsHelp || version) {
    process.stdout.write(version ? `${VERSION}\n` : await (await import('./help.js')).renderHelp(command));
    return EXIT.passed;
  }
  if (command === 'run' || command === 'capacity')
    return (await import('./reporting.js')).measure(command, options);
  if (command === 'report' || command === 'compare')
    return (await import('./reporting.js')).reopen(command, operands, options);
  return (await import('./services.js')).runService(
    /** @type {'serve' | 'monitor' | 'worker'} */ (command),
    options,
  );
}
