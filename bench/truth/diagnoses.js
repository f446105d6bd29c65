/** Why a server is slow, and what `diagnose` says to change. */
import { deepEqual, equal, ok } from 'node:assert/strict';
import { PLANTED } from '../servers/index.js';

/** @param {Record<string, unknown>} options */
const flagsOf = (options) =>
  Object.entries(options).map(
    ([name, value]) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}=${value}`,
  );

/**
 * @param {string} tweak
 * @param {string} load
 * @returns {import('./lab.js').Case['check']}
 */
const leadsTo =
  (tweak, load) =>
  async ({ run, command }) => {
    const { summary } = await run('diagnose', command({}), load);
    const { variant, clients } = summary.capacities[1] ?? {};
    ok(summary.recommendation?.variant?.startsWith(tweak), summary.findings.join('\n'));
    const again = await run(
      'capacity',
      command({}),
      load.replace(/-n \d+/, `-n ${clients}`),
      `--tweak=${variant} --max-connections=${clients}`,
    );
    equal(again.summary.capacity?.clients, clients);
  };

/** @type {import('./lab.js').Case[]} */
export const cases = [
  ...PLANTED.map(({ name, options, cause, isFoundIn }) => ({
    truth: `bench/servers/${name}.js has the diagnosis "${cause}"`,
    async check(/** @type {import('./lab.js').Lab} */ { run }) {
      const { trial, said } = await run(...flagsOf(options));
      ok(isFoundIn(trial), said);
    },
  })),
  {
    truth: 'diagnose leads to coalesce for joins',
    check: leadsTo('coalesce', '-n 100 --threshold=roundtrip.p95<200ms'),
  },
  {
    truth: 'diagnose leads to coalesce for joins on a budget of CPU',
    isQuick: true,
    async check({ run, command }) {
      const { summary } = await run('diagnose', command({}), '-n 100 --threshold=server.cpuSeconds<2');
      equal(summary.recommendation?.variant, 'coalesce', summary.findings.join('\n'));
    },
  },
  {
    truth: 'diagnose leads to relay for avatars',
    check: leadsTo('relay', '--scenario=avatars -n 20 --duration=3s'),
  },
  {
    truth: "diagnose finds the user's own code at fault",
    async check({ run }) {
      const { serverCmd } = PLANTED[0].options;
      const { summary } = await run(
        'diagnose',
        `--server-cmd=${serverCmd}`,
        '--scenario=broadcast -n 10 --room-size=5 --message-rate=8 --duration=3s',
      );
      equal(summary.recommendation?.variant, null);
      const { diagnosis } = summary.trials.find(({ role }) => role === 'profile') ?? {};
      deepEqual([summary.next.id, diagnosis?.functions[0].name], ['change-server', 'isBanned']);
    },
  },
];
