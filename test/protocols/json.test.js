import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseOnce } from '../../lib/protocols/declared/json.js';

function spoil(value) {
  if (typeof value !== 'object' || value === null) return;
  Object.values(value).forEach(spoil);
  value[0] = 'spoilt';
}

test('each client gets what JSON.parse gives, in any order and whatever the others did to theirs', () => {
  const texts = fc.array(fc.oneof(fc.json(), fc.constantFrom('[1]', '[2]', '{"__proto__":{"a":[]}}')), {
    minLength: 1,
  });
  fc.assert(
    fc.property(texts, fc.array(fc.nat(), { size: 'large' }), (messages, order) => {
      for (const pick of order) {
        const text = messages[pick % messages.length];
        const buffer = Buffer.from(`42${text}rest`);
        const value = parseOnce(buffer, 2, buffer.length - 4);
        assert.deepEqual(value, JSON.parse(text));
        spoil(value);
        buffer.fill(0);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});
