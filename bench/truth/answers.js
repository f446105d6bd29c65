/** Capacities, recommendations, leaks and exponents. */
import { deepEqual, doesNotMatch, equal, match, ok } from 'node:assert/strict';

const CHURN = '--scenario=churn --stay=100ms';

/** @type {import('./lab.js').Case[]} */
export const cases = [
  {
    truth: 'Half of all messages are dropped above 40 clients',
    async check({ run, server }) {
      const { url } = await server({ dropEvery: 2, dropAbove: 40 });
      const { summary, report } = await run(
        'capacity',
        url,
        '--scenario=broadcast -n 30 --duration=1s --timeout=2s --settle=200ms --max-connections=120',
      );
      deepEqual([summary.capacity?.clients, summary.capacity?.limitedBy], [40, 'lossRate<=0']);
      match(report, /\| lossRate \|/);
    },
  },
  {
    truth: 'A tweak holds more clients by dropping their messages',
    async check({ run, file }) {
      const drop = file(
        'drop.mjs',
        "export default ({ easyrtc }) => easyrtc.events.on('emitEasyrtcMsg', (...args) => args.at(-1)(null));",
      );
      const { summary } = await run(
        `capacity --scenario=broadcast --tweak=stock,${drop} -n 4 --max-connections=8 --duration=1s --timeout=2s`,
      );
      deepEqual(
        [summary.capacities.map(({ clients }) => clients), summary.recommendation?.variant],
        [[8, 0], 'stock'],
      );
    },
  },
  {
    truth: '2% of logins are slow, at any load',
    isQuick: true,
    async check({ run, server }) {
      const { url } = await server({ slowShare: 0.02, slowMs: 700, tweak: 'coalesce' });
      const { summary } = await run('capacity', url, '-n 10 --max-connections=160 --settle=0');
      deepEqual([summary.capacity?.clients, summary.capacity?.limitedBy], [160, 'ceiling']);
    },
  },
  {
    truth: 'The server turns slow above 100 clients, and 2% of logins are slow anyway; three searches',
    async check({ run, server }) {
      const { url } = await server({ slowShare: 0.02, slowAbove: 100, slowMs: 700, tweak: 'coalesce' });
      const found = [];
      for (let search = 0; search < 3; search++)
        found.push(Number((await run('capacity', url, '-n 35 --settle=0')).summary.capacity?.clients));
      ok(
        Math.max(...found) <= 1.1 * Math.min(...found) &&
          found.every((clients) => clients >= 93 && clients <= 102),
        String(found),
      );
    },
  },
  {
    truth: 'Poses, and not joins, set the limit for avatars',
    async check({ run }) {
      const { summary, report } = await run(
        'capacity --scenario=avatars --tweak=coalesce -n 20 --duration=3s --max-connections=200',
      );
      if (summary.capacity?.limitedBy === 'generator') return 'cannot tell';
      deepEqual(
        [summary.capacity?.limitedBy, summary.problems[0].cause?.side],
        ['delivery.p95<500ms', 'server'],
      );
      match(report, /\| delivery\.p95 \|/);
    },
  },
  {
    truth: 'A tweak saves CPU, and delays every login past the threshold',
    isQuick: true,
    async check({ run, file }) {
      const delay = file(
        'delay.mjs',
        "export default ({ easyrtc }) => easyrtc.events.on('authenticate', (...args) => setTimeout(args.at(-1), 2000, null));",
      );
      const { summary } = await run(
        `-n 100 -c 50 --tweak=stock,coalesce+${delay} --repeat=1 --threshold=roundtrip.p50<2s`,
      );
      doesNotMatch(String(summary.recommendation?.variant), /delay/);
      deepEqual(
        summary.thresholds.map(({ passed }) => passed),
        [true, false],
      );
    },
  },
  {
    truth: 'A tweak saves CPU at a small cost in latency',
    async check({ run }) {
      const { summary } = await run(
        '--scenario=avatars -n 20 --duration=3s --tweak=stock,relay:window=100ms --repeat=3',
      );
      equal(summary.recommendation?.variant, 'relay:window=100ms');
      match(String(summary.recommendation?.text), /costs latency: the p95 of delivery rises/);
    },
  },
  {
    truth: 'coalesce is the best of the tweaks that keep the rosters',
    async check({ run }) {
      const { summary } = await run('-n 150 --tweak=stock,dedupe,coalesce,silent+no-roster --repeat=3');
      equal(summary.recommendation?.variant, 'coalesce');
    },
  },
  {
    truth: 'Two stored runs had different loads',
    isQuick: true,
    async check({ run }) {
      const [large, small] = [
        await run('-n 40 --tweak=stock,dedupe --repeat=2'),
        await run('-n 20 --repeat=2'),
      ];
      const { summary } = await run('compare', large.out, small.out);
      deepEqual(
        [
          summary.recommendation,
          summary.comparisons.filter(
            ({ candidate, verdict }) => /n=20/.test(candidate) && verdict !== 'unclear',
          ),
        ],
        [null, []],
      );
      equal(summary.next.id, 'match-loads');
    },
  },
  {
    truth: 'Each join is the same work, at 5 and at 100 clients',
    async check({ run }) {
      const { summary, said } = await run('-n 5,100 --room-size=5 --repeat=3');
      equal(summary.comparisons.find(({ metric }) => metric === 'roundtrip.p95')?.verdict, 'unclear');
      match(said, /cold server/);
    },
  },
  {
    truth: 'Room updates grow as n², with 30 clients on two workers',
    isQuick: true,
    async check({ run }) {
      const { exponent } = (await run('-n 30 --workers=2')).trial.roomUpdates;
      if (exponent === null) return 'cannot tell';
      ok(Math.abs(exponent - 2) < 0.1);
    },
  },
  {
    truth: 'Room updates grow as n², with 200 clients on two workers',
    async check({ run }) {
      ok(Math.abs(Number((await run('-n 200 --workers=2')).trial.roomUpdates.exponent) - 2) < 0.1);
    },
  },
  {
    truth: 'The server leaks 50 kB a visit, seen only in its resident memory, in a short run',
    isQuick: true,
    async check({ run, server }) {
      const { url, pid } = await server({ leakBytes: 50_000 });
      const { trial, summary } = await run(url, pid, '--scenario=churn -n 10 --duration=6s');
      if (trial.retention?.verdict === 'leak') return;
      equal(trial.retention?.verdict, 'unclear');
      equal(summary.next.id, 'run-longer');
      return 'cannot tell';
    },
  },
  {
    truth: 'The server leaks 50 kB a visit, and its live heap is read',
    async check({ run, command }) {
      equal(
        (await run(command({ leakBytes: 50_000 }), CHURN, '-n 10 --duration=6s')).trial.retention?.verdict,
        'leak',
      );
    },
  },
  {
    truth: 'The server does not leak',
    async check({ run, command }) {
      equal((await run(command({}), CHURN, '-n 10 --duration=15s')).trial.retention?.verdict, 'none');
    },
  },
];
