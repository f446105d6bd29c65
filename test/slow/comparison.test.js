import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { between, study, tempFile } from '../support/harness.js';

describe('comparing tweaks', () => {
  test('dedupe is better, a tweak that does nothing is unclear, and silent is not recommended', async () => {
    const nothing = tempFile('nothing.mjs', 'export default () => {};');
    const { summary } = await study({ n: 60, tweak: `stock,dedupe,${nothing},silent`, repeat: 2 });
    const verdict = (candidate, metric) =>
      summary.comparisons.find((each) => each.candidate === candidate && each.metric === metric);
    assert.deepEqual(
      summary.trials.map(({ variant }) => variant),
      ['stock', 'dedupe', nothing, 'silent', 'dedupe', nothing, 'silent', 'stock'],
    );
    assert.equal(verdict('dedupe', 'roomUpdates.messages').verdict, 'better');
    between(verdict('dedupe', 'roomUpdates.messages').ratio, 0.499, 0.501);
    assert.equal(verdict(nothing, 'roomUpdates.bytes').verdict, 'unclear');
    assert.equal(verdict('silent', 'roomUpdates.messages').ratio, 0);
    assert.notEqual(summary.recommendation.variant, 'silent');
    assert.match(summary.findings.join('\n'), /silent: .* rosters ended up wrong/);
  });
});
