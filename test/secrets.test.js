import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { createScrubber } from '../lib/base/secrets.js';

test('no secret survives the scrubber, even where secrets overlap', () => {
  const secret = fc.string({ unit: fc.constantFrom('a', 'b', 'c'), minLength: 4 });
  fc.assert(
    fc.property(fc.array(secret, { minLength: 1 }), fc.string(), (secrets, filler) => {
      const clean = createScrubber(secrets)(`<${secrets.join(filler)}>`);
      assert.ok(
        secrets.every((each) => !clean.includes(each)) && clean.startsWith('<') && clean.endsWith('>'),
      );
    }),
  );
  assert.equal(createScrubber(['Bearer abcdef'])('bad token abcdef'), 'bad token ***');
  const long = 'eyJ0123456789'.repeat(40);
  assert.equal(createScrubber([long])(`saw ${long.slice(0, 300)} | next`), 'saw *** | next');
});
