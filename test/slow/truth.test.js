import { test } from 'node:test';
import { CASES, tryCase } from '../../bench/truth/index.js';
import { findProgram, needs } from '../support/harness.js';

for (const planted of CASES.filter(({ isQuick }) => isQuick)) {
  const skip = needs(!planted.needs || findProgram(planted.needs), planted.needs);
  test(`no wrong verdict: ${planted.truth}`, { skip }, () => tryCase(planted));
}
