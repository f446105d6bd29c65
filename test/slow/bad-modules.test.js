import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { buildPlan } from '../../lib/plan/plan.js';
import { study, tempFile } from '../support/harness.js';

const scenarioOf = (source) => tempFile('faulty.mjs', source);
const ACT = 'export default () => {};';

describe("whatever a scenario's top level does, it is refused by its file", { concurrency: 2 }, () => {
  for (const [what, source, cause] of [
    ['exits', `\nprocess.exit(0);\n${ACT}`, /calls process\.exit\(0\).*faulty\.mjs:2\)/],
    ['awaits for ever', `await new Promise(() => {});\n${ACT}`, /can never come.*faulty\.mjs/],
    ['throws in a timer', `\nsetTimeout(() => null.boom);\n${ACT}`, /boom.*faulty\.mjs:2\)/],
    ['throws what is not an Error', `throw Object.create(null);\n${ACT}`, /does not load.*faulty\.mjs/],
    ['never ends', `for (;;);\n${ACT}`, /had not finished after 5 s.*faulty\.mjs/],
  ]) {
    test(what, () =>
      assert.rejects(buildPlan('run', { scenario: scenarioOf(source), timeout: '1s' }), {
        name: 'UsageError',
        message: cause,
      }),
    );
  }
});

describe('a scenario that misbehaves later', { concurrency: 2 }, () => {
  test('process.exit ends the trial with its line', async () => {
    const { summary, trial } = await study({
      scenario: scenarioOf('export default () => {\n process.exit(0); };'),
      n: 2,
    });
    assert.equal(summary.verdict.passed, false);
    assert.match(trial.failure, /process\.exit\(0\).*faulty\.mjs:2\)/);
  });

  test('one deadline covers a login that sends commands for ever', async () => {
    const source = `export async function login({ client }) {
      await client.login(null);
      for (;;) await client.command('getRoomList');
    }`;
    const { trial } = await study({ scenario: scenarioOf(source), n: 2, timeout: '500ms' });
    assert.deepEqual([trial.clients.failed, trial.errors[0].code], [2, 'TIMEOUT']);
  });

  test("its counters stay apart from the engine's, and cannot overflow", async () => {
    const source = `export default async ({ index, count, pace }) => {
      process.send(null);
      count('rejoins', 1000);
      await pace(() => count('sent'));
      if (index % 2) for (;;) count('huge', 1e308);
    };`;
    const { summary, trial } = await study({
      scenario: scenarioOf(source),
      n: 4,
      messageRate: 10,
      duration: '500ms',
    });
    assert.deepEqual(
      [trial.errorRate, trial.rates.messages.asked, trial.counters.rejoins.count],
      [0.5, 40, 4000],
    );
    assert.match(trial.errors[0].message, /counter huge.*faulty\.mjs:5\)/);
    assert.doesNotMatch(summary.warnings.join(), /damaged/);
  });
});
