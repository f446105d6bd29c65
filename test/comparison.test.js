import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { cli, read, study, tempFile } from './support/harness.js';

describe('comparing tweaks', () => {
  test('one failed trial does not lose the others, and a clash is refused by name', async () => {
    const source = `export default ({ easyrtc }) => easyrtc.events.on('authenticated', (_, next) => next());`;
    const clash = `${tempFile('a.mjs', source)}+${tempFile('b.mjs', source)}`;
    const { code, summary } = await cli([
      '-n',
      '10',
      '-c',
      '1',
      `--tweak=${clash},coalesce:window=1ms+no-roster`,
      '--repeat=1',
    ]);
    assert.deepEqual([code, ...summary.trials.map(({ status }) => status)], [1, 'failed', 'complete']);
    assert.match(summary.trials[0].failure, /a\.mjs and .*b\.mjs both set .*"authenticated"/);
    assert.ok(summary.trials[1].rosters.wrong > 0);
  });

  test('--profile saves profiles that DevTools reads, and lists the top functions', async () => {
    const { out } = await study({ n: 40, profile: true });
    const cpu = JSON.parse(read(out, 'profiles/trial-1.cpuprofile'));
    assert.ok(cpu.samples.length > 10);
    assert.ok(cpu.nodes.some(({ callFrame }) => callFrame.url.includes('open-easyrtc')));
    assert.equal(cpu.samples.length, cpu.timeDeltas.length);
    assert.ok(JSON.parse(read(join(out, 'profiles/trial-1.heapprofile'))).head.children.length > 0);
    assert.match(read(out, 'report.md'), /Top functions by CPU time[^]*\| .+ \| [\d.]+% \|/);
  });
});
