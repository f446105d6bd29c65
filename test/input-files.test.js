import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { test } from 'node:test';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { readIdentities } from '../lib/plan/identities.js';
import { buildPlan } from '../lib/plan/plan.js';
import { tempFile } from './support/harness.js';
const identitiesIn = (text) => readIdentities(tempFile('users.csv', text), () => {});

test('a plan file is read as people save it, flags win, and its secrets are not stored', async () => {
  process.env.PLAN_TEST_TOKEN = 'hunter2';
  const users = basename(tempFile('users.csv', `username\n${'u\n'.repeat(9)}`));
  const yaml = `\ufeff# a study\r\nNo_Of_Connection: [3, 9]\r\n\r\nc: 2\r\nroom: 007\r\nurl: a.test\r\nusers: ${users}\r\nheader:\r\n  Authorization: Bearer \${PLAN_TEST_TOKEN}\r\n`;
  const json = JSON.stringify(
    {
      n: '3,9',
      concurrency: 2,
      room: '007',
      url: 'a.test',
      users,
      headers: ['Authorization: Bearer ${PLAN_TEST_TOKEN}'],
    },
    null,
    '\t',
  );
  for (const text of [yaml, json]) {
    const plan = await buildPlan('run', { plan: tempFile('plan', text), rate: 4 });
    assert.deepEqual(
      plan.variants.map(({ connections, concurrency, rate }) => [connections, concurrency, rate]),
      [
        [3, null, 4],
        [9, null, 4],
      ],
    );
    assert.deepEqual(
      [plan.settings.room, plan.endpoint.headers, plan.identities.length],
      ['007', { authorization: 'Bearer hunter2' }, 9],
    );
    assert.doesNotMatch(plan.flags.join(), /hunter2/);
  }
  const faults = [
    ['romm-size: 3', /romm-size is not an option; did you mean room-size/],
    ['n: ${UNSET_NAME}', /needs the environment variable UNSET_NAME/],
    ['n: [1', /not valid YAML/],
    ['', /holds no options/],
    ['url:', /url needs a value/],
  ];
  for (const [text, message] of faults)
    await assert.rejects(buildPlan('run', { plan: tempFile('plan', text) }), { message });
});

test('a users file gives the same identities however a spreadsheet saves it', () => {
  const cell = fc
    .string({ unit: fc.constantFrom(...'a07,;"é=\t|'.split('')), minLength: 1 })
    .filter((text) => text === text.trim());
  const style = fc.record({
    delimiter: fc.constantFrom(',', ';', '\t'),
    record_delimiter: fc.constantFrom('\n', '\r\n'),
    quoted: fc.boolean(),
    bom: fc.boolean(),
    above: fc.constantFrom([], [['Load test users'], ['', '']]),
    head: fc.constantFrom(
      ['username', 'credential.token'],
      ['USERNAME', 'CREDENTIAL.TOKEN'],
      [' Username', 'Credential.Token ', ''],
    ),
  });
  fc.assert(
    fc.property(
      fc.array(fc.tuple(cell, cell), { minLength: 1 }),
      style,
      (rows, { above, head, ...options }) => {
        const text = stringify([...above, head, ...rows.flatMap((row) => [row, ['', '']])], options);
        assert.deepEqual(
          identitiesIn(text),
          rows.map(([username, token]) => ({ username, credential: { token } })),
        );
      },
    ),
  );
});

test('an ambiguous users file is refused with its cause', () => {
  const cases = [
    ['ann,secret\n', /no header row/],
    ['username,credental.token\nann,x', /did you mean credential/],
    ['username,credential.token\nann,x\nbob,x,y', /line 3 has more cells/],
    ['username,credential.token\nann,"x', /quote/],
    ['username,credential.token\nann,x\nExported on Monday', /line 3 has no ","/],
    [Buffer.from('\ufeffusername\nann', 'utf16le'), /save it as UTF-8/],
  ];
  for (const [text, message] of cases)
    assert.throws(() => identitiesIn(text), { name: 'UsageError', message });
});
