import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { readCommand, secretsInVariables, secretsOfCommand } from '../lib/plan/command-secrets.js';
import { tempPath } from './support/harness.js';

test('a command that holds nothing secret is shown as it was typed', () => {
  for (const command of [
    'npm start',
    'cd ../app && NODE_ENV=production LOG_LEVEL=debug USE_AUTH=true FIX=1 npm run --silent start:prod',
    'node --max-old-space-size=512 -r ts-node/register --env-file=.env src/main.ts --port $PORT --workers 4',
    'NODE_OPTIONS="--enable-source-maps --max-old-space-size=512" TOKEN_TTL=3600 node --inspect server.js',
    'docker run --rm -p 8080:8080 -e DB_PASS="$DB_PASS" acme/signal:1.2',
    'docker compose -f compose.yml up',
    'python3 -m uvicorn app:app --host 127.0.0.1 --port ${PORT} > out.log 2>&1',
    "ssh ann@staging 'cd app; REDIS_URL=redis://cache:6379/0 ./server --key ./tls/key.pem --no-auth -v'",
    'java -Xmx512m -jar build/server.jar',
    'npm --prefix server start',
  ])
    assert.equal(readCommand(command).shown, command);
});

test('what is not known to be harmless is hidden', () => {
  for (const command of [
    'MYSQL_PWD=«x» STRIPE_SK=«x» UNHEARD_OF=«x» node server.js --db-pass «x» --unheard-of «x» --other=«x»',
    'DB_PASS=«123456» PIN=«1234» ACCOUNT=«4242424242424242» node server.js --token «start»',
    'export AWS=«/k7MDENG/bPxRfiCY»; mysql -p«hunter2» && node server.js «a1b2c3d4e5f6» «\'{"a": "b"}\'»',
    'docker run -e UNHEARD_OF=«x» --env=OTHER=«x» image',
    './server -password «x» -upstream «x» -db-pass=«x» -listen :80',
    "sh -c 'A=«x» node server.js --b «x»'",
    'DB=pg://«ann:p/w@d»@db/app HOOK=https://chat/in/«T0a1b2c3d4e5» node s.js wss://h/?sig=«x»',
    'A=«${B:-x}» C=«$(echo x)» D=«a\\ b» java -Ddb.password=«x» -jar a.jar',
  ])
    assert.equal(readCommand(command.replace(/[«»]/g, '')).shown, command.replace(/«.*?»/g, '***'));
});

test('a value is hidden and found, however it is named and quoted', () => {
  const single = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const quoting = fc.constantFrom(
    single,
    (text) => `"${text.replace(/["\\$`]/g, '\\$&')}"`,
    (text) => text.replace(/\W/g, '\\$&'),
  );
  const lead = fc.constantFrom('MYSQL_PWD=', 'ZZ=', 'x --db-pass ', 'x --zz ', 'x --zz=', 'docker -e ZZ=');
  const value = fc.string().map((text) => `Q7${text}Q7`);
  fc.assert(
    fc.property(lead, quoting, value, fc.boolean(), (before, quote, secret, isNested) => {
      const inner = `${before}${quote(secret)} server.js`;
      const { shown, secrets } = readCommand(isNested ? `sh -c ${single(inner)}` : inner);
      assert.ok(!shown.includes('Q7') && shown.includes('server.js') && secrets.includes(secret), shown);
    }),
    { numRuns: 1000 },
  );
});

test('any text can be read as a command', () => {
  const text = fc.string({
    unit: fc.constantFrom(...' \'"\\`$(){}=-;\nac', '-c', 'A_DIR=', '://'),
    size: 'medium',
  });
  fc.assert(
    fc.property(text, (command) => typeof readCommand(command).shown === 'string'),
    { numRuns: 1000 },
  );
});

test("of the environment, the secrets are sought and the machine's ordinary settings are not", () => {
  const ordinary = {
    HOME: '/home/ann',
    PWD: process.cwd(),
    OLDPWD: '/a/folder/that/is/gone',
    PATH: '/usr/bin:/bin',
    LANG: 'en_US.UTF-8',
    GITHUB_REPOSITORY: 'acme/signal',
    npm_lifecycle_event: 'load-test',
    SERVICE_NAME: 'signal-server',
    ROLE: 'server',
    API_URL: 'https://api.example.com/v1',
  };
  const secret = {
    GITHUB_TOKEN: 'first',
    npm_config__authToken: 'second',
    UNHEARD_OF: 'thirdword',
    CACHE: 'redis://:fourth@cache',
  };
  assert.deepEqual(secretsInVariables({ ...ordinary, ...secret }), [
    'first',
    'second',
    'thirdword',
    'fourth',
  ]);
  for (const holder of [
    { CONFIG: '{"db":{"password":"fifth"}}' },
    { DATABASE: 'host=db password=fifth' },
    { JAVA_OPTS: '-Xmx1g -Ddb.password=fifth' },
  ])
    assert.ok(secretsInVariables(holder).includes('fifth'));
});

test("the secrets in a command's npm scripts and .env files are sought", () => {
  const folder = tempPath('app');
  mkdirSync(folder);
  const scripts = {
    start: 'npm run go',
    go: 'DB_PASS=first node --env-file=.env.test s.js',
    other: 'KEY=unused',
  };
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ scripts }));
  writeFileSync(join(folder, '.env'), 'PORT=80\nDB_PASS=second');
  writeFileSync(join(folder, '.env.test'), 'DB_PASS="third"');
  assert.deepEqual(secretsOfCommand(`cd ${folder} && npm start`), ['first', 'second', 'third']);
});
