/** Who is at fault: the server, a proxy, the link or the tester. */
import { deepEqual, doesNotMatch, equal, match, ok } from 'node:assert/strict';
import { freePort } from '../../lib/target/command.js';

const IDLE = '-n 10 --duration=6s';

/** @type {import('./lab.js').Case[]} */
export const cases = [
  {
    truth: 'A healthy server stands behind nginx',
    needs: 'nginx',
    isQuick: true,
    async check({ run, server, nginx }) {
      const { port, pid } = await server({});
      const { code, trial, said } = await run(
        await nginx([port]),
        pid,
        '-n 20 --transport=upgrade --duration=1s',
      );
      deepEqual([code, trial.upgrades], [0, { succeeded: 20, failed: 0 }]);
      doesNotMatch(said, /proxy|Upgrade|one process/i);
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
      deepEqual([code, trial.failure, trial.errors[0].side], [1, null, 'proxy']);
      match(summary.findings[0], /after 3(\.\d)? s of silence.*idle timeout.*proxy_read_timeout/);
    },
  },
  {
    truth: 'haproxy has a tunnel timeout of 2 s',
    needs: 'haproxy',
    async check({ run, server, haproxy }) {
      const { summary } = await run(await haproxy((await server({})).port, { tunnel: '2s' }), IDLE);
      match(summary.findings[0], /idle timeout.*timeout tunnel/);
    },
  },
  {
    truth: 'The server cuts everyone off once, and lives',
    isQuick: true,
    async check({ run, command }) {
      const { code, trial, said } = await run(command({ cutsAt: 10 }), IDLE);
      deepEqual([code, trial.failure], [1, null]);
      doesNotMatch(said, /idle timeout/);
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
      const { code, summary, said } = await run(
        await haproxy(port, { maxconn: 20 }),
        pid,
        '-n 30 --timeout=2s',
      );
      equal(code, 1);
      match(summary.findings[0], /Exactly 20 clients.*connection cap.*maxconn.*worker_connections/);
      doesNotMatch(said, /overloaded/);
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
      match(summary.findings[0], /connection cap/);
    },
  },
  {
    truth: 'A login listener stops calling back above 20 clients',
    isQuick: true,
    async check({ run, command }) {
      const { summary } = await run(command({ silentAbove: 20 }), '-n 30 -c 1 --timeout=500ms');
      match(summary.findings[0], /not short of CPU/);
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
      match(summary.findings[0], /Upgrade header/);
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
      const { said } = await run(await nginx(ports, { upstream: 'ip_hash;' }), pid, '-n 60');
      match(said, /One process did all the work.*--local-address/);
    },
  },
  {
    truth: 'A token expires after 12 clients',
    isQuick: true,
    async check({ run, command }) {
      const { summary } = await run(command({ expiresAfter: 12 }), '-n 20 -c 1 --auth=token=abcdefgh');
      match(summary.findings[0], /jwt expired.*same credentials worked until then/);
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
      match(summary.findings[0], /stopped answering/);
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
      match(summary.findings[0], /stopped answering/);
    },
  },
  {
    truth: 'The server stands still for 4.5 s, and then goes on',
    async check({ run, command }) {
      const { code, summary } = await run(command({ blocksAt: 10 }), '-n 10 --duration=7s');
      equal(code, 1);
      match(summary.findings[0], /stopped answering for 4/);
    },
  },
  {
    truth: '400 avatars flood the server',
    async check({ run }) {
      const { said, trial } = await run(
        '--scenario=avatars -n 400 --room-size=25 --duration=5s --timeout=10s --workers=1',
      );
      if (trial.generator.limited && /at its limit too/.test(said)) return 'cannot tell';
      match(
        said,
        /144,000 deliveries a second were asked for, and [\d,]+ achieved\. The server gave out.*relayed messages/,
      );
      doesNotMatch(said, /generator gave out|--workers|coalesce/);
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
      const { said, trial } = await run(`--scenario=${file('spin.mjs', spin)} -n 4 --workers=1`);
      equal(trial.generator.limited, true);
      doesNotMatch(said, /server gave out/);
    },
  },
  {
    truth: "A scenario's own timer is slow",
    isQuick: true,
    async check({ run, file }) {
      const slow = file('slow.mjs', "export default ({ time }) => time('checkout', 8600);");
      const { summary } = await run(`--scenario=${slow} -n 10`);
      match(summary.findings[0], /checkout is slow, with a p95 of 8,600 ms/);
    },
  },
  {
    truth: 'The link alone breaks the threshold',
    isQuick: true,
    async check({ run }) {
      const { summary } = await run('capacity --latency=100ms -n 5');
      equal(summary.trials.length <= 2, true);
      match(summary.findings[0], /link that was asked for takes 800 ms/);
      doesNotMatch(summary.findings[0], /server broke/);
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
