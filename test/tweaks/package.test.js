import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { TWEAKS, describeTweaks, parseTweak } from '../../lib/plan/tweak-specs.js';
import { ROOT, read } from '../support/harness.js';
import { freshEasyrtc, require } from './support/stage.js';

const load = (name) => require(`signalbench/tweaks/${name}`);

test('every tweak loads by require and import, is listed, and is in the manual', async () => {
  const files = readdirSync(join(ROOT, 'server/tweaks')).filter((name) => /^(?!index).*\.js$/.test(name));
  assert.deepEqual(
    files.sort(),
    Object.keys(TWEAKS)
      .map((name) => `${name}.js`)
      .sort(),
  );
  for (const name of Object.keys(TWEAKS)) {
    const { default: tweak, meta } = await import(`signalbench/tweaks/${name}`);
    assert.deepEqual([load(name), load(name).default, load(name).meta], [tweak, tweak, meta]);
    assert.match(read(ROOT, 'docs/tweaks.md'), new RegExp(`^\\| \`${name}[:\`]`, 'm'));
  }
});

test('a combination is described with its defaults applied', () => {
  const describe = (label) => describeTweaks(parseTweak(label));
  assert.deepEqual(describe('stock+dedupe'), { delayMs: 0, keepsRosters: true });
  assert.deepEqual(describe('coalesce+relay:window=20ms+rooms'), { delayMs: 120, keepsRosters: true });
  assert.deepEqual(
    ['silent', 'relay+no-roster'].map((label) => describe(label).keepsRosters),
    [false, false],
  );
  assert.throws(() => parseTweak('relay:backlog=1kB'), /relay:backlog: expected a size from 128KiB/);
});

test('a tweak refuses by name what it cannot serve', () => {
  const refuses = (name, context, reason) =>
    assert.throws(
      () => load(name)(context),
      ({ message }) => message.startsWith(`The tweak ${name} cannot start`) && reason.test(message),
    );
  const io = require('socket.io')();
  const open = () => freshEasyrtc('open-easyrtc');
  refuses('relay', undefined, /pass it \{ easyrtc, io \}/);
  refuses(
    'relay',
    { easyrtc: open(), io, options: { window: '20ms' } },
    /window must be a number of milliseconds/,
  );
  refuses('rooms', { easyrtc: open(), io, options: { size: 0 } }, /size must be a number from 1/);
  refuses('broadcast', { easyrtc: freshEasyrtc('easyrtc'), io }, /EasyRTC 1\.1\.0 with Socket.IO 3 or later/);
  refuses('dedupe', { easyrtc: open(), io: require('socket.io-v2')() }, /Socket.IO 1 or 2/);
  refuses(
    'coalesce',
    { easyrtc: open(), io: { version: '0.9.19', sockets: { sockets: {} } } },
    /Socket.IO 0\.9\.19/,
  );

  const future = open();
  require('open-easyrtc/lib/easyrtc_private_obj').version = '3.0.0';
  refuses('silent', { easyrtc: future, io }, /EasyRTC 3\.0\.0/);

  const easyrtc = open();
  load('coalesce')({ easyrtc, io });
  refuses('broadcast', { easyrtc, io }, /coalesce and broadcast both replace/);
});

test('a tweak that is not given io checks it when the server listens', () => {
  const easyrtc = freshEasyrtc('open-easyrtc');
  easyrtc.setOption('logLevel', 'none');
  load('dedupe')({ easyrtc });
  assert.throws(() => easyrtc.listen({}, require('socket.io-v2')()), /The tweak dedupe cannot start/);
});

test('a tweak warns of an option that it would pass over', (t) => {
  const { mock } = t.mock.method(process, 'emitWarning', () => {});
  const context = { easyrtc: freshEasyrtc('open-easyrtc'), io: require('socket.io')() };
  load('coalesce')({ ...context, options: { window: 20 } });
  load('rooms')({ ...context, options: { roomSize: 50 } });
  load('relay')({ ...context, window: 20 });
  assert.deepEqual(
    mock.calls.map((call) => call.arguments[0]),
    [
      'The tweak rooms ignores options.roomSize. It takes options.size.',
      'The tweak relay ignores window. It takes options.window and options.backlog.',
    ],
  );
});
