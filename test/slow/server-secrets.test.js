import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import {
  ROOT,
  RUN,
  background,
  between,
  cli,
  everyOutput,
  freePort,
  launch,
  listen,
  ownServer,
  read,
  study,
  tempFile,
  tempPath,
  until,
} from '../support/harness.js';

const SERVER = join(ROOT, 'test/support/telling-server.cjs');
const env = { DATABASE_URL: 'postgres://app:in-the-url@db/app', TURN_SHARED: 'inherited+9/value' };
const commandFor = (fault) =>
  `MYSQL_PWD=assigned-in-front STRIPE_SK='quoted in front' node ${SERVER} ${fault} --db-pass given-as-flag`;
const LEAK = /in-the-url|inherited\\*\+|assigned-|quoted in|given-as-|from-a-config-file/;
const leakIn = ({ out, stdout, stderr }) => LEAK.exec(everyOutput(out) + stdout + stderr)?.[0];

test("a server's last words, its log and its command hold none of its secrets", async () => {
  const result = await cli([`--server-cmd=${commandFor('die')}`, '-n', '1'], { env });
  assert.equal(result.code, 1);
  assert.equal(leakIn(result), undefined);
  assert.match(result.trial.failure, /cannot connect: postgres:\/\/\*\*\*@db/);
  assert.match(read(result.out, 'logs/server-1.log'), /^first: postgres:\/\/\*\*\*@db\/app \*\*\* /);
  const { flags } = JSON.parse(read(result.out, 'record.ndjson').split('\n')[0]);
  assert.ok(flags.includes(`--server-cmd=MYSQL_PWD=*** STRIPE_SK=*** node ${SERVER} die --db-pass ***`));
});

test('a secret in a regular expression is in no profile', async () => {
  const result = await cli([`--server-cmd=${commandFor('match')}`, '-n', '3', '--profile'], { env });
  assert.equal(leakIn(result), undefined);
  for (const file of ['record.ndjson', 'profiles/trial-1.cpuprofile'])
    assert.ok(read(result.out, file).includes('RegExp: ^(a|b|c)****$'), file);
});

test("a monitor blanks its server's secrets, which the tester cannot know", async (t) => {
  const [port, metricsPort] = [await freePort(), await freePort()];
  const words = [RUN, 'monitor', `--port=${metricsPort}`, '--', process.execPath, SERVER, 'match'];
  await background(t, [process.execPath, ...words], /first: /, { env: { ...env, PORT: port } });
  await until(() => fetch(`http://127.0.0.1:${port}`).catch(() => false));
  const addresses = [`--url=127.0.0.1:${port}`, `--metrics-url=127.0.0.1:${metricsPort}/metrics`];
  const result = await cli([...addresses, '-n', '3', '--profile']);
  assert.equal(leakIn(result), undefined);
  assert.match(read(result.out, 'profiles/trial-1.cpuprofile'), /RegExp: /);
});

test('a run that is killed leaves no secret behind', async () => {
  const out = tempPath();
  const flags = ['-n', '5', '--scenario=echo', '--duration=60s', `--out=${out}`];
  const { child, done } = launch([`--server-cmd=${commandFor('admit')}`, ...flags], { env });
  await until(
    () => existsSync(join(out, 'record.ndjson')) && /"connection"/.test(read(out, 'record.ndjson')),
  );
  child.kill('SIGKILL');
  assert.equal(leakIn({ out, ...(await done) }), undefined);
});

test('of a long log, the start and the end are kept', async () => {
  const result = await cli([`--server-cmd=${commandFor('chat')}`, '-n', '2'], { env });
  assert.equal(leakIn(result), undefined);
  const log = read(result.out, 'logs/server-1.log');
  between(log.length, 400_000, 1_000_000);
  assert.match(log, /^first: [^]*\nlast: [^x]{0,1000}$/);
});

test("a file of the user's that a run would write is never replaced", async () => {
  const { out } = await study({ serverCmd: commandFor('match'), n: 1, profile: true });
  const files = readdirSync(out, { recursive: true }).filter((name) => statSync(join(out, name)).isFile());
  const folderWith = (name) => {
    const folder = tempPath();
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), 'mine');
    return folder;
  };
  for (const name of [...files, 'charts/cpu.png', 'charts', 'logs']) {
    const folder = folderWith(name);
    await assert.rejects(study({ n: 1, out: folder }), { name: 'UsageError' }, name);
    assert.equal(read(folder, name), 'mine');
  }
  for (const words of [
    ['report', out],
    ['compare', out, out],
  ]) {
    const folder = folderWith('report.md');
    const { code } = await launch([...words, `--out=${folder}`]).done;
    assert.deepEqual([code, readdirSync(folder), read(folder, 'report.md')], [2, ['report.md'], 'mine']);
  }
  assert.equal((await launch(['report', out]).done).code, 0);
  await study({ n: 1, out: folderWith('logs/nginx.log') });
});

test('a password that a scenario sends is blanked, wherever in the request it is', async (t) => {
  const errorText = 'got in-the-query, in-a-raw-form, in-raw-json and deep-in-json';
  const { url } = await ownServer(t, { refusal: { errorCode: 'LOGIN_BAD_AUTH', errorText } });
  const login = await listen(
    t,
    createServer((_, response) => response.end()),
  );
  const scenario = tempFile(
    'login.mjs',
    `export async function beforeConnect({ request }) {
      await request('${login}/?token=in-the-query', { body: 'password=in-a-raw-form' });
      await request('${login}', { body: '{"password":"in-raw-json"}' });
      await request('${login}', { json: { user: { password: 'deep-in-json' } } });
    }`,
  );
  const { out } = await study({ url, scenario, n: 1 });
  assert.match(read(out, 'record.ndjson'), /got \*\*\*, \*\*\*, \*\*\* and \*\*\*/);
});
