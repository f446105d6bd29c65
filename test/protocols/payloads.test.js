import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { subprotocolsIn } from '../../lib/net/subprotocols.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { quoteMessage } from '../../lib/protocols/declared/quote.js';
import { findStamps, packStamp } from '../../lib/protocols/declared/stamps.js';
import { tempFile } from '../support/harness.js';

const stamp = fc.array(fc.nat(), { minLength: 3, maxLength: 5 }).map((numbers) => numbers.join(' '));
const noise = fc.oneof(fc.uint8Array(), fc.constantFrom('[sb:', '[sb:1 2', ']', '7').map(Buffer.from));

test('packed stamps are found again among any bytes', () => {
  const kind = fc.oneof(fc.string(), fc.string({ unit: 'grapheme', maxLength: 3 }), fc.constant('a:b]'));
  const one = fc.record({ kind, stamp: fc.option(stamp, { nil: undefined }) }, { noNullPrototype: true });
  fc.assert(
    fc.property(fc.array(fc.tuple(noise, one)), noise, (parts, tail) => {
      const packed = parts.flatMap(([before, each]) => [before, packStamp(each.kind, each.stamp)]);
      const bytes = Buffer.concat([...packed, tail]);
      const view = new Uint8Array([0, ...bytes]).subarray(1);
      for (const form of [bytes, view, view.slice().buffer, bytes.toString('latin1')])
        assert.deepEqual(
          findStamps(form),
          parts.map(([, each]) => each),
        );
    }),
  );
  assert.throws(() => packStamp('1 2 3', 'broadcast'), /packStamp\(kind, data.stamp\)/);
});

test('a list of subprotocols is read whatever its spacing', () => {
  const pad = fc.constantFrom('', ' ', '\t ');
  fc.assert(
    fc.property(fc.array(fc.tuple(pad, fc.stringMatching(/^[\w.=-]+$/), pad)), (items) =>
      assert.deepEqual(
        subprotocolsIn(items.map((item) => item.join('')).join()),
        items.map(([, name]) => name),
      ),
    ),
  );
});

test('a quoted message is short and safe for a terminal', () => {
  const text = fc.string({ unit: 'binary', size: 'large' });
  fc.assert(
    fc.property(
      text,
      fc.array(fc.oneof(text, fc.jsonValue(), fc.uint8Array({ size: 'large' }))),
      (event, args) => {
        const quote = quoteMessage({ event, args });
        assert.ok(quote.length < 700);
        assert.doesNotMatch(quote, /[\p{Cc}\p{Bidi_Control}]/u);
      },
    ),
  );
});

test('a quoted message shows the size of its bytes, and any text in them', () => {
  const args = [Buffer.from('\x01a\x02plain words\x1b'), Uint8Array.of(255, 65), { iv: Buffer.alloc(12) }];
  assert.equal(
    quoteMessage({ event: 'up', args }),
    'up(<15 bytes: plain words>, <2 bytes>, {"iv":"<12 bytes>"})',
  );
});

test('a quoted message hides a field with the name of a secret, however it is wrapped', () => {
  const value = { sessionToken: 'hun"ter2', pin: 4711, kind: 'chat' };
  const json = JSON.stringify(value);
  for (const each of [value, json, Buffer.from(json), { inner: json }]) {
    const quote = quoteMessage({ event: 'signal', args: ['ann', each] });
    assert.match(quote, /^signal\(ann, .*chat/);
    assert.doesNotMatch(quote, /hun|ter2|4711/);
  }
});

test('lossy kinds and a path for each room are in the traits, and bad ones are refused', async () => {
  const plan = (source, transport = 'websocket') =>
    buildPlan('run', {
      protocol: tempFile('own.mjs', `export const transport = '${transport}', ${source};`),
      url: 'localhost:1',
    });
  const { traits } = (await plan("lossy = ['cursor'], path = () => '/', join = () => {}")).protocol;
  assert.deepEqual([traits.lossy, traits.has], [['cursor'], ['rooms', 'roomInPath']]);
  for (const [message, ...inputs] of [
    [/lossy as a list/, "lossy = 'cursor'"],
    [/lossy as a list/, 'lossy = () => true'],
    [/subprotocols as a list/, "subprotocols = ['a, b']"],
    [/subprotocols as a list/, 'subprotocols = () => []'],
    [/subprotocols only for a plain WebSocket/, "subprotocols = ['a']", 'socket.io'],
    [/path and query only for a plain WebSocket/, "path = () => '/'", 'socket.io'],
  ])
    await assert.rejects(plan(...inputs), { name: 'UsageError', message });
});
