/** Who is at fault: the server, a proxy, the link or the tester. */
import { deepEqual, doesNotMatch, equal, match, ok } from 'node:assert/strict';
import { freePort } from '../../lib/target/command.js';
import { problemsOf } from './lab.js';

const IDLE = '-n 10 --duration=6s';

/** @type {import('./lab.js').Case[]} */
export const cases = [
  {
    truth: 'A healthy server stands behind nginx',
    needs: 'nginx',
    isQuick: true,
    async check({ run, server, nginx }) {
      const { port, pid } = await server({});
      const { code, trial, summary } = await run(
        await nginx([port]),
        pid,
        '-n 20 --transport=upgrade --duration=1s',
      );
      deepEqual([code, trial.upgrades], [0, { succeeded: 20, failed: 0 }]);
      deepEqual(problemsOf(summary), []);
    },
  },
  {
    truth: 'nginx has a proxy_read_timeout of 3 s',
    needs: 'nginx',
    isQuick: true,
    async check({ run, server, nginx }) {
      const { port, pid } = await server({});
      const { code, trial, summary } = await run(
        await nginx([port], { location: 'proxy_read_timeout 3s;' }),
        pid,
        IDLE,
      );
      deepEqual([code, trial.failure, problemsOf(summary)[0]], [1, null, 'dropped: idle-timeout']);
    },
  },
  {
    truth: 'haproxy has a tunnel timeout of 2 s',
    needs: 'haproxy',
    async check({ run, server, haproxy }) {
      const { summary } = await run(await haproxy((await server({})).port, { tunnel: '2s' }), IDLE);
      equal(problemsOf(summary)[0], 'dropped: idle-timeout');
    },
  },
  {
    truth: 'The server cuts everyone off once, and lives',
    isQuick: true,
    async check({ run, command }) {
      const { code, trial, summary } = await run(command({ cutsAt: 10 }), IDLE);
      deepEqual([code, trial.failure, problemsOf(summary)], [1, null, ['dropped']]);
    },
  },
  {
    truth: 'The server dies behind nginx',
    needs: 'nginx',
    isQuick: true,
    async check({ run, server, nginx }) {
      const { code, trial } = await run(await nginx([(await server({ diesAt: 10 })).port]), IDLE);
      equal(code, 1);
      ok(trial.errors.some((error) => error.code === 'SERVER_DIED'));
    },
  },
  {
    truth: 'haproxy has a maxconn of 20',
    needs: 'haproxy',
    isQuick: true,
    async check({ run, server, haproxy }) {
      const { port, pid } = await server({});
      const { code, summary, trial } = await run(
        await haproxy(port, { maxconn: 20 }),
        pid,
        '-n 30 --timeout=2s',
      );
      deepEqual([code, trial.clients.joined, problemsOf(summary)], [1, 20, ['timeouts: cap']]);
    },
  },
  {
    truth: 'haproxy has a maxconn of 20, and the trial gives up early',
    needs: 'haproxy',
    async check({ run, server, haproxy }) {
      const { summary } = await run(
        await haproxy((await server({})).port, { maxconn: 20 }),
        '-n 200 --timeout=2s',
      );
      equal(summary.problems[0].cause?.id, 'cap');
    },
  },
  {
    truth: 'A login listener stops calling back above 20 clients',
    isQuick: true,
    async check({ run, command }) {
      const { summary } = await run(command({ silentAbove: 20 }), '-n 30 -c 1 --timeout=500ms');
      deepEqual([problemsOf(summary), summary.next.id], [['timeouts'], 'diagnose']);
    },
  },
  {
    truth: 'nginx does not pass the Upgrade header',
    needs: 'nginx',
    isQuick: true,
    async check({ run, server, nginx }) {
      const url = await nginx([(await server({})).port], { passesUpgrade: false });
      const { trial, summary, report } = await run(url, '-n 10 --transport=upgrade --duration=1s');
      deepEqual(trial.upgrades, { succeeded: 0, failed: 10 });
      deepEqual(problemsOf(summary), ['upgrades']);
      doesNotMatch(report, /over upgrade/);
    },
  },
  {
    truth: 'nginx sends everyone to one of two backends by ip_hash',
    needs: 'nginx',
    isQuick: true,
    async check({ run, server, nginx }) {
      const ports = await Promise.all([freePort(), freePort()]);
      const { pid } = await server({ processes: 2, ports });
      const { summary } = await run(await nginx(ports, { upstream: 'ip_hash;' }), pid, '-n 60');
      ok(problemsOf(summary).includes('one-process'));
    },
  },
  {
    truth: 'A token expires after 12 clients',
    isQuick: true,
    async check({ run, command }) {
      const { summary, trial } = await run(command({ expiresAfter: 12 }), '-n 20 -c 1 --auth=token=abcdefgh');
      deepEqual([problemsOf(summary), summary.next.id], [['refused'], 'diagnose']);
      match(trial.errors[0].message, /jwt expired/);
    },
  },
  {
    truth: 'The server is stopped with SIGSTOP',
    isQuick: true,
    async check({ run, command }) {
      const { code, summary } = await run(
        command({ freezesAt: 10 }),
        '-n 10 --duration=2s --timeout=3s --threshold=server.loopDelay<1s',
      );
      deepEqual([code, summary.thresholds[0].passed], [1, false]);
      equal(summary.problems[0].cause?.id, 'frozen');
    },
  },
  {
    truth: 'A server that nobody measures is stopped with SIGSTOP',
    async check({ run, server }) {
      const { code, summary } = await run(
        (await server({ freezesAt: 10 })).url,
        '-n 10 --duration=2s --timeout=3s',
      );
      equal(code, 1);
      equal(summary.problems[0].cause?.id, 'frozen');
    },
  },
  {
    truth: 'The server stands still for 4.5 s, and then goes on',
    async check({ run, command }) {
      const { code, summary } = await run(command({ blocksAt: 10 }), '-n 10 --duration=7s');
      equal(code, 1);
      equal(summary.problems[0].id, 'frozen');
    },
  },
  {
    truth: '400 avatars flood the server',
    async check({ run }) {
      const { summary, trial } = await run(
        '--scenario=avatars -n 400 --room-size=25 --duration=5s --timeout=10s --workers=1',
      );
      const [{ cause }] = summary.problems;
      if (trial.generator.limited && !cause) return 'cannot tell';
      deepEqual([cause?.id, Math.round(Number(trial.rates.deliveries.asked))], ['cpu', 144_000]);
    },
  },
  {
    truth: "The scenario's own work holds up the generator",
    isQuick: true,
    async check({ run, file }) {
      const spin = `export const defaults = { duration: '2s', 'message-rate': 5 };
        export default ({ pace, time, client }) => pace(async (plannedAt) => {
          for (const end = Date.now() + 70; Date.now() < end;);
          await client.broadcast('x', 1);
          time('turn', performance.now() - plannedAt);
        });`;
      const { summary, trial } = await run(`--scenario=${file('spin.mjs', spin)} -n 4 --workers=1`);
      deepEqual([trial.generator.limited, summary.problems[0].cause?.id], [true, 'tester']);
    },
  },
  {
    truth: "A scenario's own timer is slow",
    isQuick: true,
    async check({ run, file }) {
      const slow = file('slow.mjs', "export default ({ time }) => time('checkout', 8600);");
      const { summary } = await run(`--scenario=${slow} -n 10`);
      deepEqual([summary.problems[0].id, summary.trials[0].latencyMs.checkout?.max], ['slow', 8600]);
    },
  },
  {
    truth: 'The link alone breaks the threshold',
    isQuick: true,
    async check({ run }) {
      const { summary } = await run('capacity --latency=100ms -n 5');
      equal(summary.trials.length <= 2, true);
      deepEqual(problemsOf(summary), ['slow: link']);
    },
  },
  {
    truth: 'A narrow link sets the rate of every channel, and a slow one the set-up',
    async check({ run }) {
      const narrow = await run(
        '--scenario=throughput --channel=tcp,websocket,relay --direction=download -n 1 --bandwidth=1Mbit --duration=3s',
      );
      for (const { throughput, variant } of narrow.summary.trials)
        ok(
          Math.abs(Number(throughput?.bytesPerSecond) / 125e3 - 1) < 0.1,
          `${variant}: ${throughput?.bytesPerSecond}`,
        );
      doesNotMatch(narrow.said, /Fastest/);
      const { trial } = await run('--scenario=echo --channel=tcp -n 1 --latency=50ms --duration=1s');
      ok(Math.abs(Number(trial.latencyMs.roundtrip?.p50) - 105) < 15);
    },
  },
];
