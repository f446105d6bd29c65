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

const planOf = (text) => buildPlan('run', { plan: tempFile('plan.yaml', text) });

test('what YAML would change or refuse is named by its line, and never shown', async () => {
  const values = [
    ...[
      '*Sup3r',
      '>Sup3r',
      '|Sup3r',
      '!Sup3r x',
      '&Sup3r x',
      '@Sup3r',
      '%Sup3r',
      '`Sup3r',
      '#Sup3r',
      'a #Sup3r',
    ],
    ...['Sup3r: x', '"Sup3r\\q"', '"Sup3r" x', '{Sup3r}', '!!Sup3r x', '- Sup3r', 'null', '~', ''],
  ];
  for (const value of values) {
    await assert.rejects(planOf(`n: 2\ncredential:\n  token: ${value}\nc: 1\n`), ({ name, message }) => {
      assert.match(message, /plan\.yaml, line 3\b.*single quotes/, value);
      assert.doesNotMatch(message, /Sup3r/);
      return name === 'UsageError';
    });
    const { endpoint } = await planOf(`credential:\n  token: '${value}x'\n`);
    assert.equal(endpoint.credential.token, `${value}x`);
  }
  process.env.PLAN_TEST_WRONG = 'Sup3r';
  for (const [text, message] of [
    ['c: 1\nn: 1,200', /line 2: this could be one number or a list/],
    ['// staging\n{"n": 2}', /starts with \/\/; remove that line/],
    ['loss: 0,5%', /line 1: this could be/],
    ['metrics-token: [Sup3r]', /line 1: YAML takes this for a list/],
    ['n: 1\nn: 2', /line 2 .*twice/],
    ['\nn: ${PLAN_TEST_WRONG}', /line 2: n: expected .*, not "\$\{PLAN_TEST_WRONG\}"/],
  ])
    await assert.rejects(planOf(text), { name: 'UsageError', message });
});

test("a plan's lists, aliases, nulls and blocks mean what they say", async () => {
  const { variants, settings, endpoint } = await planOf(
    "n: &counts [1,200]\nc: *counts\nrate: null\nroom: 'null'\nauth:\n  key: |\n    abc\nquery:\n  key: def # a note\n",
  );
  assert.deepEqual(
    [
      variants.map(({ connections }) => connections),
      variants[0].rate,
      settings.room,
      endpoint.auth,
      endpoint.query,
    ],
    [[1, 1, 200, 200], null, 'null', { key: 'abc' }, { key: 'def' }],
  );
});

test('no row of a users file is swallowed, and nothing else becomes a user', () => {
  const head = 'username,credential.token\n';
  for (const [text, message] of [
    [`${head}ann,"Sup3r\nbob,x"\ncy,y`, /line 2: a quote there runs on/],
    ['credential.token\nx\n"Sup3r\ny"', /line 3: a quote there runs on/],
    [`${head}ann,x\n# Sup3r, for staging\n`, /line 3 looks like a note/],
    ['username\nann\n#Sup3r', /line 3 looks like a note/],
    [`${head}ann,1.23457E+15`, /line 2: a spreadsheet has changed column 2/],
  ]) {
    assert.throws(() => identitiesIn(text), { name: 'UsageError', message });
    assert.throws(
      () => identitiesIn(text),
      ({ message }) => !message.includes('Sup3r'),
    );
  }
  for (const text of [
    '| username | credential.token |\n|:---|---:|\n| ann | x |\n',
    '| username | credential.token |\n|-|-|\n| ann | x |\n',
    `# username, then credential.token\n${head}--------\nann,x`,
  ])
    assert.deepEqual(identitiesIn(text), [{ username: 'ann', credential: { token: 'x' } }]);
  assert.deepEqual(identitiesIn(`${head}"#1","a\nb"`), [{ username: '#1', credential: { token: 'a\nb' } }]);
});

test('a plan may write a number with an exponent, as JSON does', async () => {
  const { variants } = await planOf('{"n": 1.2E+3, "rate": 5e-01, "loss": 1e-05, "latency": "1e1ms"}');
  const { connections, rate, loss, latencyMs } = variants[0];
  assert.deepEqual([connections, rate, loss, latencyMs], [1200, 0.5, 0.00001, 10]);
  await assert.rejects(planOf('n: 1.25e1'), /expected a whole number/);
});

test('what a paste leaves in a file is skipped, or named with its remedy', async () => {
  assert.deepEqual(identitiesIn('```csv\nusername\nann\n```\n'), [{ username: 'ann' }]);
  assert.throws(() => identitiesIn('header.X Team\nred'), /column "header.X Team" names no valid header/);
  for (const [text, message] of [
    ['c: 2\nroom:\u00a0lobby\nn: 3', /line 2 has a no-break space/],
    ['url: a.test\ncredential:\n\u00a0\u00a0token: x', /line 3 has a no-break space/],
    ['url: a.test\nheader: Zoë', /in ASCII$/],
    ['remarks: x', /remarks is not an option; "signalbench run --help" lists them$/],
  ])
    await assert.rejects(planOf(text), { message });
  const { endpoint } = await planOf('url: a.test\nquery:\n  note: a:\u00a0b');
  assert.equal(endpoint.query.note, 'a:\u00a0b');
});
