import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import fc from 'fast-check';
import { createScrubber } from '../lib/base/secrets.js';
import { Wire, createRoute } from '../lib/net/wire.js';
import { buildPlan } from '../lib/plan/plan.js';
import { clientCertificates, skipWithout } from './support/guards.js';
import { read, tempFile } from './support/harness.js';

const wireTo = (origin) => new Wire(createRoute({ origin }));

test('cookies follow the standard, and the library loads only when one is sent back', (t) => {
  t.mock.timers.enable({ apis: ['Date'], now: 1e12 });
  const isLoaded = () =>
    Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes('tough-cookie'));
  const wire = wireTo('http://app.example.test');
  assert.equal(wire.cookieHeader('given=1'), 'given=1');
  const lines = [
    'all=1; Path=/',
    'brief=2; Path=/; Max-Age=10',
    'here=3',
    'admin=4; Path=/admin',
    'tls=5; Path=/; Secure',
    'far=6; Path=/; Domain=other.test',
    'wide=7; Path=/; Domain=example.test',
  ];
  wire.keepCookies(lines, '/socket.io/?EIO=4');
  assert.equal(isLoaded(), false);
  assert.equal(wire.cookieHeader('', '/socket.io/?sid=1'), 'here=3; all=1; brief=2; wide=7');
  assert.equal(isLoaded(), true);
  assert.equal(wire.branch(new URL('http://login.example.test')).cookieHeader(''), 'wide=7');
  t.mock.timers.tick(9000);
  assert.equal(wire.cookieHeader('all=old; given=1'), 'given=1; all=1; brief=2; wide=7');
  t.mock.timers.tick(2000);
  assert.equal(wire.cookieHeader(''), 'all=1; wide=7');
  wire.keepCookies([
    'all=; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT',
    'wide=8; Path=/; Domain=example.test',
  ]);
  assert.equal(wire.cookieHeader(''), 'wide=8');
});

test('a flood of cookies leaves the latest 180, and no text breaks the jar or a request', () => {
  const wire = wireTo('http://127.0.0.1');
  wire.keepCookies([...Array.from({ length: 2000 }, (_, at) => `c${at}=1`), `huge=${'x'.repeat(5000)}`]);
  const kept = wire.cookieHeader('').split('; ');
  assert.deepEqual([kept.length, kept.at(-1)], [180, 'c1999=1']);
  const piece = fc.oneof(
    fc.string(),
    fc.constantFrom('=', '; Max-Age=', '; Path=', '; Domain=', '9'.repeat(30), '\r\n', '__proto__'),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const fresh = wireTo('http://127.0.0.1');
      fresh.keepCookies([pieces.join('')]);
      assert.doesNotMatch(fresh.cookieHeader(''), /[\r\n]/);
    }),
  );
});

test('a secret that is learnt during a run is blanked from then on', () => {
  const scrub = createScrubber([]);
  assert.equal(scrub('got s3ssion-1'), 'got s3ssion-1');
  scrub.learn(['s3ssion-1']);
  assert.equal(scrub(`got s3ssion-1 ${btoa('s3ssion-1')}`), 'got *** ***');
});

test(
  'bad ways in are refused before any load, and no secret is quoted',
  { skip: skipWithout('openssl') },
  async () => {
    const { good, stranger, both, locked, binary } = clientCertificates();
    const url = 'https://127.0.0.1:1';
    const keyLine = read(good.key).split('\n')[1];
    const refuses = (options, pattern) =>
      assert.rejects(buildPlan('run', { url, ...options }), ({ name, message }) => {
        assert.match(message, pattern);
        return name === 'UsageError' && !message.includes(keyLine) && !message.includes('s3cret');
      });
    await refuses({ cert: good.cert }, /holds no private key; give its key with --key/);
    await refuses({ key: good.key }, /give that with --cert/);
    await refuses({ cert: good.key, key: good.cert }, /holds no certificate/);
    await refuses({ cert: binary }, /openssl pkcs12/);
    await refuses({ cert: good.cert, key: stranger.key }, /does not belong to the certificate/);
    await refuses({ cert: good.cert, key: read(good.key) }, /path of a file/);
    await refuses({ cert: good.cert, key: locked }, /is encrypted.*SIGNALBENCH_KEY_PASSPHRASE/);
    process.env.SIGNALBENCH_KEY_PASSPHRASE = 's3cret';
    await refuses({ cert: good.cert, key: locked }, /does not open with the passphrase/);
    await refuses({ ...good, url: 'http://127.0.0.1:1' }, /https:\/\//);
    for (const proxy of [
      'socks5://ann:s3cret@127.0.0.1:1',
      'http://ann:s3cret/x@127.0.0.1:1',
      'ann:1#s3cret@127.0.0.1',
    ])
      await refuses({ proxy }, /expected an HTTP proxy/);
    await refuses({ parser: 'cbor' }, /expected msgpack/);
    await refuses({ parser: tempFile('empty.mjs', '') }, /export the classes Encoder and Decoder/);
    await refuses({ parser: 'msgpack', url: undefined }, /add --url/);
    assert.equal((await buildPlan('run', { url, cert: both })).endpoint.key, read(good.key));
  },
);
