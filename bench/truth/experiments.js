/** Illnesses that share a symptom, which only an experiment or a longer trial tells apart. */
import { deepEqual, ok } from 'node:assert/strict';
import { fileURLToPath } from 'node:url';

const [SERVER, PROTOCOL] = ['rooms.js', 'rooms-protocol.js'].map((name) =>
  fileURLToPath(new URL(name, import.meta.url)),
);
const TALK = '--scenario=broadcast --room-size=5 --duration=3s';
const BURST = '-n 4 -c 8 --hold=1s --threshold=roundtrip.max<125ms';

/**
 * @typedef {object} Truth
 * @property {object} ills
 * @property {string} flags
 * @property {(string | null)[]} causes of all the problems, in order
 * @property {[number, number]} holds the least and the most
 * @property {Record<string, boolean>} [answers] by experiment, whether its answer is yes
 * @property {boolean} [isBlind] the server runs without the agent, as one in another language would
 * @property {boolean} [isQuick]
 */

/** @type {Record<string, Truth>} */
// prettier-ignore
const TRUTHS = {
  'a healthy server is cleared, with no experiment': { ills: {}, flags: `${TALK} -n 20 --max-connections=20 --hold=5s`, causes: [], holds: [20, 20], answers: {}, isQuick: true },
  'a full server has a cap': { ills: { cap: 30 }, flags: '-n 40 -c 1', causes: ['cap'], holds: [30, 30], answers: { 'join-slower': false, 'let-some-leave': true }, isQuick: true },
  'the same refusal for 20 logins a second is a rate limit': { ills: { loginsPerSecond: 20 }, flags: '-n 100 --max-connections=160', causes: ['rate-limit'], holds: [160, 160], answers: { 'join-slower': true } },
  'the same refusal after 30 logins in all is neither': { ills: { loginsInAll: 31 }, flags: '-n 40 -c 1', causes: [null], holds: [27, 30], answers: { 'join-slower': false, 'let-some-leave': false } },
  'a cache that fills once is a warm-up': { ills: { coldMs: 1500 }, flags: `${TALK} -n 10 --max-connections=10`, causes: ['warm-up'], holds: [10, 10], answers: { 'warm-up': true }, isQuick: true },
  'every 40th login is slow at any load': { ills: { everySlowLogin: 40 }, flags: '-n 40 -c 1 --max-connections=160', causes: [], holds: [160, 160] },
  'a pool serves 66 messages a second': { ills: { poolMs: 15 }, flags: `${TALK} --message-rate=1 -n 40 --hold=20s`, causes: ['waiting'], holds: [45, 66], answers: { 'half-rate': true } },
  'a pool is found without the agent': { ills: { poolMs: 15 }, flags: `${TALK} --message-rate=1 -n 40`, causes: ['waiting'], holds: [45, 69], isBlind: true },
  'a blocking call is found without the agent': { ills: { blockMs: 15 }, flags: `${TALK} --message-rate=1 -n 40`, causes: ['blocking'], holds: [30, 66], isBlind: true },
  'a blocking call in a few logins at once is found': { ills: { loginBlockMs: 35 }, flags: BURST, causes: ['blocking'], holds: [1, 3] },
  'a hash in a few logins at once is found': { ills: { hashMs: 35 }, flags: BURST, causes: ['cpu'], holds: [1, 3] },
  'without the agent, a blocking call in a few logins is not taken for a wait': { ills: { loginBlockMs: 35 }, flags: BURST, causes: [null], holds: [1, 3], isBlind: true },
  'a server holds 60 clients for a moment, and 50 for long': { ills: { tiresAbove: 50, tiresAfterMs: 4000 }, flags: '-n 60 --max-connections=60 --hold=7s', causes: [null], holds: [40, 50], isQuick: true },
  'a hash at login and a pool for messages are two answers': { ills: { hashMs: 28, poolMs: 15 }, flags: `${TALK} --message-rate=1 -n 40`, causes: ['waiting', 'cpu'], holds: [45, 69] },
  'a slow hash does not hide a pool': { ills: { hashMs: 150, poolMs: 60 }, flags: `${TALK} --message-rate=1 -n 20`, causes: ['cpu', 'waiting'], holds: [1, 5], answers: { 'traffic-apart': true } },
  'a job takes a third of a core at any load': { ills: { jobMs: 800 }, flags: `${TALK} -n 5`, causes: ['background'], holds: [0, 2], answers: { 'no-clients': true } },
  'work for each receiver is fan-out': { ills: { receiverMs: 0.4 }, flags: '--scenario=broadcast --room-size=20 --duration=3s --message-rate=2 -n 40', causes: ['fan-out'], holds: [15, 62], isBlind: true },
  'work for each message is not': { ills: { workMs: 8 }, flags: '--scenario=broadcast --room-size=20 --duration=3s --message-rate=2 -n 40', causes: ['cpu'], holds: [15, 62], answers: { 'half-room': false, 'idle-crowd': false }, isBlind: true },
  'a scan of everyone online is told from both': { ills: { scanMs: 0.15 }, flags: `${TALK} --message-rate=2 -n 40`, causes: ['cpu'], holds: [25, 57], answers: { 'half-room': false, 'idle-crowd': true } },
  'a history that is never trimmed does not hold': { ills: { keptBytes: 80_000 }, flags: `${TALK} --message-rate=1 -n 30 --max-connections=30 --hold=20s`, causes: ['leak'], holds: [1, 22] },
  'leaving is judged too': { ills: { leaveMs: 40 }, flags: '-n 40 --max-connections=40 --hold=1s', causes: ['cpu'], holds: [40, 40] },
};

/** @type {import('./lab.js').Case[]} */
export const cases = Object.entries(TRUTHS).map(
  ([truth, { ills, flags, causes, holds, answers, isBlind, isQuick }]) => ({
    truth,
    isQuick,
    async check({ run }) {
      const command = `--server-cmd=${isBlind ? 'NODE_OPTIONS= ' : ''}node ${SERVER} '${JSON.stringify(ills)}'`;
      const { summary, said } = await run('diagnose', command, `--protocol=${PROTOCOL} ${flags}`);
      const found = summary.problems.map(({ cause }) => cause?.id ?? null);
      if (found.some((id) => id === 'crowded' || id === 'tester')) return 'cannot tell';
      const clients = Number(summary.capacity?.clients);
      const story = `${said}\n${JSON.stringify(summary.experiments)}`;
      deepEqual(found, causes, `${found}\n${story}`);
      ok(clients >= holds[0] && clients <= holds[1], story);
      for (const [id, isYes] of Object.entries(answers ?? {}))
        ok(summary.experiments.find((each) => each.id === id)?.isYes === isYes, story);
      ok(causes.length > 0 || summary.experiments.length === 0, story);
    },
  }),
);
