/**
 * Holds signalbench's verdicts against servers whose truth is known, and prints right, cannot tell or wrong for
 * each. It needs nginx and haproxy. An argument picks the cases whose truth matches it, as a regular expression.
 */
import { messageOf } from '../lib/base/errors.js';
import { CASES, tryCase } from './truth/index.js';

const chosen = new RegExp(process.argv[2] ?? '', 'i');
const counts = { right: 0, 'cannot tell': 0, wrong: 0 };
for (const planted of CASES.filter(({ truth }) => chosen.test(truth))) {
  const startedAt = performance.now();
  let why = '';
  const verdict = await tryCase(planted).catch((error) => {
    why = `\n${messageOf(error).replace(/^/gm, '    ')}`;
    return /** @type {const} */ ('wrong');
  });
  counts[verdict]++;
  console.log(
    `${verdict.padEnd(12)} ${planted.truth} (${Math.round((performance.now() - startedAt) / 1000)} s)${why}`,
  );
}
console.log(
  Object.entries(counts)
    .map(([verdict, count]) => `${count} ${verdict}`)
    .join(', '),
);
process.exitCode = counts.wrong > 0 ? 1 : 0;
