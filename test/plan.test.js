import assert from 'node:assert/strict';
import { isIPv4 } from 'node:net';
import { test } from 'node:test';
import fc from 'fast-check';
import { UsageError } from '../lib/base/errors.js';
import { seededRandom } from '../lib/base/random.js';
import { PARAM_KEYS, labelOf } from '../lib/plan/labels.js';
import { observersOf, shardOf, timetable } from '../lib/plan/layout.js';
import { buildPlan } from '../lib/plan/plan.js';
import { comparedFlags } from '../lib/plan/stored-flags.js';
import { parseThreshold } from '../lib/plan/thresholds.js';
import { expandTweaks } from '../lib/plan/tweak-specs.js';
import * as values from '../lib/plan/values.js';
import { chooseLocalAddresses } from '../lib/run/limits.js';
import { between, tempFile } from './support/harness.js';

const declared = { timers: [], counters: ['calls'] };

test('values are read as people type them', () => {
  const cases = [
    [values.parseDuration, { '250ms': 250, '1.5 s': 1500, '2M': 120_000, 0: 0 }],
    [values.parseSize, { '10B': 10, '64KiB': 65_536, '1mb': 1e6 }],
    [values.parseShare, { '1%': 0.01, 0.05: 0.05 }],
    [values.parseBandwidth, { '8Mbit': 1e6, '8mbps': 1e6, '1MB/s': 1e6, '1KiB': 1024 }],
    [values.parsePayload, { '1B..2KB': [1, 2000] }],
    [values.splitList, { '[1, 5,10]': ['1', '5', '10'] }],
    [
      values.parseUrl,
      {
        'localhost:8080': 'http://localhost:8080/',
        'WSS://a.test/x': 'https://a.test/x',
        'a.test:443': 'https://a.test/',
        '[::1]:80': 'http://[::1]/',
        ':9': 'http://127.0.0.1:9/',
      },
    ],
  ];
  for (const [parse, examples] of cases)
    for (const [text, value] of Object.entries(examples)) assert.deepEqual(parse(text), value, text);
  for (const [parse, text] of [
    [values.parseDuration, '30'],
    [values.parseShare, '1'],
    [values.parseBandwidth, '10mb'],
    [values.splitList, '1,000'],
    [values.parseHeader, 'a: b\r\nc: d'],
  ]) {
    assert.throws(() => parse(text), UsageError, text);
  }
});

test('any text is either parsed or refused with a message', () => {
  const pieces = fc.constantFrom(
    ...'0159.,:=+[]<>%- /'.split(''),
    'ms',
    'MB',
    'rooms',
    'size',
    'constructor',
    '__proto__',
    'roundtrip',
    'p(',
    ')',
  );
  const parsers = [
    ...Object.entries(values)
      .filter(([name]) => /^(parse|split)/.test(name))
      .map(([, parse]) => parse),
    (text) => parseThreshold(text, declared),
    (text) => parseThreshold(`roundtrip.p95<${text}`, declared),
    (text) => parseThreshold(`errorRate<${text}`, declared),
    (text) => expandTweaks(values.splitList(text)),
  ];
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (text) => {
      for (const parse of parsers) {
        try {
          JSON.stringify(parse(text), (_, value) => (assert.ok(!Number.isNaN(value), text), value));
        } catch (error) {
          assert.ok(error instanceof UsageError, error);
        }
      }
    }),
    { numRuns: 1000 },
  );
});

test('thresholds take units and k6 spellings', () => {
  const read = (text) => {
    const { timer, statistic, path, limit } = parseThreshold(text, declared);
    return [path?.join('.') ?? `${timer}.${statistic}`, limit];
  };
  assert.deepEqual(
    [
      'roundtrip.p(99.9) < 1s',
      'auth.avg<=20',
      'errorRate<1%',
      'server.cpu<80%',
      'server.memory<1GB',
      'calls.rate>5',
    ].map(read),
    [
      ['roundtrip.p99.9', 1000],
      ['auth.mean', 20],
      ['errorRate', 0.01],
      ['server.cpuPercent.mean', 80],
      ['server.peakRssBytes', 1e9],
      ['counters.calls.perSecond', 5],
    ],
  );
});

test("a tweak's parameters sweep", () => {
  const labels = ['stock', 'rooms:size=5', 'rooms:size=10', 'dedupe+coalesce:window=1s'];
  for (const sizes of ['5,10', '[5,10]'])
    assert.deepEqual(
      expandTweaks(values.splitList(`stock,rooms:size=${sizes},dedupe+coalesce:window=1s`)),
      labels,
    );
});

test('combinations that cannot work are refused with the reason', async () => {
  const cases = [
    [{ rate: 5, c: 5 }, /replaces -c/],
    [{ url: 'a.test', tweak: 'dedupe' }, /--tweak is for the bundled server/],
    [{ tweak: 'broadcast+coalesce' }, /broadcast and coalesce both replace/],
    [{ tweak: 'rooms:sise=3' }, /no parameter "sise"; it takes size/],
    [{ payload: '1KB' }, /join scenario does not use --payload/],
    [{ scenario: 'echo', channel: 'tcp', tweak: 'dedupe' }, /tcp channel does not use/],
    [{ scenario: 'brodcast' }, /did you mean broadcast/],
    [{ redis: 'a.test' }, /needs --workers/],
    [{ url: 'http://bob:hunter?2@a.test' }, /^(?!.*hunter).*--url: expected/],
    [{ credential: 'aHVudGVyMg==' }, /^(?!.*aHVud).*expected KEY=VALUE/],
    [{ tweak: tempFile('bad.mjs', '\nlet let;') }, /SyntaxError.*bad\.mjs:2/],
    [
      { n: [...Array(40).keys()].map((n) => n + 1), c: [...Array(40).keys()].map((n) => n + 1) },
      /1600 combinations/,
    ],
    [{ header: 'Bearer hunter2' }, /^(?!.*hunter2).*--header: expected/],
  ];
  for (const [options, message] of cases)
    await assert.rejects(buildPlan('run', options), { name: 'UsageError', message });
});

test('rooms stay on one shard when there are enough, and the first and last client observe', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 500 }),
      fc.integer({ min: 1, max: 20 }),
      fc.integer({ min: 1, max: 8 }),
      (connections, roomSize, shards) => {
        for (let index = 0; index < connections; index++) {
          const shard = shardOf(index, { connections, roomSize }, shards);
          between(shard, 0, shards - 1);
          if (connections >= roomSize * shards)
            assert.equal(shard, shardOf(index - (index % roomSize), { connections, roomSize }, shards));
        }
        const observers = observersOf(connections);
        assert.deepEqual(
          [observers.has(0), observers.has(connections - 1), observers.size],
          [true, true, Math.min(32, connections)],
        );
      },
    ),
  );
});

test('timetables run forward at the rate asked', () => {
  fc.assert(
    fc.property(
      fc.constantFrom('steady', 'ramp', 'poisson'),
      fc.integer({ min: 1, max: 1000 }),
      fc.nat(),
      (arrival, rate, seed) => {
        const steadyMs = (2000 * 1000) / rate;
        const times = timetable({ arrival, rate, rampMs: 2 * steadyMs, random: seededRandom(seed, 0) });
        const planned = Array.from({ length: 2001 }, () => times.next().value);
        assert.ok(planned.every((ms, at) => ms >= (planned[at - 1] ?? 0)));
        const leeway = arrival === 'poisson' ? 0.1 : 1e-9;
        between(planned[2000] / (arrival === 'ramp' ? 2 * steadyMs : steadyMs), 1 - leeway, 1 + leeway);
      },
    ),
  );
});

test('under a ramp the rate grows in a straight line, and then holds', () => {
  const times = timetable({ arrival: 'ramp', rate: 100, rampMs: 4000, random: Math.random });
  const perSecond = Array(6).fill(0);
  for (let ms; (ms = times.next().value) < 6000;) perSecond[Math.floor(ms / 1000)]++;
  assert.deepEqual(perSecond, [13, 37, 63, 87, 100, 100]);
});

test('labels, stored flags, secrets and what compare mentions follow from the options', async () => {
  const { variants, flags, scrub } = await buildPlan('run', {
    scenario: 'broadcast',
    payload: '1B..2KB',
    bandwidth: '2Mbit',
    room: 'lobby',
    serverCmd: 'DB=pg://ann:first-word@db API_KEY="second word" node server.js',
    metricsUrl: '127.0.0.1:9/metrics?key=third-word',
    json: true,
    seed: 3,
  });
  assert.deepEqual(Object.keys(variants[0]).sort(), PARAM_KEYS.toSorted());
  assert.match(labelOf(variants[0], PARAM_KEYS), /c=5 bandwidth=2 Mbit .*payload=1 B..2000 B .*n=100$/);
  assert.deepEqual(flags.slice(2), [
    '--room=lobby',
    '--server-cmd=DB=pg://***@db API_KEY=*** node server.js',
    '--metrics-url=127.0.0.1:9/metrics?key=***',
    '--bandwidth=2Mbit',
    '--seed=3',
  ]);
  assert.deepEqual(comparedFlags([...flags, '--profile', '--from-a-later-release']), [
    '--room=lobby',
    '--profile',
  ]);
  assert.equal(scrub('first-word, second word, third-word'), '***, ***, ***');
});

test(
  'a crowd on loopback gets a source address for every 3,000 connections, unless the user gave some',
  { skip: process.platform !== 'linux' && 'only Linux answers on the whole loopback range' },
  () => {
    const choose = (connections, { origin = 'http://127.0.0.1:1', localAddresses = [] } = {}) =>
      chooseLocalAddresses(
        { endpoint: { origin }, settings: { localAddresses } },
        { connections, transport: 'websocket', channel: null },
      );
    assert.deepEqual(choose(10_000), []);
    assert.deepEqual(choose(10_001), ['127.0.0.1', '127.0.0.2', '127.0.0.3', '127.0.0.4']);
    const most = choose(1_000_000);
    assert.equal(new Set(most).size, 334);
    assert.ok(most.every((address) => isIPv4(address) && address.startsWith('127.')));
    assert.deepEqual(choose(50_000, { origin: 'http://192.0.2.1' }), []);
    assert.deepEqual(choose(50_000, { localAddresses: ['127.0.0.9'] }), ['127.0.0.9']);
  },
);
