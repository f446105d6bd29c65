/** What became of the messages, and whether the run passes. */
import { deepEqual, equal, ok } from 'node:assert/strict';
import { problemsOf } from './lab.js';

/** 10 clients, 9 receivers for each message, and 900 deliveries in all. */
const TALK = '--scenario=broadcast -n 10 --message-rate=5 --duration=2s';
const CHAT = `export const defaults = { duration: '2s', 'message-rate': 5 };
export const login = ({ client }) => client.request('enter');
export default async ({ client, members, pace, stamp, received }) => {
  client.socket.on('said', received);
  await pace((plannedAt) => client.socket.emit('say', stamp(plannedAt, members.length - 1)));
};`;

/** @type {(result: Awaited<ReturnType<import('./lab.js').Lab['run']>>) => unknown[]} */
const outcomes = ({ code, trial: { messages } }) => [
  code,
  messages?.delivered,
  messages?.lost,
  messages?.queued,
];

/** @type {import('./lab.js').Case[]} */
export const cases = [
  {
    truth: 'A healthy server delivers everything',
    isQuick: true,
    async check({ run, command }) {
      const result = await run(command({}), TALK);
      deepEqual([...outcomes(result), result.summary.verdict.passed], [0, 900, 0, 0, true]);
      deepEqual(problemsOf(result.summary), []);
    },
  },
  {
    truth: 'Every eleventh delivery is dropped',
    isQuick: true,
    async check({ run, command }) {
      // Every tenth would always hit the same pairs, as if they had no way to each other.
      const result = await run(command({ dropEvery: 11 }), TALK, '--timeout=3s');
      deepEqual([...outcomes(result), result.summary.verdict.passed], [1, 819, 81, 0, false]);
      deepEqual(problemsOf(result.summary), ['lost: dropping']);
    },
  },
  {
    truth: 'A tenth is dropped, and the user allows a fifth',
    isQuick: true,
    async check({ run, command }) {
      const result = await run(command({ dropEvery: 10 }), TALK, '--timeout=2s --threshold=lossRate<20%');
      equal(result.code, 0);
      deepEqual(
        result.summary.problems.map(({ id, severity }) => [id, severity]),
        [['lost', 'warning']],
      );
    },
  },
  {
    truth: 'Every tenth delivery is 8 s late',
    isQuick: true,
    async check({ run, command }) {
      const result = await run(command({ lateEvery: 10, lateMs: 8000 }), TALK, '--threshold=delivery.max<1s');
      deepEqual(outcomes(result), [99, 900, 0, 0]);
      ok(Number(result.trial.messages?.late) >= 90 && Number(result.trial.latencyMs.delivery?.max) >= 8000);
    },
  },
  {
    truth: 'A plain Socket.IO server delivers everything 3 s late',
    isQuick: true,
    async check({ run, command, file }) {
      const result = await run(command({ chatLateMs: 3000 }), `--scenario=${file('chat.mjs', CHAT)} -n 10`);
      deepEqual(outcomes(result), [0, 900, 0, 0]);
      equal(result.summary.problems[0].id, 'slow');
    },
  },
  {
    truth: 'Deliveries are still coming when the wait ends',
    async check({ run, command }) {
      const result = await run(
        command({ lateEvery: 1, lateMs: 7000 }),
        '--scenario=broadcast -n 5 --message-rate=5 --duration=6s --timeout=3s',
      );
      deepEqual([result.code, result.trial.messages?.lost], [1, 0]);
      equal(result.summary.problems[0].id, 'queued');
    },
  },
  {
    truth: 'A tenth is dropped, and another tenth repeated seconds later',
    isQuick: true,
    async check({ run, command }) {
      const faults = { dropEvery: 10, repeatEvery: 10, lateMs: 1000 };
      const { trial, code } = await run(
        command(faults),
        '--scenario=broadcast -n 3 --message-rate=50 --duration=2s --timeout=4s',
      );
      deepEqual([code, trial.messages?.lossRate, trial.messages?.duplicated], [1, 0.1, 60]);
    },
  },
  {
    truth: 'The server moves the eleventh client and those after it to another room',
    isQuick: true,
    async check({ run, command }) {
      const result = await run(
        command({ movesAbove: 10 }),
        '--scenario=avatars -n 14 -c 1 --message-rate=3 --duration=1s',
      );
      // 306 poses, and 90 entities among the ten who were told who is in their room.
      deepEqual([...outcomes(result), result.trial.messages?.expected], [0, 396, 0, 0, 396]);
    },
  },
  {
    truth: 'The server sends no room updates',
    isQuick: true,
    async check({ run, command }) {
      const { code, summary, trial } = await run(command({ hidesUpdates: true }), '-n 20 -c 1 --timeout=2s');
      deepEqual([code, problemsOf(summary), trial.rosters?.wrong], [1, ['rosters'], 19]);
    },
  },
  {
    truth: 'Rosters are stale because the user asked for silent',
    isQuick: true,
    async check({ run }) {
      const { code, summary } = await run(
        '--tweak=silent --scenario=presence -n 10 --duration=1s --message-rate=2',
      );
      equal(code, 0);
      ok(problemsOf(summary).includes('rosters'));
    },
  },
  {
    truth: 'The original easyrtc is healthy with ten logins in flight',
    isQuick: true,
    async check({ run }) {
      equal((await run('--server=easyrtc -n 100 -c 10')).code, 0);
    },
  },
  {
    truth: 'Two cluster workers share one port',
    isQuick: true,
    async check({ run, server }) {
      const { code, summary } = await run((await server({ processes: 2 })).url, TALK, '--timeout=2s');
      equal(code, 1);
      equal(problemsOf(summary)[0], 'lost: split');
    },
  },
  {
    truth: 'Two cluster workers share one port, on a plain Socket.IO server',
    async check({ run, server, file }) {
      const { code, summary } = await run(
        (await server({ processes: 2 })).url,
        `--scenario=${file('chat.mjs', CHAT)} -n 10 --timeout=2s`,
      );
      equal(code, 1);
      equal(problemsOf(summary)[0], 'lost: split');
    },
  },
];
